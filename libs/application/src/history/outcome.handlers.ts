import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Drain, Outcome } from '@sluice/client';
import {
  arePodsLingering,
  decodeEvent,
  describeEvent,
  drainingRevisions,
  drainOutcomeOf,
  formatRolloutId,
  type Hash,
  hasImage,
  nameOf,
  outcomeOf,
  type Report,
  type Rollout,
  type RolloutEvent,
  type RolloutId,
} from '@sluice/domain';
import { ReconcileSchedule, type StoredEvent } from '@sluice/event-store';
import { foldOne, RolloutRepository } from '@sluice/saga';
import { NotFound } from '../errors';
import { CallerQuery } from '../messages';
import { HistoryService } from './history.service';

/** What has become of the revision that was asked for at `version`, or of the latest with `image`. */
export class GetOutcome extends CallerQuery<
  RolloutId & ({ version: number } | { image: string }),
  Outcome
> {}

/** Whether the traffic has left the revisions that were being withdrawn at `version`. */
export class GetDrain extends CallerQuery<RolloutId & { version: number }, Drain> {}

@QueryHandler(GetOutcome)
export class GetOutcomeHandler implements IQueryHandler<GetOutcome> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ input, caller }: GetOutcome): Promise<Outcome> {
    const events = await this.history.eventsOf(input, caller);
    return 'image' in input
      ? outcomeOfImage(events, input.image)
      : outcomeAt(events, input.version);
  }
}

function outcomeAt(events: readonly StoredEvent[], version: number): Outcome {
  let asked: { hash: Hash; number: number } | undefined;
  let found: Outcome | undefined;
  for (const { event, before, after, next } of changesFrom(events, version)) {
    asked ??= after.revisions[after.requested ?? ''];
    if (!asked) continue;
    const own = outcomeOf(asked.hash, after, event, next);
    // A pipeline passes on `superseded`, since a newer job takes over. None does from a rollout that goes.
    const isGoing = after.standing === 'removing' || after.standing === 'removed';
    const outcome = own === 'superseded' && isGoing ? 'aborted' : own;
    found = { revision: asked.number, outcome, message: describeEvent(event, before).summary };
    if (outcome !== 'waiting' && outcome !== 'running') break;
  }
  if (!found) throw new NotFound(`no revision was asked for at version ${version}`);
  return found;
}

/** An image that comes through Git may arrive before the question or after it. */
function outcomeOfImage(events: readonly StoredEvent[], image: string): Outcome {
  const has = (state: Rollout, hash: Hash | undefined): boolean => hasImage(state, hash, image);
  let askedAt: number | undefined;
  let state: Rollout | undefined;
  for (const { event, before, after } of changesFrom(events, 1)) {
    const isAsked =
      after.requested !== before?.requested ||
      ['RevisionRequested', 'RetryRequested', 'RolledBack'].includes(event.type);
    if (isAsked && has(after, after.requested)) askedAt = after.version;
    state = after;
  }
  const absent = { revision: 0, outcome: 'waiting', message: `${image} has not arrived` } as const;
  if (askedAt === undefined || !state) return absent;
  const found = outcomeAt(events, askedAt);
  if (found.outcome !== 'promoted' || has(state, state.stable)) return found;
  // Its promotion is long past, and whoever asks now is waiting for it to come back.
  return has(state, state.rollback?.declared)
    ? { ...found, outcome: 'aborted', message: 'it was rolled back' }
    : absent;
}

@QueryHandler(GetDrain)
export class GetDrainHandler implements IQueryHandler<GetDrain> {
  constructor(
    @Inject(HistoryService) private readonly history: HistoryService,
    @Inject(ReconcileSchedule) private readonly schedule: ReconcileSchedule,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
  ) {}

  async execute({ input: { version, ...id }, caller }: GetDrain): Promise<Drain> {
    const events = await this.history.eventsOf(id, caller);
    let revisions: readonly Hash[] | undefined;
    let names = '';
    for (const { event, before, after, at } of changesFrom(events, version)) {
      revisions ??= drainingRevisions(after);
      names ||= revisions.map((hash) => nameOf(after, hash)).join(' and ');
      const outcome = drainOutcomeOf(revisions, after);
      if (outcome === 'cancelled')
        return { outcome, message: describeEvent(event, before).summary };
      if (outcome === 'draining') continue;
      const report = (await this.schedule.report(formatRolloutId(id))) as Report | undefined;
      if (arePodsLingering(revisions, after, report, (await this.repository.now()) - at)) break;
      return { outcome, message: `the traffic has left ${names || 'every withdrawn revision'}` };
    }
    if (!revisions) throw new NotFound(`the rollout has no version ${version}`);
    return { outcome: 'draining', message: `requests may still reach ${names}` };
  }
}

interface Change {
  readonly event: RolloutEvent;
  readonly at: number;
  readonly before: Rollout | undefined;
  readonly after: Rollout;
  readonly next: RolloutEvent | undefined;
}

function* changesFrom(events: readonly StoredEvent[], version: number): Generator<Change> {
  let before: Rollout | undefined;
  for (const stored of events) {
    const [after, next] = [foldOne(before, stored), events[stored.version]];
    if (stored.version >= version)
      yield {
        event: decodeEvent(stored),
        at: stored.at,
        before,
        after,
        next: next && decodeEvent(next),
      };
    before = after;
  }
}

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
  type RolloutId,
} from '@sluice/domain';
import { ReconcileSchedule } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { NotFound } from '../errors';
import { CallerQuery } from '../messages';
import { type Change, HistoryService } from './history.service';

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
    const changes = await this.history.changesFrom(
      input,
      caller,
      'image' in input ? undefined : input.version,
    );
    return 'image' in input
      ? outcomeOfImage(changes, input.image)
      : outcomeAt(changes, input.version);
  }
}

function outcomeAt(changes: Iterable<Change>, version: number): Outcome {
  let asked: { hash: Hash; number: number } | undefined;
  let found: Outcome | undefined;
  for (const { stored, next, before, after } of changes) {
    if (stored.version < version) continue;
    const event = decodeEvent(stored);
    asked ??= after.revisions[after.requested ?? ''];
    if (!asked) continue;
    const own = outcomeOf(asked.hash, after, event, next && decodeEvent(next));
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
function outcomeOfImage(changes: Iterable<Change>, image: string): Outcome {
  const has = (state: Rollout, hash: Hash | undefined): boolean => hasImage(state, hash, image);
  let askedAt: number | undefined;
  let state: Rollout | undefined;
  for (const { stored, before, after } of changes) {
    const isAsked =
      after.requested !== before?.requested ||
      ['RevisionRequested', 'RetryRequested', 'RolledBack'].includes(stored.type);
    if (isAsked && has(after, after.requested)) askedAt = after.version;
    state = after;
  }
  const absent = { revision: 0, outcome: 'waiting', message: `${image} has not arrived` } as const;
  const found =
    askedAt === undefined ? archivedOutcome(changes, image) : outcomeAt(changes, askedAt);
  if (!found || !state) return absent;
  if (found.outcome !== 'promoted' || has(state, state.stable)) return found;
  // Its promotion is long past, and whoever asks now is waiting for it to come back.
  return has(state, state.rollback?.declared)
    ? { ...found, outcome: 'aborted', message: 'it was rolled back' }
    : absent;
}

/** Every release in an archive has ended, and the state after it says how. */
function archivedOutcome([first]: Iterable<Change>, image: string): Outcome | undefined {
  const base = first?.before;
  const [revision] = Object.values(base?.revisions ?? {})
    .filter(({ hash }) => base && hasImage(base, hash, image))
    .sort((a, b) => b.number - a.number);
  if (!revision || !(revision.retired || revision.hash === base?.stable)) return undefined;
  const end = revision.hash === base?.stable ? undefined : revision.retired?.as;
  const outcome = end === 'aborted' || end === 'superseded' ? end : 'promoted';
  return {
    revision: revision.number,
    outcome,
    message: `it was ${outcome}, and its release is archived`,
  };
}

@QueryHandler(GetDrain)
export class GetDrainHandler implements IQueryHandler<GetDrain> {
  constructor(
    @Inject(HistoryService) private readonly history: HistoryService,
    @Inject(ReconcileSchedule) private readonly schedule: ReconcileSchedule,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
  ) {}

  async execute({ input: { version, ...id }, caller }: GetDrain): Promise<Drain> {
    const changes = await this.history.changesFrom(id, caller, version);
    let revisions: readonly Hash[] | undefined;
    let names = '';
    for (const { stored, before, after } of changes) {
      revisions ??= drainingRevisions(after);
      names ||= revisions.map((hash) => nameOf(after, hash)).join(' and ');
      const outcome = drainOutcomeOf(revisions, after);
      if (outcome === 'cancelled')
        return { outcome, message: describeEvent(decodeEvent(stored), before).summary };
      if (outcome === 'draining') continue;
      const report = (await this.schedule.report(formatRolloutId(id))) as Report | undefined;
      if (arePodsLingering(revisions, after, report, (await this.repository.now()) - stored.at))
        break;
      return { outcome, message: `the traffic has left ${names || 'every withdrawn revision'}` };
    }
    if (!revisions) throw new NotFound(`the rollout has no version ${version}`);
    return { outcome: 'draining', message: `requests may still reach ${names}` };
  }
}

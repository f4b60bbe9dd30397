import {
  decodeBase,
  decodeEvent,
  type EventFacts,
  factsAfter,
  fromBase,
  isAtRest,
  NO_FACTS,
  type Rollout,
  same,
  toBase,
} from '@sluice/domain';
import { CorruptStream, type EventLog, type PostgresStreamBases } from '@sluice/event-store';
import { foldOne, openBase } from '@sluice/saga';

/** About so many events are read at a time, and deleted in one statement. */
const BATCH = 2000;

interface Moment {
  readonly state: Rollout;
  readonly facts: EventFacts;
  readonly hash: string;
}

/**
 * Deletes a rollout's events up to the last moment at which it was at rest. Its last event up to
 * `through` stays, so that any later time can still be replayed. Resolves to how many have gone.
 */
export async function pruneStream(
  log: Pick<EventLog, 'read'>,
  bases: Pick<PostgresStreamBases, 'prune'>,
  stream: string,
  through: number,
): Promise<number> {
  let now: Moment | undefined;
  let rest: Moment | undefined;
  let [pruned, deleted] = [0, 0];
  const restingVersion = (): number => rest?.state.version ?? 0;
  const prune = async (): Promise<void> => {
    if (!rest || restingVersion() <= pruned) return;
    const { version } = rest.state;
    await bases.prune(pruned, { stream, version, hash: rest.hash, body: bodyOf(stream, rest) });
    deleted += version - pruned;
    pruned = version;
  };

  for (let isMore = true; isMore;) {
    const { base, events } = await log.read(stream, now?.state.version ?? 0, BATCH);
    if (base) {
      const { state, hash, requests, runStarts, imports, hashPrefixes } = openBase(base);
      now = { state, hash, facts: { requests, runStarts, imports, hashPrefixes } };
      pruned = base.version;
    }
    const archived = events.filter(({ position }) => position <= through);
    for (const stored of archived) {
      if (now && isSettled(now.state)) rest = now;
      const { hash, origin } = stored;
      const state = foldOne(now?.state, stored);
      const facts = factsAfter(now?.facts ?? NO_FACTS, decodeEvent(stored), { hash, ...origin });
      now = { state, facts, hash };
    }
    isMore = archived.length === BATCH;
    if (!isMore || restingVersion() - pruned >= BATCH) await prune();
  }
  return deleted;
}

/** Timelines, metrics and the objects of runs each need all of a release's events, or none. */
function isSettled(state: Rollout): boolean {
  const { waiting, experiment, claim, runs } = state;
  const isBusy = waiting ?? experiment ?? claim ?? Object.values(runs).find(({ ended }) => !ended);
  return !isBusy && isAtRest(state);
}

function bodyOf(stream: string, { state, facts }: Moment): string {
  // Not canonical JSON, which would change the order of the state's revisions.
  const body = JSON.stringify(toBase(state, facts));
  if (!same(fromBase(decodeBase(body)), state))
    throw new CorruptStream(stream, state.version, 'a base would not give this state back');
  return body;
}

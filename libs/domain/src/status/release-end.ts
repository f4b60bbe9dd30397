// How a release ends. The list of releases and the delivery figures both go by this, so they agree.
import type { RolloutEvent } from '../events/events';
import type { Hash } from '../events/values';
import { isRolledBack } from '../rollout/history';
import type { Rollout } from '../rollout/state';
import { drainingRevisions } from './drain-outcome';

export interface ReleaseEnd {
  readonly revision: Hash;
  /** `rolledBack`: it has brought back a revision that was stable before, as by `undo` or `rollback`. */
  readonly outcome: 'promoted' | 'rolledBack' | 'aborted' | 'superseded';
  readonly requestedAt: number;
}

interface Unfinished extends Omit<ReleaseEnd, 'outcome'> {
  readonly isRollback: boolean;
}

/** The releases that `event` ends, whether they were running or still waiting. */
export function releasesEndedBy(
  event: RolloutEvent,
  before: Rollout,
  after: Rollout,
): readonly ReleaseEnd[] {
  const left = unfinished(after).map(({ revision }) => revision);
  return unfinished(before)
    .filter(({ revision }) => !left.includes(revision))
    .map(({ revision, requestedAt, isRollback }) => {
      const isAborted = event.type === 'ReleaseAborted' || after.aborted?.revision === revision;
      const success = isRollback || event.type === 'RolledBack' ? 'rolledBack' : 'promoted';
      const failure = isAborted ? 'aborted' : 'superseded';
      return { revision, requestedAt, outcome: after.stable === revision ? success : failure };
    });
}

function unfinished(state: Rollout): readonly Unfinished[] {
  const { release, waiting } = state;
  return [
    release,
    waiting && { revision: waiting.revision, requestedAt: waiting.since, isRollback: false },
    rollbackUnderWay(state),
  ].filter((each) => each !== undefined);
}

/** A rollback names its revision stable at once, and is done when the traffic has left the one before. */
function rollbackUnderWay(state: Rollout): Unfinished | undefined {
  const { stable, revisions } = state;
  if (!stable || !Object.keys(revisions).some((hash) => isRolledBack(state, hash)))
    return undefined;
  const leaving = drainingRevisions(state).find((hash) => isRolledBack(state, hash));
  const retired = revisions[leaving ?? '']?.retired;
  return retired && { revision: stable, requestedAt: retired.at, isRollback: true };
}

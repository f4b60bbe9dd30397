import type { RolloutEvent } from '../events/events';
import type { Hash } from '../events/values';
import type { Rollout } from '../rollout/state';

/** What has become of a request for a revision. The last three are final. */
export type ReleaseOutcome = 'waiting' | 'running' | 'promoted' | 'aborted' | 'superseded';

/** `state` has `event` in it, and `next` is the event after it, if there is one. */
export function outcomeOf(
  revision: Hash,
  state: Rollout,
  event: RolloutEvent,
  next: RolloutEvent | undefined,
): ReleaseOutcome {
  if (state.release?.revision === revision) return 'running';
  if (state.waiting?.revision === revision) return 'waiting';
  if (state.stable === revision) return 'promoted';
  const isAborted = event.type === 'ReleaseAborted' || state.aborted?.revision === revision;
  if (isAborted) return 'aborted';
  // New wiring withdraws a release only to start it again.
  return next?.type === 'RetryRequested' && next.revision === revision ? 'waiting' : 'superseded';
}

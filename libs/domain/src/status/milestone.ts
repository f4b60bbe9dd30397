import type { RolloutEvent } from '../events/events';
import type { Rollout } from '../rollout/state';
import { isInService } from './past-status';
import { type ReleaseEnd, releasesEndedBy } from './release-end';

/** What the delivery figures count. */
export interface Milestone {
  /**
   * `withdrawn` is when an aborted revision has stopped getting requests. `restarted` takes back the
   * `superseded` just before it: new wiring withdraws a release only to start it again.
   */
  readonly kind: ReleaseEnd['outcome'] | 'withdrawn' | 'restarted';
  /** Since the release was asked for or, for `withdrawn`, since the abort. */
  readonly elapsedMs: number;
}

export function milestoneOf(
  event: RolloutEvent,
  before: Rollout,
  after: Rollout,
  at: number,
): Milestone | undefined {
  const [end] = releasesEndedBy(event, before, after);
  if (end) return { kind: end.outcome, elapsedMs: at - end.requestedAt };
  if (event.type === 'RetryRequested' && !before.aborted) {
    const isRestart = before.revisions[event.revision]?.retired?.as === 'superseded';
    return isRestart ? { kind: 'restarted', elapsedMs: 0 } : undefined;
  }
  const { retired } =
    Object.values(after.revisions).find(
      ({ hash, retired }) =>
        retired?.as === 'aborted' && isInService(before, hash) && !isInService(after, hash),
    ) ?? {};
  return retired && { kind: 'withdrawn', elapsedMs: at - retired.at };
}

// The progress deadline is a clock on the running release. It runs only while that waits for nothing
// but the cluster. planner/alarms.ts reads it.
import type { RolloutEvent } from '../events/events';
import type { Hash, Split } from '../events/values';
import { sameSplit } from '../spec/split';
import { changeRelease, type Release } from './lifecycle';
import { isClearedByAnalysis, type Progress } from './progress';

/** Whether the release would stay where it is, for a person, a gate or an analysis, with every pod ready. */
export function isSuspended(state: Progress): boolean {
  const { release, paused, stable, experiment } = state;
  if (!release) return false;
  if (release.held) return true;
  const isExperimenting = experiment?.runningAt !== undefined && !experiment.abandoned;
  return (
    (paused && stable !== undefined) || isExperimenting || !isClearedByAnalysis(state, release)
  );
}

export function deadlineFrom(at: number): Pick<Release, 'progressAt' | 'overdue'> {
  return { progressAt: at, overdue: false };
}

/**
 * The deadline starts afresh after such a wait, or a pod that is missing just as an hour's analysis
 * ends would count as missing for the hour.
 */
export function restartDeadline<Whole extends Progress>(
  before: Whole,
  after: Whole,
  at: number,
): Whole {
  return isSuspended(before) === isSuspended(after)
    ? after
    : changeRelease(after, deadlineFrom(at));
}

/**
 * Whether a step of the saga has brought the release of `revision` forward. Repairing drift has not, or
 * a writer that keeps resetting a route would keep a stuck release from ever being overdue.
 */
export function isProgress(
  event: RolloutEvent,
  revision: Hash | undefined,
  traffic: { readonly split: Split; readonly lastVerified?: Split } | undefined,
): boolean {
  const isNew = (split: Split | undefined): boolean =>
    !split || !traffic || !sameSplit(split, traffic.split);
  if (event.type === 'TrafficShifted') return isNew(event.split);
  if (event.type === 'TrafficVerified') return isNew(traffic?.lastVerified);
  if (event.type === 'CapacityVerified' || event.type === 'ScaledUp')
    return event.revision === revision;
  return event.type === 'SelectorSwitched';
}

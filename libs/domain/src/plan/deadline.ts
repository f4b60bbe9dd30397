// The progress deadline. It runs only while a release waits for nothing but the cluster.
import { sizeOf, type Release, type Rollout } from '../rollout';
import { duration } from '../words';
import { isClearedByAnalysis } from './analyse';
import { record, type Moves } from './moves';
import { readyPods, settleMs, type View } from './view';

/** Whether the release would stay where it is, for a person or an analysis, with every pod ready. */
function isSuspended(state: Rollout): boolean {
  const { release, paused, stable } = state;
  return !!release && ((paused && stable !== undefined) || !isClearedByAnalysis(state, release));
}

/**
 * For the fold. The deadline starts afresh after such a wait, or a pod that is missing just as an
 * hour's analysis ends would count as missing for the hour.
 */
export function restartDeadline(before: Rollout, after: Rollout, at: number): Rollout {
  const { release } = after;
  if (!release || isSuspended(before) === isSuspended(after)) return after;
  return { ...after, release: { ...release, progressAt: at, overdue: false } };
}

/** Rule 3: a deadline raises the alarm, or starts the way back. It never hurries a step. */
export function* watchDeadline(view: View, release: Release): Moves {
  const { state, now } = view;
  if (isSuspended(state)) return;
  const { progressDeadlineMs, progressDeadlineAbort } = state.config.settings;
  const { revision } = release;
  const step = release.steps[release.step];
  // No event marks the end of a timed pause.
  const pausedUntil = step?.kind === 'pause' ? release.stepAt + (step.durationMs ?? Infinity) : 0;
  // Once the pods are there, part of any wait is Sluice's own, and no fault of the release.
  const arePodsThere = readyPods(view, revision).length >= sizeOf(state, revision);
  const deadline =
    Math.max(release.progressAt, pausedUntil) +
    progressDeadlineMs +
    (arePodsThere ? settleMs(view) : 0);
  if (now < deadline) yield { wakeAt: deadline };
  else if (!release.overdue) yield record({ type: 'DeadlineExceeded', revision });
  else if (progressDeadlineAbort && state.stable) {
    yield record({ type: 'ReleaseAborted', revision, reason: describeOverdue(state) });
  }
}

export function describeOverdue({ config }: Rollout): string {
  return `it made no progress for ${duration(config.settings.progressDeadlineMs)}`;
}

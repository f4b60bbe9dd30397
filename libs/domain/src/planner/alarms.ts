// What people have to be told of: a release that is overdue, or a side that has lost its pods.
import type { Hash } from '../events/values';
import { isSuspended } from '../release/deadline';
import type { Release } from '../release/lifecycle';
import { currentStep, isPausedOrInconclusive } from '../release/progress';
import { describeOverdue, nameOf } from '../rollout/names';
import { sizeOf } from '../rollout/state';
import { describeReadiness } from '../safety/capacity';
import { isDead } from '../safety/fallback';
import { duration } from '../support/words';
import { degraded, record, wait, type Moves } from '../world/moves';
import { hasServingPod, livePods, readyPods, settleMs, type View } from '../world/view';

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

/** Whoever is to end a pause must know that one side has failed. */
export function* watchPause(view: View, stable: Hash, canary: Hash): Moves {
  const { state } = view;
  if (!isPausedOrInconclusive(state) && currentStep(state)?.kind !== 'pause') return;
  const activity = `paused on ${nameOf(state, canary)}`;
  const lack = (revision: Hash): string =>
    describeReadiness(view, revision, 0, sizeOf(state, revision));
  if (isDead(view, canary))
    yield wait('blocked', activity, `${lack(canary)}; abort it, or release a fix`);
  // Also while they are on their way, as after its ReplicaSet was deleted: its requests fail meanwhile.
  if (sizeOf(state, stable) > 0 && !hasServingPod(view, stable))
    yield degraded(activity, `${lack(stable)}; promote --full gives the canary their requests`);
}

/** Pods can fail with no release under way, and someone has to be told. */
export function* watchStable(view: View): Moves {
  const { state, now } = view;
  const { stable } = state;
  if (stable === undefined) return;
  const at = degradedAt(view, stable);
  if (now < at) return yield { wakeAt: at };
  const lack = describeReadiness(view, stable, readyPods(view, stable).length, state.replicas);
  const deadline = duration(state.config.settings.progressDeadlineMs);
  yield degraded('ProgressDeadlineExceeded', `${lack} for over ${deadline}`);
}

/** When it will have lacked a pod for the whole progress deadline. */
function degradedAt(view: View, stable: Hash): number {
  const { replicas, config } = view.state;
  const pods = livePods(view, stable);
  const refusedSince = view.seen.replicaSets[stable]?.troubleSince ?? Infinity;
  const missingSince = [
    ...pods
      .filter((pod) => pod.readySince === undefined)
      .map((pod) => pod.unreadySince ?? Infinity),
    ...Array.from({ length: replicas - pods.length }, () => refusedSince),
  ].sort((a, b) => a - b);
  const surge = Math.max(0, pods.length - replicas);
  const since = missingSince[surge] ?? Infinity;
  return since + config.settings.progressDeadlineMs;
}

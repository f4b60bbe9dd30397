// Rule 7: pods that will never come are not waited for, as far as the manifest allows.
import { amountOf, podsFor } from '../replicas';
import { currentStep, isHeld, isRewiring, sizeOf, type Hash } from '../rollout';
import { otherLane } from '../split';
import { duration, nameOf } from '../words';
import { describeReadiness } from './capacity';
import { degraded, wait, type Moves } from './moves';
import {
  failedPods,
  hasServingPod,
  isDead,
  isDrained,
  livePods,
  readyPods,
  type View,
} from './view';

/** A pod that is terminating still counts against a quota, so a refusal may pass by itself. */
const REFUSAL_GRACE_MS = 60_000;

/** Whether the API server has refused its new pods for a good while, as a full quota does. */
function cannotCreatePods({ seen, now }: View, revision: Hash): boolean {
  return (seen.replicaSets[revision]?.troubleSince ?? Infinity) + REFUSAL_GRACE_MS <= now;
}

/** Unlike any other refusal, this one ends when some other pod goes. */
export function isOverQuota(view: View, revision: Hash): boolean {
  const { trouble = '' } = view.seen.replicaSets[revision] ?? {};
  return cannotCreatePods(view, revision) && trouble.includes('exceeded quota');
}

/** The pods that may go before their replacements have come, where a quota leaves no other way. */
export function podsToMakeRoom({ state }: View): number {
  return Math.max(1, amountOf(state.config.settings.maxUnavailable, state.replicas, 'down'));
}

/** The pods that a revision is meant to have, and that have had their time to start. */
export function missingPods(view: View, revision: Hash): number {
  const unborn = cannotCreatePods(view, revision)
    ? Math.max(0, sizeOf(view.state, revision) - livePods(view, revision).length)
    : 0;
  return failedPods(view, revision).length + unborn;
}

/** `maxUnavailable` is for the way back. It never lets a release past its own failing pods. */
function allowedShortfall(view: View, revision: Hash, pods: number): number {
  const { state } = view;
  const { maxUnavailable, replicaProgressThreshold: threshold } = state.config.settings;
  const byThreshold = threshold ? pods - amountOf(threshold, pods, 'up') : 0;
  const budget = isOverQuota(view, revision)
    ? podsToMakeRoom(view)
    : amountOf(maxUnavailable, state.replicas, 'down');
  const byBudget = revision === state.stable ? budget : 0;
  return Math.max(0, Math.min(pods - 1, Math.max(byThreshold, byBudget)));
}

/** How many of the `pods` that a move needs of a revision it goes without. */
export function acceptedShortfall(view: View, revision: Hash, pods: number): number {
  return Math.min(missingPods(view, revision), allowedShortfall(view, revision, pods));
}

/** It lacks more pods than is allowed, so it will never be able to take all the traffic. */
export function cannotFill(view: View, revision: Hash): boolean {
  return missingPods(view, revision) > allowedShortfall(view, revision, view.state.replicas);
}

/** Nor, with the pods that it has, `share` of it. */
export function cannotCarry(view: View, revision: Hash, share: number): boolean {
  const pods = podsFor(view.state.replicas, share);
  const needed = pods - acceptedShortfall(view, revision, pods);
  return cannotFill(view, revision) && readyPods(view, revision).length < needed;
}

/** New wiring needs rest, which a stable that cannot take its traffic back never comes to. Its fix goes first. */
export function isChangingWiring(view: View): boolean {
  const { state } = view;
  const { stable, release } = state;
  if (!isRewiring(state) || stable === undefined) return isRewiring(state);
  return !release?.precedesWiring && !isDead(view, stable) && !needsAnother(view, stable);
}

/** Whether the stable revision lacks pods, and another has to keep serving in their place. */
function needsAnother(view: View, stable: Hash): boolean {
  const { traffic, home, sizes } = view.state.intent;
  if (traffic) return cannotFill(view, stable) && !isDrained(view, otherLane(home));
  // A pod that has failed uses up the surge, so even one keeps the rest from starting.
  const hasOthers = Object.keys(sizes).some(
    (revision) => revision !== stable && sizeOf(view.state, revision) > 0,
  );
  return hasOthers && missingPods(view, stable) > 0;
}

/** Whoever is to end a pause must know that one side has failed. */
export function* watchPause(view: View, stable: Hash, canary: Hash): Moves {
  const { state } = view;
  if (!isHeld(state) && currentStep(state)?.kind !== 'pause') return;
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

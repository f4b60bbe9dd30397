// Rule 7: the way back takes the least harmful way. The stable revision is the fallback, and either side
// may be short of pods. These say which pods will never come, and how many a move may go without, so that
// nothing waits for ever and no traffic goes to a side that cannot serve it.
import type { Hash } from '../events/values';
import { hasPendingWiring, revisionOn, sizeOf } from '../rollout/state';
import { isService } from '../spec/layout';
import { amountOf, podsFor } from '../spec/replicas';
import { otherLane } from '../spec/split';
import {
  failedPods,
  hasServingPod,
  livePods,
  membersOf,
  readyPods,
  type View,
} from '../world/view';
import { isDrained } from './drain';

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
  // A threshold in percent allows a smaller size fewer missing pods than the full one.
  const lacksTooMany =
    cannotFill(view, revision) ||
    missingPods(view, revision) > allowedShortfall(view, revision, pods);
  return lacksTooMany && readyPods(view, revision).length < needed;
}

/** New wiring needs rest, which a stable that cannot take its traffic back never comes to. Its fix goes first. */
export function mayRewireNow(view: View): boolean {
  const { state } = view;
  const { stable, release } = state;
  if (!hasPendingWiring(state) || stable === undefined) return hasPendingWiring(state);
  return !release?.precedesWiring && !isDead(view, stable) && !needsAnother(view, stable);
}

/** Whether the stable revision lacks pods, and another has to keep serving in their place. */
function needsAnother(view: View, stable: Hash): boolean {
  const { traffic, home, sizes } = view.state.intent;
  if (traffic) {
    // After a rollback, the revision that is gone back from may still hold the stable lane.
    const isDisplaced = (revisionOn(view.state, home) ?? stable) !== stable;
    return cannotFill(view, stable) && (isDisplaced || !isDrained(view, otherLane(home)));
  }
  // A pod that has failed uses up the surge, so even one keeps the rest from starting.
  const hasOthers = Object.keys(sizes).some(
    (revision) => revision !== stable && sizeOf(view.state, revision) > 0,
  );
  return hasOthers && missingPods(view, stable) > 0;
}

/** It is meant to have pods, none serves, and none is on its way. */
export function isDead(view: View, revision: Hash): boolean {
  if (sizeOf(view.state, revision) === 0) return false;
  const pods = livePods(view, revision);
  if (pods.length === 0) return view.seen.replicaSets[revision]?.trouble !== undefined;
  return failedPods(view, revision).length === pods.length;
}

/**
 * A canary with no pod to serve it, or no Service, gives its requests back. Once its
 * lane has drained, the step's weight is the goal again, and waits for the pods under rule 1.
 */
export function hasLostItsLane(view: View, candidate: Hash): boolean {
  const { state, seen } = view;
  const spare = otherLane(state.intent.home);
  if (isDrained(view, spare) || state.replicas === 0) return false;
  const isMissing = membersOf(view, spare).some(
    ({ backend }) => isService(backend) && !seen.selectors[backend],
  );
  return isMissing || !hasServingPod(view, candidate);
}

/**
 * Whether a canary with no pod fails the stable revision's requests too, until it has no weight at all.
 * The stable revision then has to take everything at any moment, with the pods that it has.
 */
export function failsWithCanary({ seen }: View): boolean {
  return seen.routes.some(({ failsWithEitherLane }) => failsWithEitherLane);
}

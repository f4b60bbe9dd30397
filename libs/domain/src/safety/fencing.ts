// Rule 8: a worker that stalls and wakes later can do no harm. No lease or lock is trusted for that.
//
// - Its decisions cannot land: an append names the version and the hash that it was planned from.
// - Its writes cannot land: each names the resourceVersion that it saw (`patchAsSeen` in libs/kubernetes).
//   A create cannot, so a ReplicaSet and nginx's canary Ingress are made with no pods and no weight.
//   A Job's name is never used twice, so a late delete hits no other.
// - That alone leaves a gap. Say that a scale-down to 0 is in flight, and a retry wants the pod that is
//   still there. No field differs, so nothing would be written, and the old write would land later. So
//   each change of intent takes a new epoch, which is stamped on the object even if nothing else changes.
// - A pod bears no epoch for its labels. So a pass checks, after it has read the pods, that its state is
//   still the latest.
//
// The functions here say whether an object bears its epoch. No step relies on one that does not.
import type { Backend, Hash } from '../events/values';
import { pairOf, sameSelects, selectionOf, type Traffic } from '../rollout/intent';
import { roleKeysOf, sizeOf } from '../rollout/state';
import type { PodFact, RouteFact } from '../world/observation';
import { livePods, type View } from '../world/view';

/** The object says what the intent says, and bears its epoch, so no older write can land. */
export function isSelectorWritten({ state, seen }: View, backend: Backend): boolean {
  const { selects, epoch } = selectionOf(state.intent, backend);
  const fact = seen.selectors[backend];
  if (!fact || fact.epoch < epoch || !sameSelects(fact.selects, selects)) return false;
  if (selects === 'all') return true;
  if (roleKeysOf(state.config.settings).some((key) => key in fact.labels)) return false;
  return selects.length === 1 || fact.pair === pairOf(selects, epoch);
}

/** The same for a ReplicaSet, and none of its pods is about to be removed. */
export function isSteady(view: View, revision: Hash): boolean {
  const size = view.state.intent.sizes[revision];
  const fact = view.seen.replicaSets[revision];
  if (!size || !fact) return sizeOf(view.state, revision) === 0;
  const written = fact.replicas === size.replicas && fact.epoch >= size.epoch;
  return written && fact.current && livePods(view, revision).length <= size.replicas;
}

/** It has no pod, not even one that drains, and no late write can give it any. */
export function isEmpty(view: View, revision: Hash): boolean {
  const isDraining = view.draining.some((pod) => pod.revision === revision);
  return (
    sizeOf(view.state, revision) === 0 &&
    isSteady(view, revision) &&
    livePods(view, revision).length === 0 &&
    !isDraining
  );
}

/** An eviction that has been sent may land at any time. */
export function isEvicting({ state }: View, pod: PodFact): boolean {
  return state.intent.replacing?.includes(pod.name) ?? false;
}

export function isRouteWritten(route: RouteFact, traffic: Traffic): boolean {
  return route.matches && route.epoch >= traffic.epoch;
}

export function clusterEpoch({ seen }: View): number {
  const stamped = [
    ...Object.values(seen.replicaSets),
    ...Object.values(seen.selectors),
    ...seen.routes,
  ];
  return Math.max(0, ...stamped.map(({ epoch }) => epoch));
}

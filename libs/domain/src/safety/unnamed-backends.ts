// Rule 6 for the Services and subsets that the Rollout does not name. Their selectors stay as they
// are, so after a promotion the former stable revision keeps its labels and its pods until the new
// one has settled behind each of them.
import type { Backend, Hash } from '../events/values';
import { experimentGroupOf, isOver } from '../release/experiment';
import { nameOf } from '../rollout/names';
import { sizeOf } from '../rollout/state';
import { same } from '../support/fingerprint';
import { record, wait, type Moves } from '../world/moves';
import { hasServingPod, isOnlyReadySince, livePods, readyPods, type View } from '../world/view';
import { capacityOf, settledPods } from './capacity';
import { acceptedShortfall } from './fallback';
import {
  staysBehind,
  isRolling,
  leavesOutCanary,
  roleInUse,
  selectsAs,
  stableSelectors,
  type Selector,
} from './reachability';

/** Those that need another revision's pods, because the stable one has yet to settle there. */
export function backendsRestingOn(view: View, revision: Hash): readonly Backend[] {
  const { state, seen } = view;
  const stable = state.stable ?? state.release?.revision;
  if (stable === undefined || revision === stable || !hasServingPod(view, revision)) return [];
  const isStableDown = !hasServingPod(view, stable) && !isCarriedByCanary(view, stable, revision);
  const retired = state.revisions[revision]?.retired;
  const role = roleInUse(view, revision);
  // It may have been asked for again since, or have been a first release that never ended.
  const wasStable =
    retired?.as === 'replaced' ||
    retired?.as === 'rolledBack' ||
    state.stable === undefined ||
    (role?.labels !== undefined && same(role.labels, state.config.settings.stableMetadata?.labels));
  if (!retired && !wasStable && !isStableDown && !hasStoodIn(view, revision, stable)) return [];
  // A canary has only ever had a part of the requests.
  const needed = Math.min(podsToTakeOver(view, stable), wasStable ? Infinity : 1);
  // Behind any other, the stable pods have been Ready for as long as behind their own lane.
  const needsProof = (selector: Selector): boolean =>
    seen.balanced.includes(selector.backend) || leavesOutCanary(view, selector, stable);
  return stableSelectors(view, stable)
    .filter((each) => selectsAs(view, each, revision, role) && (isStableDown || needsProof(each)))
    .map(({ backend }) => backend)
    .filter((backend) => settledPods(view, backend, stable) < needed);
}

/**
 * An ended experiment's pods are kept while the stable revision is down. Stable pods that have
 * turned Ready since it began may not have passed a load balancer's health check yet.
 */
function hasStoodIn(view: View, revision: Hash, stable: Hash): boolean {
  const { experiment } = view.state;
  if (!experiment || !isOver(experiment) || !experimentGroupOf(view.state, revision)) return false;
  return isOnlyReadySince(view, stable, experiment.startedAt);
}

/**
 * With `dynamicStableScale`, a canary at 100% leaves the stable revision no pod, and none is to come.
 * Pods that were kept for its sake, as an experiment's, would hold up the next step for ever.
 */
function isCarriedByCanary(view: View, stable: Hash, beside: Hash): boolean {
  const canary = view.state.release?.revision;
  if (canary === undefined || canary === beside) return false;
  return sizeOf(view.state, stable) === 0 && hasServingPod(view, canary);
}

/** Those behind a load balancer where the canary has yet to settle, before `dynamicStableScale` takes stable pods away. */
export function backendsAwaitingCanary(view: View, stable: Hash): readonly Backend[] {
  const { state, seen } = view;
  const canary = state.release?.revision ?? stable;
  if (canary === stable || !state.config.settings.dynamicStableScale || isRolling(view)) return [];
  const needed = Math.max(1, readyPods(view, canary).length);
  return stableSelectors(view, stable)
    .filter((each) => seen.balanced.includes(each.backend) && !leavesOutCanary(view, each, stable))
    .map(({ backend }) => backend)
    .filter((backend) => settledPods(view, backend, canary) < needed);
}

/** The release does not wait for this. Only the stable revision's pods do. */
export function* proveCanaryUnnamed(view: View, stable: Hash, canary: Hash): Moves {
  const pods = readyPods(view, canary).length;
  for (const backend of backendsAwaitingCanary(view, stable)) {
    const demand = { backend, revision: canary, pods, alreadyServing: false, returning: true };
    const { until } = yield* capacityOf(view, demand);
    if (until !== undefined) yield { wakeAt: until };
  }
}

function podsToTakeOver(view: View, stable: Hash): number {
  const { replicas } = view.state;
  // A rolling release has kept its budgets all along, and may have no room to grow further.
  if (isRolling(view)) return Math.min(1, replicas);
  return replicas - acceptedShortfall(view, stable, replicas);
}

export function* takeOverUnnamed(view: View, stable: Hash): Moves {
  const { state } = view;
  yield* forgetProofs(view);
  const backends = Object.keys(state.intent.sizes)
    .filter((each) => sizeOf(state, each) > 0)
    .flatMap((each) => backendsRestingOn(view, each));
  for (const backend of new Set(backends)) {
    const pods = podsToTakeOver(view, stable);
    const demand = { backend, revision: stable, pods, alreadyServing: false, returning: true };
    const { reason, until } = yield* capacityOf(view, demand);
    const activity = `handing ${backend} over to ${nameOf(state, stable)}`;
    yield wait('selector-switch', activity, reason, until);
  }
}

/** Pods that get their role back, as in an undo, are registered afresh and must settle afresh. */
function* forgetProofs(view: View): Moves {
  for (const backend of Object.keys(view.seen.unnamed)) {
    for (const [revision, proofs] of Object.entries(view.state.intent.proofs[backend] ?? {})) {
      const isOut = !livePods(view, revision).some((pod) => staysBehind(view, backend, pod));
      if (!isOut || Object.keys(proofs).length === 0) continue;
      const evidence = { kind: 'pod-readiness' } as const;
      yield record({ type: 'CapacityVerified', backend, revision, pods: [], evidence });
    }
  }
}

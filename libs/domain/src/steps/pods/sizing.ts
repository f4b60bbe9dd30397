// Rules 2 and 5: the one place that says how many pods a revision should have. That is its group's size in
// the goal, or more while requests can still reach it.
import type { Hash } from '../../events/values';
import {
  anchorOf,
  includes,
  isPair,
  type LeavingRevision,
  namesRevision,
  selectionOf,
  type Size,
} from '../../rollout/intent';
import { findRevision, sizeOf } from '../../rollout/state';
import { carriesAll, isDrained, isExposed, peakShare } from '../../safety/drain';
import { acceptedShortfall, cannotFill, isOverQuota, podsToMakeRoom } from '../../safety/fallback';
import { isEvicting } from '../../safety/fencing';
import {
  leavesOutCanary,
  servesStableAlone,
  servicesReaching,
  stableSelectors,
} from '../../safety/reachability';
import { backendsAwaitingCanary, backendsRestingOn } from '../../safety/unnamed-backends';
import { isLane, isService, type ManagedBackend } from '../../spec/layout';
import { amountOf, fewestPodsFor, podsFor } from '../../spec/replicas';
import { shareOf } from '../../spec/split';
import { groupOf, podsOf, type PlanContext } from '../../strategies/goal';
import { hasServingPod, livePods, membersOf, selectsOf } from '../../world/view';
import { needsDrain } from './drain-pods';
import { hasFuture, isOrphaned, surgeFor } from './outdated-pods';

/** A restart's surge aside. */
export function targetSize(ctx: PlanContext, revision: Hash): number {
  if (ctx.state.replicas === 0) return 0;
  const floors = membersOf(ctx).map((member) => floorFor(ctx, member, revision));
  const { pods = 0, podsAhead = 0 } = groupOf(ctx.goal, revision) ?? {};
  return Math.max(pods, podsAhead, unnamedFloor(ctx, revision), ...floors);
}

/** Rule 2: what a revision must keep for the requests that can still reach it through a member. */
function floorFor(ctx: PlanContext, member: ManagedBackend, revision: Hash): number {
  const { state, goal } = ctx;
  const { selects, leaving } = selectionOf(state.intent, member.backend);
  const reachable =
    includes(selects, revision) ||
    leaving.some((entry) => entry.revision === revision && !drainsTogether(ctx, member, entry));
  const size = state.intent.sizes[revision];
  if (!size || !reachable || !isExposed(ctx, member)) return 0;
  const floor = floorByShare(ctx, member, revision, size);
  const isKept =
    keepsItsClients(ctx, member) && size.rolloutReplicas > 0 && !isOverQuota(ctx, goal.stable);
  const kept = isKept
    ? podsFor(state.replicas, Math.min(1, size.replicas / size.rolloutReplicas))
    : 0;
  return Math.max(floor, Math.min(kept, size.replicas));
}

/**
 * A replaced revision that has been seen leaving one Service may have to leave another, pod by pod. That
 * drain checks this Service too and takes a settle time of its own, so the two waits run side by side.
 */
function drainsTogether(
  ctx: PlanContext,
  member: ManagedBackend,
  { revision, leftAt, isRegistering }: LeavingRevision,
): boolean {
  const isReplaced = findRevision(ctx.state, revision)?.retired?.as === 'replaced';
  const { backend } = member;
  if (
    !isReplaced ||
    !carriesAll(ctx, member) ||
    !isService(backend) ||
    leftAt === undefined ||
    isRegistering
  )
    return false;
  const others = servicesReaching(ctx, revision).filter((service) => service !== backend);
  return livePods(ctx, revision).every((pod) => needsDrain(ctx, pod, others));
}

/** A cookie that is renewed keeps its client on a lane until that has drained, whatever its weight. */
function keepsItsClients(ctx: PlanContext, { place }: ManagedBackend): boolean {
  return (
    isLane(place) && !isDrained(ctx, place) && ctx.seen.routes.some((route) => route.renewsCookies)
  );
}

function floorByShare(
  ctx: PlanContext,
  member: ManagedBackend,
  revision: Hash,
  size: Size,
): number {
  const { state, goal } = ctx;
  const share = anchorOf(selectsOf(ctx, member)) === revision ? shareThrough(ctx, member) : 0;
  const forShare = podsFor(state.replicas, share);
  if (revision === goal.stable) return Math.max(forShare, Math.min(size.replicas, 1));
  // Any other follows the replica count in proportion, so that nothing revives or inflates it.
  const inProportion =
    size.rolloutReplicas === 0
      ? forShare
      : podsFor(state.replicas, size.replicas / size.rolloutReplicas);
  // Its share may have grown since it was last sized, so it keeps the pods that this needs.
  const carried = Math.min(forShare, Math.max(inProportion, size.replicas));
  if (revision === goal.candidate) {
    const belowGoal = goal.split && share <= goalShare(ctx, member) ? 0 : carried;
    return Math.max(belowGoal, Math.min(size.replicas, 1));
  }
  // Rule 7: it holds the very quota that the stable revision needs to take its requests back.
  if (isOverQuota(ctx, goal.stable) && !state.release)
    return Math.min(
      size.replicas,
      Math.max(1, fewestPodsFor(state.replicas, share) - podsToMakeRoom(ctx)),
    );
  if (standsInForStable(ctx, member, revision) || isLeftAlone(ctx, member, revision))
    return state.replicas;
  return Math.max(carried, keptSize(ctx, revision));
}

/** Rule 7: a selector holds two revisions, so beside a fix it keeps the one that can grow. */
function standsInForStable(ctx: PlanContext, member: ManagedBackend, revision: Hash): boolean {
  const selects = selectsOf(ctx, member);
  const isBeside = member.place === 'active' && namesRevision(selects, revision);
  return isBeside && !!ctx.state.release && !ctx.goal.isRolling && cannotFill(ctx, ctx.goal.stable);
}

/** A selector holds two revisions at most. Before a third comes in, one of them has to serve alone. */
export function revisionToKeep(ctx: PlanContext, pair: readonly [Hash, Hash]): Hash | undefined {
  // A pod whose readiness gate cannot pass is replaced only if its revision has a future.
  const staysShort = (revision: Hash): boolean =>
    cannotFill(ctx, revision) ||
    (!hasFuture(ctx, revision) && livePods(ctx, revision).some((pod) => isOrphaned(ctx, pod)));
  return pair
    .filter((revision) => hasServingPod(ctx, revision))
    .sort(
      (a, b) =>
        Number(staysShort(a)) - Number(staysShort(b)) ||
        sizeOf(ctx.state, b) - sizeOf(ctx.state, a),
    )[0];
}

function isLeftAlone(ctx: PlanContext, member: ManagedBackend, revision: Hash): boolean {
  const selects = selectsOf(ctx, member);
  if (member.place !== 'active' || ctx.goal.isRolling || !isPair(selects)) return false;
  return !selects.includes(ctx.goal.stable) && revisionToKeep(ctx, selects) === revision;
}

/** What a revision keeps while it is on its way out of a Service. */
function keptSize(ctx: PlanContext, revision: Hash): number {
  const { state } = ctx;
  // Before a first promotion no weight says which revision has the requests.
  const followsWeights = state.config.settings.dynamicStableScale && state.stable !== undefined;
  const mayShrink = followsWeights || ctx.goal.trafficBy === 'pods';
  return Math.min(
    sizeOf(state, revision),
    mayShrink && !servesStableAlone(ctx) ? 1 : state.replicas,
  );
}

/** Rule 6: the same for the Services and subsets that the Rollout does not name. */
export function unnamedFloor(ctx: PlanContext, revision: Hash): number {
  if (revision !== ctx.goal.stable)
    return backendsRestingOn(ctx, revision).length > 0 ? keptSize(ctx, revision) : 0;
  if (backendsAwaitingCanary(ctx, revision).length > 0)
    return Math.min(sizeOf(ctx.state, revision), ctx.state.replicas);
  const isNeeded = stableSelectors(ctx, revision).some((each) =>
    leavesOutCanary(ctx, each, revision),
  );
  return isNeeded ? Math.min(1, sizeOf(ctx.state, revision)) : 0;
}

function shareThrough(ctx: PlanContext, { place }: ManagedBackend): number {
  if (isLane(place)) return peakShare(ctx, place);
  return place === 'active' && servesStableAlone(ctx) ? 1 : 0;
}

function goalShare({ goal: { split } }: PlanContext, { place }: ManagedBackend): number {
  return split && isLane(place) ? shareOf(split.weights, place) : 0;
}

/** The candidate's pods that must be there before it is given `share`, or a step is complete. */
export function podsToProceed(ctx: PlanContext, candidate: Hash, share: number): number {
  const { state, goal } = ctx;
  const all = Math.min(podsOf(goal, candidate), podsFor(state.replicas, share));
  const threshold = state.config.settings.replicaProgressThreshold;
  if (!threshold) return all;
  // The threshold spares a release from waiting for stragglers. It lets a share go short only of
  // pods that have had their time.
  const unhurried = Math.max(amountOf(threshold, all, 'up'), fewestPodsFor(state.replicas, share));
  return Math.min(unhurried, all - acceptedShortfall(ctx, candidate, all));
}

export function sizeWithSurge(ctx: PlanContext, revision: Hash): number {
  const size = targetSize(ctx, revision);
  return size && size + surgeFor(ctx, revision);
}

/** Rule 8: an eviction that has been sent may still land, and no stamp on a ReplicaSet stops it. */
export function leastSize(ctx: PlanContext, revision: Hash): number {
  const evicting = livePods(ctx, revision).filter((pod) => isEvicting(ctx, pod)).length;
  const needed = targetSize(ctx, revision);
  return Math.max(sizeWithSurge(ctx, revision), evicting > 0 && needed > 0 ? needed + evicting : 0);
}

/** The size to go back to, if a scale-down is not written yet and an unnamed Service rests on its pods again. */
export function sizeStillNeeded(ctx: PlanContext, revision: Hash): number | undefined {
  const { intent } = ctx.state;
  const [size, fact] = [intent.sizes[revision], ctx.seen.replicaSets[revision]];
  if (!size || !fact || fact.epoch >= size.epoch || fact.replicas <= size.replicas) return;
  const sizes = { ...intent.sizes, [revision]: { ...size, replicas: fact.replicas } };
  const floor = unnamedFloor(
    { ...ctx, state: { ...ctx.state, intent: { ...intent, sizes } } },
    revision,
  );
  return floor > size.replicas ? floor : undefined;
}

import type { Member } from '../layout';
import { amountOf, fewestPodsFor, podsFor } from '../replicas';
import {
  anchorOf,
  includes,
  isPair,
  selectionOf,
  sizeOf,
  wiringOf,
  type Hash,
  type Size,
} from '../rollout';
import type { PlanContext } from './goal';
import { isRolling, leavesOutCanary, servesStableAlone, stableSelectors } from './reach';
import { retainedUntil } from './retention';
import { acceptedShortfall, cannotFill, isOverQuota, podsToMakeRoom } from './shortfall';
import { backendsRestingOn } from './take-over';
import { hasServingPod, isDrained, isExposed, membersOf, peakShare, selectsOf } from './view';

/** Rule 5: the one place that says how many pods a revision should have, a restart's surge aside. */
export function targetSize(ctx: PlanContext, revision: Hash): number {
  if (ctx.state.replicas === 0) return 0;
  const floors = membersOf(ctx).map((member) => floorFor(ctx, member, revision));
  return Math.max(goalSize(ctx, revision), unnamedFloor(ctx, revision), ...floors);
}

function goalSize(ctx: PlanContext, revision: Hash): number {
  const { state, goal } = ctx;
  if (revision === goal.stable) return goal.counts.stable;
  if (revision === goal.candidate) return goal.counts.canary;
  return retainedUntil(ctx, revision) > ctx.now
    ? Math.min(sizeOf(state, revision), state.replicas)
    : 0;
}

/** Rule 2: what a revision must keep for the requests that can still reach it through a member. */
function floorFor(ctx: PlanContext, member: Member, revision: Hash): number {
  const { state, goal } = ctx;
  const { selects, leaving } = selectionOf(state.intent, member.backend);
  const reachable =
    includes(selects, revision) || leaving.some((entry) => entry.revision === revision);
  const size = state.intent.sizes[revision];
  if (!size || !reachable || !isExposed(ctx, member)) return 0;
  const floor = floorByShare(ctx, member, revision, size);
  const isKept = keepsItsClients(ctx, member) && size.of > 0 && !isOverQuota(ctx, goal.stable);
  const kept = isKept ? podsFor(state.replicas, Math.min(1, size.replicas / size.of)) : 0;
  return Math.max(floor, Math.min(kept, size.replicas));
}

/** A cookie that is renewed keeps its client on a lane until that has drained, whatever its weight. */
function keepsItsClients(ctx: PlanContext, { place }: Member): boolean {
  const isLane = place === 'a' || place === 'b';
  return isLane && !isDrained(ctx, place) && ctx.seen.routes.some((route) => route.renewsCookies);
}

function floorByShare(ctx: PlanContext, member: Member, revision: Hash, size: Size): number {
  const { state, goal } = ctx;
  const share = anchorOf(selectsOf(ctx, member)) === revision ? shareThrough(ctx, member) : 0;
  const forShare = podsFor(state.replicas, share);
  if (revision === goal.stable) return Math.max(forShare, Math.min(size.replicas, 1));
  // Any other follows the replica count in proportion, so that nothing revives or inflates it.
  const inProportion = size.of === 0 ? forShare : podsFor(state.replicas, size.replicas / size.of);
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
function standsInForStable(ctx: PlanContext, member: Member, revision: Hash): boolean {
  const selects = selectsOf(ctx, member);
  const isBeside = member.place === 'active' && selects !== 'all' && selects.includes(revision);
  return isBeside && !!ctx.state.release && !isRolling(ctx) && cannotFill(ctx, ctx.goal.stable);
}

/** A selector holds two revisions at most. Before a third comes in, one of them has to serve alone. */
export function revisionToKeep(ctx: PlanContext, pair: readonly [Hash, Hash]): Hash | undefined {
  return pair
    .filter((revision) => hasServingPod(ctx, revision))
    .sort(
      (a, b) =>
        Number(cannotFill(ctx, a)) - Number(cannotFill(ctx, b)) ||
        sizeOf(ctx.state, b) - sizeOf(ctx.state, a),
    )[0];
}

function isLeftAlone(ctx: PlanContext, member: Member, revision: Hash): boolean {
  const selects = selectsOf(ctx, member);
  if (member.place !== 'active' || isRolling(ctx) || !isPair(selects)) return false;
  return !selects.includes(ctx.goal.stable) && revisionToKeep(ctx, selects) === revision;
}

/** What a revision keeps while it is on its way out of a Service. */
function keptSize(ctx: PlanContext, revision: Hash): number {
  const { state } = ctx;
  // Before a first promotion no weight says which revision has the requests.
  const followsWeights = state.config.settings.dynamicStableScale && state.stable !== undefined;
  const mayShrink = followsWeights || wiringOf(state).kind === 'basic';
  return Math.min(
    sizeOf(state, revision),
    mayShrink && !servesStableAlone(ctx) ? 1 : state.replicas,
  );
}

/** Rule 6: the same for the Services and subsets that the Rollout does not name. */
export function unnamedFloor(ctx: PlanContext, revision: Hash): number {
  if (revision !== ctx.goal.stable)
    return backendsRestingOn(ctx, revision).length > 0 ? keptSize(ctx, revision) : 0;
  const isNeeded = stableSelectors(ctx, revision).some((each) =>
    leavesOutCanary(ctx, each, revision),
  );
  return isNeeded ? Math.min(1, sizeOf(ctx.state, revision)) : 0;
}

function shareThrough(ctx: PlanContext, { place }: Member): number {
  if (place === 'a' || place === 'b') return peakShare(ctx, place);
  if (place !== 'active') return 0;
  return wiringOf(ctx.state).kind === 'blueGreen' || servesStableAlone(ctx) ? 1 : 0;
}

function goalShare({ goal: { split } }: PlanContext, { place }: Member): number {
  if (!split || (place !== 'a' && place !== 'b')) return 0;
  return split.weights[place] / (split.weights.a + split.weights.b);
}

/** The candidate's pods that must be there before it is given `share`, or a step is complete. */
export function podsToProceed(ctx: PlanContext, candidate: Hash, share: number): number {
  const { state, goal } = ctx;
  const all = Math.min(goal.counts.canary, podsFor(state.replicas, share));
  const threshold = state.config.settings.replicaProgressThreshold;
  if (!threshold) return all;
  // The threshold spares a release from waiting for stragglers. It lets a share go short only of
  // pods that have had their time.
  const unhurried = Math.max(amountOf(threshold, all, 'up'), fewestPodsFor(state.replicas, share));
  return Math.min(unhurried, all - acceptedShortfall(ctx, candidate, all));
}

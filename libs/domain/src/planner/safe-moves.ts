// The moves that are safe whatever Sluice has missed: add pods, and take traffic back to the stable
// revision. They are the usual steps under the usual rules, less those that remove a pod or advance
// a release. They run when the database is away, and for a rollout whose own plan has halted.
import { experimentGroupOf, isOver } from '../release/experiment';
import { withWaiting } from '../release/lifecycle';
import type { Hash } from '../events/values';
import { isOnly } from '../rollout/intent';
import { sizeOf, type Rollout } from '../rollout/state';
import { failsWithCanary, hasLostItsLane } from '../safety/fallback';
import { isRouteWritten, isSelectorWritten } from '../safety/fencing';
import { otherLane, reaches, totalOf } from '../spec/split';
import { drainPods, drainStarted } from '../steps/pods/drain-pods';
import { overlayPods } from '../steps/pods/overlay';
import { resize, writeReplicaSets } from '../steps/pods/replica-sets';
import { smallestSafeSize } from '../steps/pods/rolling-budget';
import { leastSize } from '../steps/pods/sizing';
import { scaleUp } from '../steps/scale-up';
import { noticeSelectorDrift, switchSelectors } from '../steps/selector-switch';
import { writeSelectors } from '../steps/write-selectors';
import { noticeRouteDrift, shiftTraffic, writeRoutes } from '../steps/traffic-shift';
import { verifyTraffic } from '../steps/verify';
import { drainServices } from '../steps/verify-selectors';
import type { PlanContext } from '../strategies/goal';
import { goalOf } from '../strategies/goal-of';
import { degraded, record, type Moves } from '../world/moves';
import type { Observation } from '../world/observation';
import { livePods, membersOf, selectsOf, viewOf, type View } from '../world/view';
import { noticeClusterAhead } from './cluster-ahead';
import { keepServing } from './keep-serving';
import { hasBegunToLeave } from './to-deployment';
import { adoptWiring } from './wiring';

export function* safeMoves(view: View): Moves {
  const { state, seen } = view;
  if (seen.disowned) return;
  yield* noticeClusterAhead(view);
  for (const problem of seen.problems) yield degraded('blocked', problem);
  // As when an abort has lifted a hold.
  if (state.standing !== 'awaitingRecovery' && !state.intent.wiring && seen.problems.length === 0)
    yield* adoptWiring(view);
  const stable = state.stable ?? state.release?.revision;
  if (state.standing === 'awaitingRecovery' || !state.intent.wiring || !stable)
    return yield* keepServing(view);
  // These would pin the selectors again, to pods that their user is about to delete.
  if (hasBegunToLeave(view, stable)) return;
  const ctx = contextOf(view, stable);
  // In a hand-back the stable revision has all the traffic already.
  if (!state.release && (state.compensating || !ctx.goal.isHandBack)) yield* goBack(ctx);
  if (state.stable && state.release) yield* leaveLostCanary(ctx, state.release.revision);
  yield* scaleUp(ctx);
  yield* writeReplicaSets(ctx, 'neverShrink');
}

/** No revision that waits is going to start, so no Service may keep a withdrawn one's pods for its sake. */
function contextOf(view: View, stable: Hash): PlanContext {
  const { state } = view;
  const alone = state.waiting
    ? { ...view, state: { ...state, ...withWaiting(state, undefined) } }
    : view;
  return { ...alone, goal: goalOf(alone, stable) };
}

/** Where a canary with no pod fails every request, taking its weight away cannot wait for the database. */
function* leaveLostCanary(ctx: PlanContext, candidate: Hash): Moves {
  const [{ traffic }, { split }] = [ctx.state.intent, ctx.goal];
  if (!traffic || !split || !failsWithCanary(ctx) || !hasLostItsLane(ctx, candidate)) return;
  yield* noticeRouteDrift(ctx, traffic);
  yield* shiftTraffic(ctx, traffic, split);
  yield* writeRoutes(ctx, traffic);
}

/** The revisions that were cut short, and still have pods. */
function withdrawn({ state, seen, draining }: View): readonly Hash[] {
  const running = [...seen.pods.filter((pod) => !pod.terminating), ...draining];
  const { revisions, stable, experiment } = state;
  const cutShort = Object.values(revisions).filter(
    ({ hash, retired }) => hash !== stable && retired && retired.as !== 'replaced',
  );
  return [...cutShort, ...(experiment && isOver(experiment) ? experiment.groups : [])]
    .map(({ hash }) => hash)
    .filter((hash) => running.some(({ revision }) => revision === hash));
}

function* goBack(ctx: PlanContext): Moves {
  const { state, seen, goal } = ctx;
  const { traffic } = state.intent;
  const isWired = seen.problems.length === 0;
  // A scale-down that is never written would keep the stable ReplicaSet from counting as steady.
  const { replicas = 0 } = seen.replicaSets[goal.stable] ?? {};
  if (replicas > sizeOf(state, goal.stable) && withdrawn(ctx).length > 0)
    yield resize(ctx, goal.stable, replicas);
  yield* noticeSelectorDrift(ctx);
  if (traffic && goal.split) {
    yield* noticeRouteDrift(ctx, traffic);
    yield* shiftTraffic(ctx, traffic, goal.split);
    if (isWired) yield* verifyTraffic(ctx, traffic);
    yield* writeRoutes(ctx, traffic);
  }
  if (isWired) yield* switchSelectors(ctx);
  if (isWired) yield* drainServices(ctx);
  if (isWired && goal.trafficBy === 'pods') yield* takeOutOfServices(ctx);
  yield* writeSelectors(ctx);
  yield* overlayPods(ctx);
}

/** With no router a pod has requests for as long as a Service selects it. These go on running. */
function* takeOutOfServices(ctx: PlanContext): Moves {
  for (const revision of withdrawn(ctx)) {
    const size = sizeOf(ctx.state, revision);
    const least = leastSize(ctx, revision);
    const next =
      size > least && ctx.goal.isRolling && !experimentGroupOf(ctx.state, revision)
        ? yield* smallestSafeSize(ctx, revision, least)
        : least;
    if (next < size) yield resize(ctx, revision, next);
    const surplus = livePods(ctx, revision).slice(size);
    if (surplus.length > 0) yield record(drainStarted(ctx, revision, surplus));
  }
  if (withdrawn(ctx).length > 0) yield* drainPods(ctx, 'keep');
}

/** Whether every route and selector that carries live requests is written to send them to the stable revision. */
export function isBackOnStable(state: Rollout, seen: Observation, now: number): boolean {
  const view = viewOf(state, seen, now);
  const { stable, intent } = state;
  if (stable === undefined || !intent.wiring) return false;
  const ctx = contextOf(view, stable);
  const { traffic, home } = intent;
  const isRouted =
    !traffic ||
    (!reaches(traffic.split, ctx.goal.isHandBack ? home : otherLane(home)) &&
      totalOf(traffic.split.experiment) === 0 &&
      seen.routes.every((route) => isRouteWritten(route, traffic)));
  const isSelected = [...membersOf(ctx, home), ...membersOf(ctx, 'active')].every(
    (member) => isOnly(selectsOf(ctx, member), stable) && isSelectorWritten(ctx, member.backend),
  );
  const areOut =
    ctx.goal.trafficBy !== 'pods' ||
    (withdrawn(ctx).every((revision) => livePods(ctx, revision).length === 0) &&
      ctx.draining.every((pod) => !pod.hasServingLabel && pod.drainEpoch !== undefined));
  return isRouted && (isSelected || ctx.goal.isHandBack) && areOut;
}

// The moves that are safe whatever Sluice has missed: add pods, and take traffic back to the stable
// revision. They are the usual steps under the usual rules, less those that remove a pod or advance
// a release. They run when the database is away, and for a rollout whose own plan has halted.
import type { Observation } from '../observation';
import { isOnly, sizeOf, wiringOf, type Hash, type Rollout } from '../rollout';
import { otherLane, reaches } from '../split';
import { adoptWiring, noticeClusterAhead } from './adopt';
import { drainPods, drainStarted } from './drain-pods';
import { overlayPods } from './dress';
import { goalOf, type PlanContext } from './goal';
import { degraded, record, type Moves } from './moves';
import { isRolling } from './reach';
import { leastSize } from './replace-pods';
import { smallestSafeSize } from './rolling';
import { keepServing, resize, scaleUp, writeReplicaSets } from './scale';
import {
  drainServices,
  noticeSelectorDrift,
  switchSelectors,
  writeSelectors,
} from './selector-switch';
import { isRouteWritten, noticeRouteDrift, shiftTraffic, writeRoutes } from './traffic-shift';
import { verifyTraffic } from './verify';
import { isSelectorWritten, livePods, membersOf, selectsOf, viewOf, type View } from './view';

export function* safeMoves(view: View): Moves {
  const { state, seen } = view;
  if (seen.disowned) return;
  yield* noticeClusterAhead(view);
  for (const problem of seen.problems) yield degraded('blocked', problem);
  // As when an abort has lifted a hold.
  if (state.standing !== 'held' && !state.intent.wiring && seen.problems.length === 0)
    yield* adoptWiring(view);
  const stable = state.stable ?? state.release?.revision;
  if (state.standing === 'held' || !state.intent.wiring || !stable) return yield* keepServing(view);
  const ctx = { ...view, goal: goalOf(view, stable) };
  // In a hand-back the stable revision has all the traffic already.
  if (!state.release && (state.compensating || !ctx.goal.handover)) yield* goBack(ctx);
  yield* scaleUp(ctx);
  yield* writeReplicaSets(ctx, 'keep');
}

/** The revisions that were cut short, and still have pods. */
function withdrawn({ state, seen, draining }: View): readonly Hash[] {
  const running = [...seen.pods.filter((pod) => !pod.terminating), ...draining];
  return Object.values(state.revisions)
    .filter(
      ({ hash }) => hash !== state.stable && running.some(({ revision }) => revision === hash),
    )
    .filter(({ retired }) => retired && retired.as !== 'replaced')
    .map(({ hash }) => hash);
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
  if (isWired && wiringOf(state).kind === 'basic') yield* takeOutOfServices(ctx);
  yield* writeSelectors(ctx);
  yield* overlayPods(ctx);
}

/** With no router a pod has requests for as long as a Service selects it. These go on running. */
function* takeOutOfServices(ctx: PlanContext): Moves {
  for (const revision of withdrawn(ctx)) {
    const size = sizeOf(ctx.state, revision);
    const least = leastSize(ctx, revision);
    const next =
      size > least && isRolling(ctx) ? yield* smallestSafeSize(ctx, revision, least) : least;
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
  const ctx = { ...view, goal: goalOf(view, stable) };
  const { traffic, home } = intent;
  const isRouted =
    !traffic ||
    (!reaches(traffic.split, ctx.goal.handover ? home : otherLane(home)) &&
      seen.routes.every((route) => isRouteWritten(route, traffic)));
  const isSelected = [...membersOf(ctx, home), ...membersOf(ctx, 'active')].every(
    (member) => isOnly(selectsOf(ctx, member), stable) && isSelectorWritten(ctx, member.backend),
  );
  const areOut =
    intent.wiring.kind !== 'basic' ||
    (withdrawn(ctx).every((revision) => livePods(ctx, revision).length === 0) &&
      ctx.draining.every((pod) => !pod.hasServingLabel && pod.drainEpoch !== undefined));
  return isRouted && (isSelected || ctx.goal.handover) && areOut;
}

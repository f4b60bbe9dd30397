// The moves that are safe whatever Sluice has missed: add pods, and take traffic back to the stable
// revision. They are the usual steps under the usual rules, less those that remove a pod or advance
// a release. They run when the database is away, and for a rollout whose own plan has halted.
import type { Observation } from '../observation';
import { isOnly, sizeOf, wiringOf, type Rollout } from '../rollout';
import { noticeClusterAhead } from './adopt';
import { drainPods, drainStarted } from './drain-pods';
import { dressPods } from './dress';
import { goalOf, type Situation } from './goal';
import { degraded, record, type Moves } from './moves';
import { smallestSafeSize } from './rolling';
import { keepServing, resize, scaleUp, writeReplicaSets } from './scale';
import {
  drainServices,
  noticeSelectorDrift,
  switchSelectors,
  writeSelectors,
} from './selector-switch';
import {
  isRouteWritten,
  noticeRouteDrift,
  sameSplit,
  shiftTraffic,
  writeRoutes,
} from './traffic-shift';
import { verifyTraffic } from './verify';
import { isSelectorWritten, livePods, membersOf, selectsOf, viewOf, type View } from './view';

export function* safeMoves(view: View): Moves {
  const { state, seen } = view;
  if (seen.disowned) return;
  yield* noticeClusterAhead(view);
  for (const problem of seen.problems) yield degraded('blocked', problem);
  const stable = state.stable ?? state.release?.revision;
  if (state.standing === 'held' || !state.intent.wiring || !stable) return yield* keepServing(view);
  const s = { ...view, goal: goalOf(view, stable) };
  if (state.compensating && !state.release) yield* goBack(s);
  yield* scaleUp(s);
  yield* writeReplicaSets(s, 'keep');
}

/** The revisions other than the stable one that have pods. */
function withdrawn(s: Situation): readonly string[] {
  const running = [...s.seen.pods.filter((pod) => !pod.terminating), ...s.draining];
  return Object.keys(s.state.intent.sizes).filter(
    (hash) => hash !== s.goal.stable && running.some(({ revision }) => revision === hash),
  );
}

function* goBack(s: Situation): Moves {
  const { state, seen, goal } = s;
  const { traffic } = state.intent;
  const isWired = seen.problems.length === 0;
  // A scale-down that is never written would keep the stable ReplicaSet from counting as steady.
  const { replicas = 0 } = seen.replicaSets[goal.stable] ?? {};
  if (replicas > sizeOf(state, goal.stable) && withdrawn(s).length > 0)
    yield resize(s, goal.stable, replicas);
  yield* noticeSelectorDrift(s);
  if (traffic && goal.split) {
    yield* noticeRouteDrift(s, traffic);
    yield* shiftTraffic(s, traffic, goal.split);
    if (isWired) yield* verifyTraffic(s, traffic);
    yield* writeRoutes(s, traffic);
  }
  if (isWired) yield* switchSelectors(s);
  if (isWired) yield* drainServices(s);
  if (isWired && wiringOf(state).kind === 'basic') yield* takeOutOfServices(s);
  yield* writeSelectors(s);
  yield* dressPods(s);
}

/** With no router a pod has requests for as long as a Service selects it. These go on running. */
function* takeOutOfServices(s: Situation): Moves {
  for (const revision of withdrawn(s)) {
    const size = sizeOf(s.state, revision);
    const next = size > 0 ? yield* smallestSafeSize(s, revision, 0) : size;
    if (next < size) yield resize(s, revision, next);
    const surplus = livePods(s, revision).slice(size);
    if (surplus.length > 0) yield record(drainStarted(s, revision, surplus));
  }
  yield* drainPods(s, 'keep');
}

/** Whether every route and selector that carries live requests is written to send them to the stable revision. */
export function isBackOnStable(state: Rollout, seen: Observation, now: number): boolean {
  const view = viewOf(state, seen, now);
  const { stable, intent } = state;
  if (stable === undefined || !intent.wiring) return false;
  const s = { ...view, goal: goalOf(view, stable) };
  const { traffic, home } = intent;
  const isRouted =
    !traffic ||
    (!!s.goal.split &&
      sameSplit(traffic.split, s.goal.split) &&
      seen.routes.every((route) => isRouteWritten(route, traffic)));
  const isSelected = [...membersOf(s, home), ...membersOf(s, 'active')].every(
    (member) => isOnly(selectsOf(s, member), stable) && isSelectorWritten(s, member.backend),
  );
  const areOut =
    intent.wiring.kind !== 'basic' ||
    (withdrawn(s).every((revision) => livePods(s, revision).length === 0) &&
      s.draining.every((pod) => !pod.hasServingLabel && pod.drainEpoch !== undefined));
  return isRouted && (isSelected || s.goal.handover) && areOut;
}

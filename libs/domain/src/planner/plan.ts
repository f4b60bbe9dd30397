// The release saga. It has no list of steps to walk forward and backward. A strategy says where the rollout
// should be (`goalOf`), and each step moves one kind of thing toward that, as far as the safety rules
// allow. The first event that any step wants ends the plan: it is appended, and planning starts again.
//
// So the order below is one of priority, and not of time. Drift is noticed before anything rests on the
// intent. Traffic and selectors come before pods, so that an abort is never behind other work.
import { tendExperiment } from './experiment';
import type { RolloutEvent } from '../events/events';
import { hasPendingWiring, sizeOf, type Rollout } from '../rollout/state';
import { isSteady } from '../safety/fencing';
import { whyUnselected } from '../safety/reachability';
import { proveCanaryUnnamed, takeOverUnnamed } from '../safety/unnamed-backends';
import { otherLane, reaches } from '../spec/split';
import { drainPods } from '../steps/pods/drain-pods';
import { podsToReplace } from '../steps/pods/outdated-pods';
import { overlayPods } from '../steps/pods/overlay';
import { replacePods } from '../steps/pods/replace-pods';
import { createEmptyCanary, writeReplicaSets } from '../steps/pods/replica-sets';
import { followWorkload, retireWorkload } from '../steps/pods/workload-ref';
import { pruneRevisions, scaleDown } from '../steps/scale-down';
import { scaleUp } from '../steps/scale-up';
import { noticeSelectorDrift, switchSelectors } from '../steps/selector-switch';
import { writeSelectors } from '../steps/write-selectors';
import { noticeRouteDrift, releaseRoutes, shiftTraffic, writeRoutes } from '../steps/traffic-shift';
import { verifyTraffic } from '../steps/verify';
import { drainServices } from '../steps/verify-selectors';
import type { PlanContext } from '../strategies/goal';
import { goalOf } from '../strategies/goal-of';
import type { Effect, MeasurementTask, Probe } from '../world/effects';
import { degraded, record, type Moves, type PlannedWait } from '../world/moves';
import { WORKLOAD, type Observation } from '../world/observation';
import { livePods, readyPods, reservedPods, viewOf, type View } from '../world/view';
import { advanceRelease } from './advance-release';
import { watchPause, watchStable } from './alarms';
import { runAnalyses } from './analyse';
import { noticeClusterAhead } from './cluster-ahead';
import { disown } from './disown';
import { countAgainstCaps, heedGates } from './gates';
import { isRoutedAsWanted, proveFallback } from './in-place';
import { keepServing } from './keep-serving';
import { safeMoves } from './safe-moves';
import { startFirstRelease, startRelease } from './start-release';
import { holdsReleases, isLeaving, keepFinalizer, leaveToDeployment } from './to-deployment';
import { onceObjectIsRead } from './unread-object';
import { adoptWiring, changeWiring, hasComeToRest } from './wiring';

/** Events to append before planning again, or what there is to do when nothing is left to decide. */
export type Plan = { readonly record: readonly RolloutEvent[] } | Work;

export interface Work {
  readonly effects: readonly Effect[];
  /** The readings that the plan depends on. Those not yet taken are to be, before planning again. */
  readonly probes: readonly Probe[];
  readonly tasks: readonly MeasurementTask[];
  /** The most telling first. */
  readonly waits: readonly PlannedWait[];
  /** When time alone calls for another look. */
  readonly wakeAt: number;
  /** The stable revision has all its pods and all the traffic, and nothing else is wanted. */
  readonly healthy: boolean;
}

const WAIT_ORDER = [
  'blocked',
  'pause',
  'selector-switch',
  'traffic-shift',
  'verify',
  'scale-up',
  'analysis',
  'drain',
  'freeze',
  'gate',
  'scale-down',
];

/** `now` is the time from before the observation was made. */
export type Planner = (state: Rollout, seen: Observation, now: number) => Plan;

export const plan: Planner = (state, seen, now) => {
  const next = collect(movesOf(withLabelProblems(viewOf(state, seen, now))));
  const needs = whatItNeeds(state);
  if ('record' in next || next.waits.length > 0 || !needs) return next;
  // As a wait, it is in the log and the metrics too.
  return { ...next, waits: [{ step: 'blocked', ...needs, degrades: true }] };
};

function whatItNeeds({
  owner,
  standing,
}: Rollout): Pick<PlannedWait, 'activity' | 'reason'> | undefined {
  if (owner?.lastSynced?.invalid)
    return { activity: 'waiting for a valid spec', reason: 'until then, pods are only added' };
  if (standing === 'awaitingRecovery')
    return { activity: 'waiting for a decision', reason: 'until then, pods are only added' };
  return undefined;
}

/** The part of it that needs no log. */
export const planSafeMoves: Planner = (state, seen, now) =>
  collect(safeMoves(viewOf(state, seen, now)));

export function collect(moves: Moves<unknown>): Plan {
  const effects: Effect[] = [];
  const probes: Probe[] = [];
  const tasks: MeasurementTask[] = [];
  const waits: PlannedWait[] = [];
  let wakeAt = Infinity;
  for (let next = moves.next(); ; next = moves.next()) {
    if (next.done) {
      waits.sort((a, b) => WAIT_ORDER.indexOf(a.step) - WAIT_ORDER.indexOf(b.step));
      return { effects, probes, tasks, waits, wakeAt, healthy: next.value === true };
    }
    const move = next.value;
    if ('record' in move) return move;
    if ('effect' in move) effects.push(move.effect);
    else if ('probe' in move) probes.push(move.probe);
    else if ('task' in move) tasks.push(move.task);
    else if ('wait' in move) waits.push(move.wait);
    else wakeAt = Math.min(wakeAt, move.wakeAt);
  }
}

/** A selector that is edited in mid-release can come to leave the new revision out. */
function withLabelProblems(view: View): View {
  const { state, seen } = view;
  const problem = state.release && whyUnselected(view, state.release.revision);
  return problem ? { ...view, seen: { ...seen, problems: [...seen.problems, problem] } } : view;
}

/** Returns true if the rollout is healthy. */
function* movesOf(view: View): Moves<unknown> {
  const { state, seen } = view;
  if (seen.disowned) return yield* disown(view, seen.disowned);
  yield* noticeClusterAhead(view);
  for (const problem of seen.problems) yield degraded('blocked', problem);
  yield* keepFinalizer(view);
  yield* runAnalyses(view);
  yield* drainPods(view);
  if (state.standing === 'awaitingRecovery') return yield* keepServing(view);
  if (seen.workload && state.config.workloadRef && state.standing === 'managed')
    yield* followWorkload(view, seen.workload);
  if (state.standing === 'removing' && (!state.stable || seen.problems.length > 0)) {
    yield record({ type: 'RolloutRemoved' });
  }
  if (!state.intent.wiring) {
    if (seen.problems.length === 0) yield* adoptWiring(view);
    return yield* keepServing(view);
  }
  yield* countAgainstCaps(view);
  if (state.waiting) yield* heedGates(view, state.waiting);
  if (state.waiting && !state.stable) yield* startFirstRelease(view, state.waiting);
  const stable = state.stable ?? state.release?.revision;
  if (!stable) return false;
  const ctx = { ...view, goal: goalOf(view, stable) };
  const departure = isLeaving(ctx) ? yield* leaveToDeployment(ctx) : undefined;
  if (departure && departure !== 'waiting') return departure === 'left';
  if (state.experiment) yield* tendExperiment(ctx, state.experiment);
  yield* constructiveSteps(ctx);
  if (seen.problems.length === 0) yield* stepsThatNeedEvidence(ctx);
  yield* writeSteps(ctx);
  return !departure && isHealthy(ctx);
}

/** These only add capacity or send traffic to it, so they go on even when the wiring is broken. */
function* constructiveSteps(ctx: PlanContext): Moves {
  const { traffic } = ctx.state.intent;
  yield* noticeSelectorDrift(ctx);
  if (traffic) yield* noticeRouteDrift(ctx, traffic);
  yield* changeWiring(ctx);
  const isGoingHome = ctx.goal.split && !reaches(ctx.goal.split, otherLane(ctx.state.intent.home));
  const mayShift = ctx.seen.problems.length === 0 || !ctx.state.release || isGoingHome;
  if (traffic && ctx.goal.split && mayShift) yield* shiftTraffic(ctx, traffic, ctx.goal.split);
  if (ctx.seen.problems.length === 0) yield* switchSelectors(ctx);
  yield* scaleUp(ctx);
}

function* stepsThatNeedEvidence(ctx: PlanContext): Moves {
  const { state, seen } = ctx;
  const { release, waiting, intent, config } = state;
  if (intent.traffic) yield* verifyTraffic(ctx, intent.traffic);
  yield* drainServices(ctx);
  yield* takeOverUnnamed(ctx, ctx.goal.stable);
  if (release) yield* proveCanaryUnnamed(ctx, ctx.goal.stable, release.revision);
  yield* scaleDown(ctx);
  yield* replacePods(ctx);
  if (config.workloadRef && seen.workload && !isLeaving(ctx))
    yield* retireWorkload(ctx, config.workloadRef, seen.workload);
  if (release) {
    if (state.stable) {
      yield* proveFallback(ctx);
      yield* watchPause(ctx, state.stable, release.revision);
    }
    yield* onceObjectIsRead(ctx, advanceRelease(ctx, release));
  } else if (waiting) {
    if (!holdsReleases(ctx)) yield* onceObjectIsRead(ctx, startRelease(ctx, waiting));
  } else {
    yield* watchStable(ctx);
  }
  yield* pruneRevisions(ctx);
  const isSized =
    sizeOf(state, ctx.goal.stable) === state.replicas && isSteady(ctx, ctx.goal.stable);
  if (state.standing === 'removing' && isSized && seen.jobs.length === 0 && hasComeToRest(ctx))
    yield record({ type: 'RolloutRemoved' });
}

/**
 * Rule 5: every write is the difference between an object and the recorded intent. One that needs a
 * preparation first records that: `PairLabelled` for a selector, `PodDrainStarted` for a smaller ReplicaSet.
 */
function* writeSteps(ctx: PlanContext): Moves {
  const { traffic } = ctx.state.intent;
  if (traffic) yield* writeRoutes(ctx, traffic);
  if (traffic) yield* releaseRoutes(ctx, traffic);
  yield* writeSelectors(ctx);
  yield* writeReplicaSets(ctx);
  yield* createEmptyCanary(ctx);
  yield* overlayPods(ctx);
}

function isHealthy(ctx: PlanContext): boolean {
  const { state, goal } = ctx;
  if (
    state.release ||
    state.waiting ||
    goal.isHandBack ||
    hasPendingWiring(state) ||
    ctx.seen.routes.some(({ needsRewrite }) => needsRewrite) ||
    !isRoutedAsWanted(ctx)
  )
    return false;
  const oldPodsMatter = goal.trafficBy === 'pods';
  const hasOldPods = Object.keys(state.intent.sizes).some(
    (revision) => revision !== goal.stable && livePods(ctx, revision).length > 0,
  );
  const restarting =
    (state.restartAt ?? Infinity) <= ctx.now &&
    livePods(ctx, goal.stable).some((pod) => pod.createdAt <= (state.restartAt ?? 0));
  // An edit of the Deployment would roll those pods, and Sluice has no say in how they go.
  const isTakingOver =
    state.config.workloadRef?.scaleDown !== 'never' &&
    (ctx.seen.workload?.replicas ?? 0) + reservedPods(ctx, WORKLOAD) > 0;
  const replacing = restarting || podsToReplace(ctx, goal.stable).length > 0;
  return (
    readyPods(ctx, goal.stable).length >= state.replicas &&
    !replacing &&
    !isTakingOver &&
    !ctx.draining.some(({ name }) => state.intent.podDrain?.pods[name]?.stage.name === 'leaving') &&
    !(oldPodsMatter && hasOldPods)
  );
}

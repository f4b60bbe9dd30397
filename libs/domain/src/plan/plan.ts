import type { Effect, Errand, Probe } from '../effects';
import type { RolloutEvent } from '../events';
import { WORKLOAD, type Observation } from '../observation';
import { isRewiring, sizeOf, wiringOf, type Rollout } from '../rollout';
import { otherLane, reaches } from '../split';
import { adoptWiring, changeWiring, isAtRest, noticeClusterAhead } from './adopt';
import { runAnalyses } from './analyse';
import { drainPods } from './drain-pods';
import { dressPods } from './dress';
import { goalOf, type Situation } from './goal';
import { letGo } from './let-go';
import { degraded, record, type Moves, type PlannedWait } from './moves';
import { isRoutedAsWanted, proveFallback } from './in-place';
import { whyUnselected } from './reach';
import { advanceRelease } from './release';
import { watchPause, watchStable } from './shortfall';
import { heedFreeze, startRelease } from './start-release';
import { doomedPods, replacePods } from './replace-pods';
import { safeMoves } from './safe-moves';
import { keepServing, pruneRevisions, scaleDown, scaleUp, writeReplicaSets } from './scale';
import {
  drainServices,
  noticeSelectorDrift,
  switchSelectors,
  writeSelectors,
} from './selector-switch';
import { takeOverUnnamed } from './take-over';
import { noticeRouteDrift, shiftTraffic, writeRoutes } from './traffic-shift';
import { onceObjectIsRead } from './unread-object';
import { verifyTraffic } from './verify';
import {
  freezeOnWaiting,
  heldPods,
  isSteady,
  livePods,
  readyPods,
  viewOf,
  type View,
} from './view';
import { followWorkload, retireWorkload } from './workload';

/** Events to append before planning again, or what there is to do when nothing is left to decide. */
export type Plan = { readonly record: readonly RolloutEvent[] } | Work;

export interface Work {
  readonly effects: readonly Effect[];
  /** The readings that the plan depends on. Those not yet taken are to be, before planning again. */
  readonly probes: readonly Probe[];
  readonly errands: readonly Errand[];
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
  'scale-down',
];

/** `now` is the time from before the observation was made. */
export type Planner = (state: Rollout, seen: Observation, now: number) => Plan;

/** The release saga. */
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
  if (owner?.taken?.invalid)
    return { activity: 'waiting for a valid spec', reason: 'until then, pods are only added' };
  if (standing === 'held')
    return { activity: 'waiting for a decision', reason: 'until then, pods are only added' };
  return undefined;
}

/** The part of it that needs no log. */
export const planSafeMoves: Planner = (state, seen, now) =>
  collect(safeMoves(viewOf(state, seen, now)));

function collect(moves: Moves<unknown>): Plan {
  const effects: Effect[] = [];
  const probes: Probe[] = [];
  const errands: Errand[] = [];
  const waits: PlannedWait[] = [];
  let wakeAt = Infinity;
  for (let next = moves.next(); ; next = moves.next()) {
    if (next.done) {
      waits.sort((a, b) => WAIT_ORDER.indexOf(a.step) - WAIT_ORDER.indexOf(b.step));
      return { effects, probes, errands, waits, wakeAt, healthy: next.value === true };
    }
    const move = next.value;
    if ('record' in move) return move;
    if ('effect' in move) effects.push(move.effect);
    else if ('probe' in move) probes.push(move.probe);
    else if ('errand' in move) errands.push(move.errand);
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
  if (seen.disowned) return yield* letGo(view, seen.disowned);
  yield* noticeClusterAhead(view);
  for (const problem of seen.problems) yield degraded('blocked', problem);
  yield* runAnalyses(view);
  yield* drainPods(view);
  if (state.standing === 'held') return yield* keepServing(view);
  if (seen.workload && state.standing === 'managed') yield* followWorkload(view, seen.workload);
  if (state.standing === 'removing' && (!state.stable || seen.problems.length > 0)) {
    yield record({ type: 'RolloutRemoved' });
  }
  if (!state.intent.wiring) {
    if (seen.problems.length === 0) yield* adoptWiring(view);
    return yield* keepServing(view);
  }
  // A first release has no traffic to wait for and no steps to take.
  if (state.waiting) yield* heedFreeze(view, state.waiting);
  if (!state.stable && state.waiting && !freezeOnWaiting(view)) {
    yield record({ type: 'ReleaseStarted', revision: state.waiting.revision, steps: [] });
  }
  const stable = state.stable ?? state.release?.revision;
  if (!stable) return false;
  const situation = { ...view, goal: goalOf(view, stable) };
  yield* constructiveSteps(situation);
  if (seen.problems.length === 0) yield* stepsThatNeedEvidence(situation);
  yield* writeSteps(situation);
  return isHealthy(situation);
}

/** These only add capacity or send traffic to it, so they go on even when the wiring is broken. */
function* constructiveSteps(s: Situation): Moves {
  const { traffic } = s.state.intent;
  yield* noticeSelectorDrift(s);
  if (traffic) yield* noticeRouteDrift(s, traffic);
  yield* changeWiring(s);
  const isGoingHome = s.goal.split && !reaches(s.goal.split, otherLane(s.state.intent.home));
  const mayShift = s.seen.problems.length === 0 || !s.state.release || isGoingHome;
  if (traffic && s.goal.split && mayShift) yield* shiftTraffic(s, traffic, s.goal.split);
  if (s.seen.problems.length === 0) yield* switchSelectors(s);
  yield* scaleUp(s);
}

function* stepsThatNeedEvidence(s: Situation): Moves {
  const { state, seen } = s;
  const { release, waiting, intent, config } = state;
  if (intent.traffic) yield* verifyTraffic(s, intent.traffic);
  yield* drainServices(s);
  yield* takeOverUnnamed(s, s.goal.stable);
  yield* scaleDown(s);
  yield* replacePods(s);
  if (config.workloadRef && seen.workload)
    yield* retireWorkload(s, config.workloadRef, seen.workload);
  if (release) {
    if (state.stable) {
      yield* proveFallback(s);
      yield* watchPause(s, state.stable, release.revision);
    }
    yield* onceObjectIsRead(s, advanceRelease(s, release));
  } else if (waiting) {
    yield* onceObjectIsRead(s, startRelease(s, waiting));
  } else {
    yield* watchStable(s);
  }
  yield* pruneRevisions(s);
  const isSized = sizeOf(state, s.goal.stable) === state.replicas && isSteady(s, s.goal.stable);
  if (state.standing === 'removing' && isSized && seen.jobs.length === 0 && isAtRest(s))
    yield record({ type: 'RolloutRemoved' });
}

/** Rule 5: every write is the difference between an object and the recorded intent. */
function* writeSteps(s: Situation): Moves {
  const { traffic } = s.state.intent;
  if (traffic) yield* writeRoutes(s, traffic);
  yield* writeSelectors(s);
  yield* writeReplicaSets(s);
  yield* dressPods(s);
}

function isHealthy(s: Situation): boolean {
  const { state, goal } = s;
  if (state.release || state.waiting || goal.handover || isRewiring(state) || !isRoutedAsWanted(s))
    return false;
  const oldPodsMatter = wiringOf(state).kind === 'basic';
  const hasOldPods = Object.keys(state.intent.sizes).some(
    (revision) => revision !== goal.stable && livePods(s, revision).length > 0,
  );
  const restarting =
    (state.restartAt ?? Infinity) <= s.now &&
    livePods(s, goal.stable).some((pod) => pod.createdAt <= (state.restartAt ?? 0));
  // An edit of the Deployment would roll those pods, and Sluice has no say in how they go.
  const isTakingOver =
    state.config.workloadRef?.scaleDown !== 'never' &&
    (s.seen.workload?.replicas ?? 0) + heldPods(s, WORKLOAD) > 0;
  const replacing = restarting || doomedPods(s, goal.stable).length > 0;
  return (
    readyPods(s, goal.stable).length >= state.replicas &&
    !replacing &&
    !isTakingOver &&
    !s.draining.some(({ name }) => state.intent.podDrain?.pods[name]?.stage.name === 'leaving') &&
    !(oldPodsMatter && hasOldPods)
  );
}

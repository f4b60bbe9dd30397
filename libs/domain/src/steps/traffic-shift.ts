// The traffic-shift step (rule 1).
// Moves: when every lane that gains has the capacity for its new share.
// Writes: the weights, header rules and mirror rules of each route, after `TrafficShifted`.
// Undone by: another shift, under the same rule.
import { isRolledBack } from '../rollout/history';
import { layoutOf } from '../spec/layout';
import { withinCapacity } from './experiment-traffic';
import type { Hash, Lane, Split } from '../events/values';
import {
  anchorOf,
  isOnly,
  selectionOf,
  splitsInForce,
  type LeavingRevision,
  type Traffic,
} from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { revisionOn, sizeOf, wiringOf } from '../rollout/state';
import { capacityOf, settledPods, type Capacity } from '../safety/capacity';
import { isDrained, isExposed } from '../safety/drain';
import {
  acceptedShortfall,
  cannotFill,
  failsWithCanary,
  isDead,
  missingPods,
} from '../safety/fallback';
import { isRouteWritten, isSelectorWritten } from '../safety/fencing';
import { hasFoundWeights, nextSplit, whyHeaderRulesWait } from '../safety/header-rules';
import { staysBehind } from '../safety/reachability';
import { markedWeights } from '../spec/marks';
import { podsFor } from '../spec/replicas';
import {
  LANES,
  laneWeights,
  otherLane,
  percentOf,
  reaches,
  sameSplit,
  shareOf,
  type Target,
  weightsFor,
  withExperiment,
} from '../spec/split';
import { wantedBy, type PlanContext } from '../strategies/goal';
import { same } from '../support/fingerprint';
import { record, wait, type Moves } from '../world/moves';
import type { RouteFact } from '../world/observation';
import { hasServingPod, membersOf, readyPods } from '../world/view';
import { podsToProceed } from './pods/sizing';

/** Rule 2 counts every weight that anyone has written, so another writer's joins those in force. */
export function* noticeRouteDrift({ seen }: PlanContext, traffic: Traffic): Moves {
  for (const route of seen.routes.filter(({ matches }) => !matches)) {
    const { name } = traffic.stage;
    const overwritten = name !== 'drifted' && (name !== 'intended' || route.epoch >= traffic.epoch);
    if (overwritten || (route.seen && !isAccountedFor(route.seen, traffic))) {
      yield record({ type: 'TrafficDrifted', route: route.name, seen: route.seen });
    }
  }
}

function isAccountedFor(seen: Split, traffic: Traffic): boolean {
  return splitsInForce(traffic).some(
    (split) =>
      [laneWeights(split), markedWeights(split)].some((each) => same(each, laneWeights(seen))) &&
      (!seen.headers || seen.headers.lane === split.headers?.lane) &&
      (!seen.mirrors || seen.mirrors.lane === split.mirrors?.lane) &&
      Object.entries(seen.experiment?.weights ?? {}).every(
        ([service, weight]) => !weight || split.experiment?.weights[service],
      ),
  );
}

/** Moves traffic to the goal once the lanes that gain can serve it, or as far back as they can. */
export function* shiftTraffic(ctx: PlanContext, traffic: Traffic, wanted: Target): Moves {
  const drifted = traffic.stage.name === 'drifted';
  const experiment = yield* withinCapacity(ctx, traffic, ctx.goal.experiment);
  const goal = withExperiment(wanted, experiment);
  const mustWrite = drifted || hasFoundWeights(ctx, traffic);
  if (!mustWrite && sameSplit(goal, traffic.split)) return;
  const shortfall = yield* shiftIfServed(ctx, traffic, goal);
  const { home } = ctx.state.intent;
  if (shortfall.lane === home && shareOf(goal.weights, home) === 1) {
    yield* returnInPart(ctx, traffic, { ...goal, experiment }, shortfall.pods);
  }
  // An experiment's weights, which may lead to dead pods, do not wait for those of the lanes.
  const unmoved = withExperiment(traffic.split, experiment);
  if (mustWrite || !sameSplit(unmoved, traffic.split)) yield* shiftIfServed(ctx, traffic, unmoved);
  const to = nameOf(ctx.state, holderOf(ctx, shortfall.lane) ?? ctx.goal.stable);
  const activity = `moving ${percentOf(goal.weights, shortfall.lane)}% of traffic to ${to}`;
  const isStuck = shortfall.lane === home && cannotFill(ctx, ctx.goal.stable);
  const advice = isStuck
    ? '; the canary keeps its share until you mend those, scale down, raise maxUnavailable or release a fix'
    : '';
  yield wait('traffic-shift', activity, shortfall.reason + advice, shortfall.until);
}

type Shortfall = Capacity & { readonly lane: Lane };

/** Records the shift, which ends the plan. So it returns only if it cannot, with what is lacking. */
function* shiftIfServed(ctx: PlanContext, traffic: Traffic, target: Target): Moves<Shortfall> {
  const split = nextSplit(ctx, traffic, target, yield* isHeldUp(ctx, traffic));
  const { home } = ctx.state.intent;
  if (!split)
    return {
      lane: reaches(target, otherLane(home)) ? otherLane(home) : home,
      pods: 0,
      reason: whyHeaderRulesWait(ctx),
    };
  for (const lane of risingLanes(ctx.seen.routes, traffic, split)) {
    const needed = podsNeeded(ctx, lane, split);
    const capacity = yield* laneCapacity(ctx, traffic, lane, split, needed);
    if (capacity.pods < needed) return { ...capacity, lane };
  }
  yield record({ type: 'TrafficShifted', split, compensation: ctx.state.compensating });
  throw new Error('the planner went on after a record');
}

/** Rule 7: a stable that is a pod short takes back what it can, one verified shift at a time. */
function* returnInPart(ctx: PlanContext, traffic: Traffic, goal: Target, pods: number): Moves {
  const { home } = ctx.state.intent;
  if (pods === 0 || (traffic.compensation && traffic.stage.name !== 'verified')) return;
  const total = goal.weights[home];
  const weights = weightsFor(home, Math.floor((total * pods) / ctx.state.replicas), total);
  if (shareOf(weights, home) > shareOf(traffic.split.weights, home)) {
    yield* shiftIfServed(ctx, traffic, withExperiment({ weights }, goal.experiment));
  }
}

/** Measured against what the routes say, so that a repair of drift is held to the same rule. */
function risingLanes(
  routes: readonly RouteFact[],
  traffic: Traffic,
  target: Target,
): readonly Lane[] {
  const gains = (before: Split, lane: Lane): boolean =>
    shareOf(target.weights, lane) > shareOf(before.weights, lane) ||
    (target.headers?.lane === lane && before.headers?.lane !== lane) ||
    (target.mirrors?.lane === lane && before.mirrors?.lane !== lane) ||
    (before.headers?.lane === otherLane(lane) && !target.headers && target.weights[lane] > 0);
  return LANES.filter((lane) => routes.some((route) => gains(route.seen ?? traffic.split, lane)));
}

function holderOf(ctx: PlanContext, lane: Lane): Hash | undefined {
  const wanted = wantedBy(ctx.goal, membersOf(ctx, lane)[0]?.backend ?? '');
  return wanted === undefined || wanted === 'all' ? revisionOn(ctx.state, lane) : wanted;
}

function podsNeeded(ctx: PlanContext, lane: Lane, target: Target): number {
  const { state, goal } = ctx;
  const revision = holderOf(ctx, lane);
  if (state.replicas === 0) return 0;
  const share = shareOf(target.weights, lane);
  if (revision === undefined) return 1;
  if (revision === goal.candidate) return Math.max(1, podsToProceed(ctx, revision, share));
  const pods = podsFor(state.replicas, share);
  const losing = revisionOn(ctx.state, otherLane(lane));
  // The stable lane has kept its pods for this. A fallback has only its share's, and must grow first.
  const isStandingBy = lane === state.intent.home && failsWithCanary(ctx);
  if (losing && isStandingBy && !hasServingPod(ctx, losing) && hasServingPod(ctx, revision))
    return 1;
  // A hand-back leaves the requests with the very same pods.
  if (losing && (losing === revision || isDead(ctx, losing) || sizeOf(state, losing) === 0)) {
    // With both sides dead there is nothing to lose, and a fix needs the lane. After a rollback it takes the other.
    if (state.waiting && isDead(ctx, revision) && !isRolledBack(state, losing)) return 0;
    // Too few pods beat none, so those that will never come are not waited for.
    return Math.max(1, pods - missingPods(ctx, revision));
  }
  const gainsWeight = ctx.seen.routes.some(
    ({ seen }) => seen && share > shareOf(seen.weights, lane),
  );
  return gainsWeight ? Math.max(1, pods - acceptedShortfall(ctx, revision, pods)) : 1;
}

function* laneCapacity(
  ctx: PlanContext,
  traffic: Traffic,
  lane: Lane,
  target: Target,
  pods: number,
): Moves<Capacity> {
  const revision = holderOf(ctx, lane);
  const served = traffic.lastVerified ? shareOf(traffic.lastVerified.weights, lane) : 0;
  const alreadyServing = served > 0;
  const returning =
    revision !== ctx.goal.candidate || (alreadyServing && shareOf(target.weights, lane) <= served);
  // The same pods already serve the other lane, so there is no reason to let an old one answer.
  const isHandBack = revisionOn(ctx.state, otherLane(lane)) === revision;
  // A request whose header asks for one version must never be answered by the other.
  const byHeader = target.headers?.lane === lane && ctx.goal.split?.headers?.lane === lane;
  let least: Capacity = { pods: Infinity, reason: '' };
  for (const member of membersOf(ctx, lane)) {
    const { backend } = member;
    const { selects, leaving } = selectionOf(ctx.state.intent, backend);
    if (!revision || !isOnly(selects, revision) || !isSelectorWritten(ctx, backend)) {
      return { pods: 0, reason: `${backend} does not select it yet` };
    }
    // A leaving pod may still get a request. That does no harm once it is seen deregistering, as long
    // as it serves, and on a private lane it may already have been scaled away.
    const isHarmless = ({ leftAt, revision }: LeavingRevision): boolean =>
      leftAt !== undefined && isExposed(ctx, member) && hasServingPod(ctx, revision);
    const lingering = leaving.find(
      (entry) => byHeader || (!alreadyServing && (isHandBack || !isHarmless(entry))),
    );
    const capacity = yield* capacityOf(ctx, { backend, revision, pods, alreadyServing, returning });
    if (lingering && capacity.pods >= pods) {
      return {
        pods: 0,
        reason: `${nameOf(ctx.state, lingering.revision)} is still leaving ${backend}`,
      };
    }
    if (capacity.pods < least.pods) least = capacity;
  }
  return least;
}

/** A shift can be recorded long before it is written, and its lane may have failed in between. */
export function* writeRoutes(ctx: PlanContext, traffic: Traffic): Moves {
  if (traffic.stage.name === 'drifted') return;
  const { split, epoch } = traffic;
  const due = ctx.seen.routes.filter((each) => !isRouteWritten(each, traffic) || each.needsRewrite);
  for (const route of due) {
    const isRewrite = route.failsWithEitherLane && isRouteWritten(route, traffic);
    if (isRewrite && !(yield* mayListIdleLane(ctx, split, route))) continue;
    const loss = yield* lossBefore(ctx, traffic, route);
    yield loss
      ? wait('traffic-shift', `writing ${route.name}`, loss.reason, loss.until)
      : { effect: { kind: 'writeRoute', route: route.name, split, epoch } };
  }
}

/**
 * A route that has left its selector follows the release to its end, or it would keep a weight toward
 * pods that go. Ping and pong take turns, so there no weight is safe to leave behind.
 */
export function* releaseRoutes(ctx: PlanContext, traffic: Traffic): Moves {
  const { state, seen } = ctx;
  const isAtRest = !state.release && isDrained(ctx, 'b') && traffic.earlier.length === 0;
  if (!isAtRest || traffic.split.experiment || layoutOf(wiringOf(state)).swaps) return;
  for (const route of seen.routes.filter((each) => each.isDeselected))
    if (isRouteWritten(route, traffic))
      yield { effect: { kind: 'releaseRoute', route: route.name } };
}

/**
 * Traefik's route lists a lane with no weight again once both lanes select the same pods. Every request
 * would fail if Traefik read that before the lane's endpoints, so it waits as a first weight would.
 */
function* mayListIdleLane(ctx: PlanContext, split: Split, route: RouteFact): Moves<boolean> {
  const [idle, busy] = LANES.toSorted((a, b) => split.weights[a] - split.weights[b]).map(
    (lane) => membersOf(ctx, lane)[0]?.backend ?? '',
  );
  const [own, other] = [idle, busy].map((each = '') => ctx.seen.selectors[each]);
  // Where they differ, the write takes the lane off the list, and that must never wait.
  if (!idle || !own || !other || !same([own.selects, own.labels], [other.selects, other.labels]))
    return true;
  const revision = anchorOf(own.selects) ?? ctx.goal.stable;
  if (!readyPods(ctx, revision).some((pod) => staysBehind(ctx, idle, pod))) return true;
  const demand = { backend: idle, revision, pods: 1, alreadyServing: false, returning: true };
  const { pods, reason, until } = yield* capacityOf(ctx, demand);
  if (pods === 0) yield wait('traffic-shift', `listing ${idle} in ${route.name}`, reason, until);
  return pods > 0;
}

/** What a lane that would gain by a route's write has lost since the shift was decided. */
function* lossBefore(
  ctx: PlanContext,
  traffic: Traffic,
  route: RouteFact,
): Moves<Capacity | undefined> {
  const { split, lastVerified } = traffic;
  for (const lane of risingLanes([route], traffic, split)) {
    const revision = revisionOn(ctx.state, lane);
    const losing = revisionOn(ctx.state, otherLane(lane));
    if (!revision || (losing && !hasServingPod(ctx, losing))) continue;
    const pods = Math.min(podsNeeded(ctx, lane, split), sizeOf(ctx.state, revision));
    if (readyPods(ctx, revision).length < pods)
      return { pods: 0, reason: 'the side that would gain has lost its pods' };
    if (!lastVerified || shareOf(lastVerified.weights, lane) > 0) continue;
    // Replacements are Ready long before a load balancer uses them. The way back makes do with one pod.
    const needed = traffic.compensation ? Math.min(1, pods) : pods;
    for (const { backend } of membersOf(ctx, lane)) {
      if (settledPods(ctx, backend, revision) >= needed) continue;
      const demand = { backend, revision, pods: needed, alreadyServing: false, returning: true };
      const capacity = yield* capacityOf(ctx, demand);
      if (capacity.pods < demand.pods) return capacity;
    }
  }
  return undefined;
}

function* isHeldUp(ctx: PlanContext, traffic: Traffic): Moves<boolean> {
  if (traffic.stage.name !== 'intended') return false;
  for (const route of ctx.seen.routes.filter((each) => !isRouteWritten(each, traffic)))
    if (yield* lossBefore(ctx, traffic, route)) return true;
  return false;
}

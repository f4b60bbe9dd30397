// The verify step (rules 2 and 3). It follows a shift to the data plane, and decides when a lane has drained.
// Moves: to `TrafficWritten` when every route says it, to `TrafficVerified` when every rule shows it, and
//   to `TrafficSettled` when the settle time and any stickiness have passed since.
// Writes: nothing. It records evidence.
// Undone by: nothing. A newer shift, or drift, starts it again.
import type { Evidence, Lane } from '../events/values';
import { splitsInForce, type Traffic } from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { revisionOn } from '../rollout/state';
import { isDrained } from '../safety/drain';
import { isAttested, whyTooSoon } from '../safety/evidence';
import { isRouteWritten } from '../safety/fencing';
import { awaitsHeaderRules, hasFoundWeights, pickedUpAt } from '../safety/header-rules';
import { LANES, otherLane, percentOf, reaches } from '../spec/split';
import type { PlanContext } from '../strategies/goal';
import { duration } from '../support/words';
import type { Awaited } from '../world/lags';
import { record, wait, type Moves } from '../world/moves';
import { settleMs } from '../world/view';

export function* verifyTraffic(ctx: PlanContext, traffic: Traffic): Moves {
  const { stage } = traffic;
  if (stage.name === 'drifted') return;
  if (ctx.seen.refusal) {
    yield wait('verify', activityOf(ctx, traffic), ctx.seen.refusal);
    // The log must not say that a route is in force which was left out. But no abort may wait for that.
    if (!awaitsHeaderRules(ctx, traffic)) return;
  }
  const unwritten = ctx.seen.routes.find((route) => !isRouteWritten(route, traffic));
  if (unwritten)
    yield wait('traffic-shift', activityOf(ctx, traffic), `${unwritten.name} is not written yet`);
  else if (stage.name === 'written') yield* verify(ctx, traffic, stage.at);
  else if (stage.name === 'verified') yield* drain(ctx, traffic, stage.at);
  else yield record({ type: 'TrafficWritten' });
}

function* verify(ctx: PlanContext, traffic: Traffic, writtenAt: number): Moves {
  if (hasFoundWeights(ctx, traffic)) {
    if (ctx.now < pickedUpAt(traffic)) yield { wakeAt: pickedUpAt(traffic) };
    return;
  }
  const { routes } = ctx.seen;
  const blind = routes.find((route) => !route.readBack);
  const timedOutAt = writtenAt + settleMs(ctx);
  if (blind && ctx.now < timedOutAt) {
    const reason = `${blind.name} has no read-back, so it is given ${duration(settleMs(ctx))}`;
    yield wait('verify', activityOf(ctx, traffic), reason, timedOutAt);
    return;
  }
  const evidence = yield* readRules(ctx, traffic, writtenAt, changeOf(traffic, writtenAt));
  if (!evidence) return;
  // A route with no read-back has had its settle time above, and is not given it twice.
  const lingersMs = Math.max(
    ...routes.map((route) => (route.readBack ? settleMs(ctx) : 0) + route.stickyMs),
  );
  yield record({ type: 'TrafficVerified', evidence, lingersMs });
}

/**
 * The first write may wait for a whole load balancer to be made, so its lag is no guide. The next move of
 * an abort, or of a header rule, may depend on the reading, so those are not kept waiting for it.
 */
function changeOf(traffic: Traffic, since: number): Awaited | undefined {
  const isPlain = !traffic.compensation && !splitsInForce(traffic).some(({ headers }) => headers);
  return traffic.lastVerified && isPlain ? { change: 'rules', since } : undefined;
}

function* drain(ctx: PlanContext, traffic: Traffic, verifiedAt: number): Moves {
  if (traffic.earlier.length === 0) return;
  const remaining = traffic.earlier.filter(({ until = Infinity }) => until > ctx.now);
  if (remaining.length < traffic.earlier.length) {
    const splits = [traffic.split, ...remaining.map(({ split }) => split)];
    const drained = LANES.filter(
      (lane) => !isDrained(ctx, lane) && !splits.some((split) => reaches(split, lane)),
    );
    // Pods go on the strength of a drain, so the rules are read once more before it is declared.
    const since = Math.max(
      ...traffic.earlier.map(({ until = Infinity }) => (until > ctx.now ? 0 : until)),
    );
    const evidence =
      drained.length > 0 ? yield* readRules(ctx, traffic, Math.max(since, verifiedAt)) : [];
    if (evidence) yield record({ type: 'TrafficSettled', drained, evidence, asOf: ctx.now });
    return;
  }
  const sticky = ctx.seen.routes.some((route) => route.stickyMs > 0);
  const reason = sticky
    ? 'sticky clients may still follow the old weights'
    : 'requests under way are finishing';
  const until = Math.min(...remaining.map(({ until = Infinity }) => until));
  yield wait('drain', activityOf(ctx, traffic), reason, until);
}

/** Rule 3: only a reading that shows the shift on every rule is a yes. */
function* readRules(
  ctx: PlanContext,
  traffic: Traffic,
  since: number,
  awaited?: Awaited,
): Moves<readonly Evidence[] | undefined> {
  const timed: Evidence[] = ctx.seen.routes.every((route) => route.readBack)
    ? []
    : [{ kind: 'time' }];
  if (!ctx.seen.routes.some((route) => route.readBack)) return timed;
  const tooSoon = yield* whyTooSoon(ctx, awaited);
  if (tooSoon) {
    yield wait('verify', activityOf(ctx, traffic), tooSoon);
    return undefined;
  }
  yield { probe: { kind: 'rules', since, awaited } };
  const { rules } = ctx.seen;
  if (!rules || rules.since < since) return undefined;
  if (!rules.known) {
    if (isAttested(ctx, rules)) return [{ kind: 'attestation' }, ...timed];
    yield wait('verify', activityOf(ctx, traffic), rules.reason);
    return undefined;
  }
  if (rules.value.applied) return [...rules.value.evidence, ...timed];
  const { where, shows } = rules.value;
  const lane = subjectOf(ctx, traffic);
  let reason = `${where} ${shows}`;
  if (typeof shows !== 'string') {
    const percent = percentOf(shows, lane);
    const isOld = percent === percentOf(traffic.split.weights, lane);
    reason = isOld
      ? `${where} shows an earlier write, and more may follow`
      : `${where} still sends it ${percent}%`;
  }
  yield wait('verify', activityOf(ctx, traffic), reason);
  return undefined;
}

/** The lane that a shift is about: the one that it empties, else the spare one. */
function subjectOf(ctx: PlanContext, { split }: Traffic): Lane {
  return LANES.find((lane) => !reaches(split, lane)) ?? otherLane(ctx.state.intent.home);
}

function activityOf(ctx: PlanContext, traffic: Traffic): string {
  const lane = subjectOf(ctx, traffic);
  const revision = revisionOn(ctx.state, lane);
  if (!revision || revision === revisionOn(ctx.state, otherLane(lane))) {
    return `routing all traffic to ${nameOf(ctx.state, ctx.goal.stable)}`;
  }
  const name = nameOf(ctx.state, revision);
  if (!reaches(traffic.split, lane)) return `draining ${name}`;
  if (traffic.split.mirrors?.lane === lane && traffic.split.weights[lane] === 0)
    return `mirroring requests to ${name}`;
  return `moving ${percentOf(traffic.split.weights, lane)}% of traffic to ${name}`;
}

// Rule 1 for an experiment's Services.

import type { ExperimentWeights } from '../events/values';
import type { Traffic } from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { revisionOn } from '../rollout/state';
import { capacityOf } from '../safety/capacity';
import { whereServed } from '../strategies/experiment-goal';
import { type PlanContext, podsOf } from '../strategies/goal';
import { mapRecord } from '../support/records';
import { type Moves, wait } from '../world/moves';
import { isOnlyReadySince, membersOf } from '../world/view';

/** `wanted`, as far as the pods that would gain requests are ready for them. */
export function* withinCapacity(
  ctx: PlanContext,
  traffic: Traffic,
  wanted: ExperimentWeights | undefined,
): Moves<ExperimentWeights | undefined> {
  return yield* holdFalls(ctx, traffic, wanted && (yield* holdRises(ctx, traffic, wanted)));
}

/** A Service that someone has taken off a route has lost its weight, and its target group with it. */
function weightNow({ seen }: PlanContext, { split, stage }: Traffic, service: string): number {
  const isGone =
    stage.name === 'drifted' &&
    seen.routes.some((route) => !route.seen?.experiment?.weights[service]);
  return isGone ? 0 : (split.experiment?.weights[service] ?? 0);
}

/** The groups rise together, so that they can be compared. */
function* holdRises(
  ctx: PlanContext,
  traffic: Traffic,
  wanted: ExperimentWeights,
): Moves<ExperimentWeights> {
  const { state, goal } = ctx;
  const { split, stage } = traffic;
  const current = (service: string): number => weightNow(ctx, traffic, service);
  const held = {
    ...wanted,
    weights: mapRecord(wanted.weights, (weight, service) => Math.min(weight, current(service))),
  };
  for (const { service: backend = '', hash: revision } of state.experiment?.groups ?? []) {
    if ((wanted.weights[backend] ?? 0) <= current(backend)) continue;
    // Until a route lists it, nothing is known of the target group that it will have.
    const isListed = split.experiment && (stage.name === 'written' || stage.name === 'verified');
    if (!isListed || state.paused) return held;
    const pods = podsOf(goal, revision);
    const demand = { backend, revision, pods, alreadyServing: false, returning: false };
    const capacity = yield* capacityOf(ctx, demand);
    if (capacity.pods >= pods) continue;
    yield wait(
      'traffic-shift',
      `moving traffic to ${nameOf(state, revision)}`,
      capacity.reason,
      capacity.until,
    );
    return held;
  }
  return wanted;
}

/**
 * What a group gives up goes to the lane. If all of the lane's pods have been replaced since the
 * experiment began, a group that still serves keeps its weight until one of them has settled.
 */
function* holdFalls(
  ctx: PlanContext,
  traffic: Traffic,
  wanted: ExperimentWeights | undefined,
): Moves<ExperimentWeights | undefined> {
  const { state, goal } = ctx;
  const [{ experiment }, written] = [state, traffic.split.experiment];
  if (!experiment || !written) return wanted;
  const revision = revisionOn(state, written.lane) ?? goal.stable;
  if (!isOnlyReadySince(ctx, revision, experiment.startedAt)) return wanted;
  const kept = whereServed(
    ctx,
    experiment.groups.filter(({ service = '' }) => service in written.weights),
    ({ service = '' }) => weightNow(ctx, traffic, service),
  );
  const next = (service: string): number => wanted?.weights[service] ?? 0;
  if (Object.entries(kept).every(([service, weight]) => weight <= next(service))) return wanted;
  for (const { backend } of membersOf(ctx, written.lane)) {
    const demand = { backend, revision, pods: 1, alreadyServing: true, returning: true };
    const { pods, reason, until } = yield* capacityOf(ctx, demand);
    if (pods > 0) continue;
    const activity = `moving the experiment's traffic back to ${nameOf(state, revision)}`;
    yield wait('traffic-shift', activity, reason, until);
    return { ...written, weights: kept };
  }
  return wanted;
}

// What an experiment adds to the goal of any canary: its pod groups, and their weights.

import type { ExperimentGroup, ExperimentWeights, Hash, Lane } from '../events/values';
import { type Experiment, isOver } from '../release/experiment';
import { experimentInForce, isOnly } from '../rollout/intent';
import { revisionOn, sizeOf, wiringOf } from '../rollout/state';
import { cannotCarry } from '../safety/fallback';
import { podsFor } from '../spec/replicas';
import { shareOf, totalOf, withinTotal } from '../spec/split';
import { hasServingPod, livePods, readyPods, type View } from '../world/view';
import type { PodGroup } from './goal';

export function experimentGroups(
  view: View,
  experiment: Experiment,
): readonly Omit<PodGroup, 'backends'>[] {
  return experiment.groups.map((group) => {
    const size = sizeOf(view.state, group.hash);
    // With no router they go at once, also without the database, which deletes no Service.
    const isKept =
      !isLetGo(view, experiment) || (!!view.state.intent.traffic && hasItsService(view, group));
    // A pod takes its readiness probe from the Services that select it when it is made.
    const mayStart = size > 0 || !group.service || hasItsService(view, group);
    const wanted = mayStart ? podsOfGroup(view, group) : 0;
    const pods = isOver(experiment) ? Number(isKept) * size : wanted;
    return { revision: group.hash, role: 'experiment', pods };
  });
}

/** Rule 1: a weight calls for as many pods here as it would in a lane. */
export function podsOfGroup({ state }: View, { replicas, weight = 0 }: ExperimentGroup): number {
  const wiring = wiringOf(state);
  const share = wiring.kind === 'routed' ? weight / wiring.maxWeight : 0;
  return state.replicas && Math.max(replicas, podsFor(state.replicas, share));
}

export function hasItsService({ seen }: View, { service = '', hash }: ExperimentGroup): boolean {
  return isOnly(seen.unnamed[service]?.selects, hash);
}

/** Rule 2: no route can list its Services any more, and its delay is over. */
export function isLetGo({ state, now }: View, experiment: Experiment): boolean {
  return (
    isOver(experiment) && !experimentInForce(state.intent.traffic) && now >= keptUntil(experiment)
  );
}

/** Pods that have failed, or that no router keeps requests from, are not kept. */
export function keptUntil({ ended, scaleDownDelayMs }: Experiment): number {
  return ended?.verdict === 'Successful' ? ended.at + scaleDownDelayMs : 0;
}

/**
 * A Service is listed on the routes before it has a weight, and until that has drained: an ALB makes a
 * target group for each entry, and deletes it with the entry, whatever is still on its way there.
 */
export function experimentWeights(
  view: View,
  experiment: Experiment,
  stable: Hash,
): ExperimentWeights | undefined {
  const groups = experiment.groups.filter(({ weight }) => weight !== undefined);
  const weights = isOver(experiment)
    ? weightsWhileEnding(view, groups, experiment.lane, stable)
    : weightsWhileRunning(view, groups);
  return weights && { lane: experiment.lane, weights };
}

function weightsWhileRunning(
  view: View,
  groups: readonly ExperimentGroup[],
): ExperimentWeights['weights'] | undefined {
  const mayBeListed =
    experimentInForce(view.state.intent.traffic) ??
    groups.every((group) => hasItsService(view, group));
  if (groups.length === 0 || !mayBeListed) return undefined;
  return whereServed(view, groups, ({ weight = 0 }) => weight);
}

function weightsWhileEnding(
  view: View,
  groups: readonly ExperimentGroup[],
  lane: Lane,
  stable: Hash,
): ExperimentWeights['weights'] | undefined {
  const { traffic } = view.state.intent;
  if (totalOf(experimentInForce(traffic)) === 0) return undefined;
  // What has to stay is better left on the stable version than on the one that was withdrawn.
  const isCandidate = ({ source }: ExperimentGroup): number => Number(source !== stable);
  const present = whereServed(
    view,
    groups.toSorted((a, b) => isCandidate(a) - isCandidate(b)),
    ({ service = '' }) => traffic?.split.experiment?.weights[service] ?? 0,
  );
  // After a rollback, or with a new fallback, the lane's pods are not the stable revision's.
  return withinTotal(present, weightToKeep(view, lane, revisionOn(view.state, lane) ?? stable));
}

/** By Service. One that leads to no pod has no weight. */
export function whereServed(
  view: View,
  groups: readonly ExperimentGroup[],
  weightOf: (group: ExperimentGroup) => number,
): ExperimentWeights['weights'] {
  const serves = (group: ExperimentGroup): boolean =>
    hasItsService(view, group) && hasServingPod(view, group.hash);
  return Object.fromEntries(
    groups.map((group) => [group.service ?? '', serves(group) ? weightOf(group) : 0]),
  );
}

/** Rule 7: requests go back to the lane only as far as its revision can serve them. */
function weightToKeep(view: View, lane: Lane, revision: Hash): number {
  const { state } = view;
  // A pod that waits for its readiness gate answers, but is no target of the load balancer yet.
  if (livePods(view, revision).every((pod) => pod.readySince === undefined)) return Infinity;
  const weights = state.intent.traffic?.split.weights;
  if (!weights || !cannotCarry(view, revision, shareOf(weights, lane))) return 0;
  const carried = ((weights.a + weights.b) * readyPods(view, revision).length) / state.replicas;
  return Math.max(0, weights[lane] - Math.floor(carried));
}

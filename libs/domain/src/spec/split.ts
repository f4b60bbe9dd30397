import { mapRecord } from '../support/records';
import { type ExperimentWeights, type Lane, type Split, type Weights } from '../events/values';
import { same } from '../support/fingerprint';
export const LANES: readonly Lane[] = ['a', 'b'];

/** A split that has not been written yet, and so has no mark. */
export type Target = Omit<Split, 'mark'>;

export function otherLane(lane: Lane): Lane {
  return lane === 'a' ? 'b' : 'a';
}

export function weightsFor(lane: Lane, weight: number, total: number): Weights {
  return lane === 'a' ? { a: weight, b: total - weight } : { a: total - weight, b: weight };
}

/** From 0 to 1. */
export function shareOf(weights: Weights, lane: Lane): number {
  return weights[lane] === 0 ? 0 : weights[lane] / (weights.a + weights.b);
}

export function percentOf(weights: Weights, lane: Lane): number {
  return Math.round(shareOf(weights, lane) * 1000) / 10;
}

export function sameSplit(left: Target, right: Target): boolean {
  const sameShares = LANES.every(
    (lane) => shareOf(left.weights, lane) === shareOf(right.weights, lane),
  );
  const parts = ['headers', 'mirrors', 'experiment'] as const;
  return sameShares && parts.every((part) => same(left[part], right[part]));
}

/** A header rule names both lanes, which tells it from the rules of other routes. */
export function headerWeights(lane: Lane): Weights {
  return weightsFor(lane, 100, 100);
}

/** Copies count: a lane keeps its pods and its selector until a mirror route has drained too. */
export function reaches(split: Target, lane: Lane): boolean {
  return split.weights[lane] > 0 || split.headers?.lane === lane || split.mirrors?.lane === lane;
}

export function totalOf(experiment: ExperimentWeights | undefined): number {
  return Object.values(experiment?.weights ?? {}).reduce((sum, weight) => sum + weight, 0);
}

/**
 * What is left for the lanes on a route. Everywhere else the experiment's weights count as its lane's,
 * so that lane keeps the pods to take them back at any moment.
 */
export function laneWeights({ weights, experiment }: Target): Weights {
  if (!experiment) return weights;
  return { ...weights, [experiment.lane]: weights[experiment.lane] - totalOf(experiment) };
}

/**
 * An experiment has no more than its lane has to give. It keeps what fits, first come first served:
 * whatever it gave up beyond that would go to the lane's own pods, which may be dead.
 */
export function withExperiment(base: Target, experiment: ExperimentWeights | undefined): Target {
  const { experiment: _replaced, ...rest } = base;
  if (!experiment) return rest;
  const weights = withinTotal(experiment.weights, base.weights[experiment.lane]);
  return { ...rest, experiment: { ...experiment, weights } };
}

/** The weights, of which the last are cut so that all add up to `total` at most. */
export function withinTotal(
  weights: ExperimentWeights['weights'],
  total: number,
): ExperimentWeights['weights'] {
  let left = total;
  return mapRecord(weights, (weight) => {
    const kept = Math.min(weight, left);
    left -= kept;
    return kept;
  });
}

/** One weight of a split, in percent of all its requests. */
export function percentOn({ weights }: Target, weight: number): number {
  return weight && Math.round((1000 * weight) / (weights.a + weights.b)) / 10;
}

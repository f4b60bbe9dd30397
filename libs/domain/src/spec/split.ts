import type { Lane, Split, Weights } from '../events/values';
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
  return sameShares && same(left.headers, right.headers);
}

/** A header rule names both lanes, which tells it from the rules of other routes. */
export function headerWeights(lane: Lane): Weights {
  return weightsFor(lane, 100, 100);
}

export function reaches(split: Target, lane: Lane): boolean {
  return split.weights[lane] > 0 || split.headers?.lane === lane;
}

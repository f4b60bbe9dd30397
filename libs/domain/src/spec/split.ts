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

const MAX_MULTIPLE = 9;
const MARKS = 108;

/**
 * The weights to write to an ALB, whose weights are relative and at most 999. After 0, 25, 0 a rule
 * that reads 0:100 may be the old one, with 25 still to come, so the second 0 is written as 0:101,
 * and a second 25:75 as 50:150. Once the multiples run out, the larger side grows by ones.
 */
export function markedWeights({ weights: { a, b }, mark }: Split): Weights {
  if (a === 0 || b === 0) return { a: a && a + mark, b: b && b + mark };
  const multiple = Math.min(mark + 1, MAX_MULTIPLE);
  const extra = mark + 1 - multiple;
  return { a: a * multiple + (a >= b ? extra : 0), b: b * multiple + (a >= b ? 0 : extra) };
}

/** For when it is not known what is on display: one of the highest marks that keep the shares exact. */
export function unusedMark(epoch: number): number {
  return MAX_MULTIPLE - 1 - (epoch % 4);
}

/** The lowest mark under which `weights` look like none of the splits that may be on display. */
export function freshMark(weights: Weights, onDisplay: readonly Split[], lowest = 0): number {
  const taken = onDisplay.map(markedWeights);
  for (let mark = lowest; mark < MARKS; mark++) {
    const { a, b } = markedWeights({ weights, mark });
    if (!taken.some((other) => other.a === a && other.b === b)) return mark;
  }
  return onDisplay.length % MARKS;
}

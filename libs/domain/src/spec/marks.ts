// A mark tells one write to an ALB from an earlier one with the same shares.
import { type Backend, type Split, type Weights } from '../events/values';
import { mapRecord } from '../support/records';
import { laneWeights, type Target, totalOf } from './split';

/** A weight is at most 100, so nine times it is within an ALB's limit of 999. */
const MAX_MULTIPLE = 9;

/** The nine multiples, and then the 99 ones that still fit. */
const MARKS = 108;

/**
 * The weights to write to an ALB, whose weights are relative and at most 999. After 0, 25, 0 a rule
 * that reads 0:100 may be the old one, with 25 still to come, so the second 0 is written as 0:101,
 * and a second 25:75 as 50:150. Once the multiples run out, the larger side grows by ones.
 */
export function markedWeights(split: Split): Weights {
  const [{ a, b }, { mark }] = [laneWeights(split), split];
  if ((a === 0 || b === 0) && totalOf(split.experiment) === 0)
    return { a: a && a + mark, b: b && b + mark };
  const multiple = multipleFor(split);
  const extra = a + b && mark + 1 - multiple;
  return { a: a * multiple + (a >= b ? extra : 0), b: b * multiple + (a >= b ? 0 : extra) };
}

/** What a route is to say of the lanes, and of an experiment's Services. */
export function routeWeights(split: Split, isMarked: boolean): RouteWeights {
  const multiple = isMarked ? multipleFor(split) : 1;
  const lanes = isMarked ? markedWeights(split) : laneWeights(split);
  const experiment = mapRecord(split.experiment?.weights ?? {}, (weight) => weight * multiple);
  return { lanes, experiment, total: lanes.a + lanes.b + totalOf(split.experiment) * multiple };
}

export interface RouteWeights {
  readonly lanes: Weights;
  readonly experiment: Readonly<Record<Backend, number>>;
  readonly total: number;
}

function multipleFor({ mark }: Split): number {
  return Math.min(mark + 1, MAX_MULTIPLE);
}

/**
 * For when it is not known what is on display: one of the highest marks that keep the shares exact.
 * The epoch picks among four, so that two adoptions in a row are unlikely to share one.
 */
export function unusedMark(epoch: number): number {
  return MAX_MULTIPLE - 1 - (epoch % 4);
}

/** The lowest mark under which `target` looks like none of the splits that may be on display. */
export function freshMark(target: Target, onDisplay: readonly Split[], lowest = 0): number {
  const taken = onDisplay.map(markedWeights);
  for (let mark = lowest; mark < MARKS; mark++) {
    const { a, b } = markedWeights({ ...target, mark });
    if (!taken.some((other) => other.a === a && other.b === b)) return mark;
  }
  return onDisplay.length % MARKS;
}

/** The mark under which a route says `shown` of `target`, if there is one. */
export function markShowing(target: Target, shown: Weights): number | undefined {
  for (let mark = 0; mark < MARKS; mark++) {
    const { a, b } = markedWeights({ ...target, mark });
    if (a === shown.a && b === shown.b) return mark;
  }
  return undefined;
}

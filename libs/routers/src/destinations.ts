// What a VirtualService and an HTTPRoute have in common: rules with weighted lists of destinations.
import { LANES, type Lane, type Split, type Weights } from '@sluice/domain';
import type { Proportion } from './other-backends';

export interface Weighted {
  readonly weight?: number | undefined;
}

export class Destinations<Entry extends Weighted> {
  constructor(
    private readonly laneOf: (entry: Entry) => Lane | undefined,
    /** What an entry weighs if it does not say. */
    private readonly unstated: number,
  ) {}

  to(lane: Lane, entries: readonly Entry[] = []): Entry | undefined {
    return entries.find((entry) => this.laneOf(entry) === lane);
  }

  split(entries: readonly Entry[] = []): boolean {
    return LANES.every((lane) => this.to(lane, entries));
  }

  /** Lists that disagree read as each lane's largest weight, so that no lane looks drained. */
  seen(weighted: readonly (readonly Entry[])[], byHeader: readonly Entry[]): Split | undefined {
    if (weighted.every((entries) => this.total(entries) === 0)) return undefined;
    const largest = (lane: Lane): number =>
      Math.max(...weighted.map((entries) => this.total(this.on(lane, entries))));
    const lane = LANES.findLast((each) => this.total(this.on(each, byHeader)) > 0);
    return {
      weights: { a: largest('a'), b: largest('b') },
      headers: lane && { lane, routes: [] },
      mark: 0,
    };
  }

  proportionIn(entries: readonly Entry[] = []): Proportion {
    const others = this.on(undefined, entries);
    return {
      lanes: this.total(entries) - this.total(others),
      others: others.map((entry) => this.total([entry])),
    };
  }

  /** `others` has the weights of the destinations that are no lane, in order. It defaults to 0s. */
  reweighted(entries: readonly Entry[], weights: Weights, others: readonly number[] = []): Entry[] {
    if (weights.a + weights.b === 0 && !others.some(Boolean)) return [...entries];
    const rest = [...others];
    return entries.map((entry) => {
      const lane = this.laneOf(entry);
      const own = lane && entry === this.to(lane, entries) ? weights[lane] : 0;
      const weight = lane ? own : (rest.shift() ?? 0);
      return weight === this.total([entry]) ? entry : { ...entry, weight };
    });
  }

  private on(lane: Lane | undefined, entries: readonly Entry[]): Entry[] {
    return entries.filter((entry) => this.laneOf(entry) === lane);
  }

  private total(entries: readonly Entry[]): number {
    return entries.reduce((sum, { weight }) => sum + (weight ?? this.unstated), 0);
  }
}

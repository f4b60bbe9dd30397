// What a VirtualService and an HTTPRoute have in common: rules with weighted lists of destinations.
import { LANES, type Lane, type Split, type Weights } from '@sluice/domain';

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

  /** Other destinations are turned down but kept. With weights of 0 and 0, they keep their share. */
  reweighted(entries: readonly Entry[], weights: Weights): Entry[] {
    const yields = weights.a + weights.b === 0;
    if (yields && this.total(this.on(undefined, entries)) === 0) return [...entries];
    return entries.map((entry) => {
      const lane = this.laneOf(entry);
      if (!lane && yields) return entry;
      const weight = lane && entry === this.to(lane, entries) ? weights[lane] : 0;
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

import {
  type Awaited,
  awaitedBy,
  type Lags,
  type Observation,
  type Probe,
  same,
  withLook,
} from '@sluice/domain';

/** Follows the changes that one pass asks AWS about, to learn how long they take. */
export class LagLearner {
  private open: readonly Awaited[] = [];

  constructor(private learned: Lags | undefined) {}

  get lags(): Lags | undefined {
    return this.learned;
  }

  /** To be called with the probes of each plan. A change that is asked about again was not there. */
  notePlan(probes: readonly Probe[], now: number): void {
    for (const awaited of this.open) {
      const isThere = !probes.some((probe) => same(awaitedBy(probe), awaited));
      this.learned = withLook(this.learned, { ...awaited, at: now, isThere });
    }
    this.open = [];
  }

  /** An error, or a wait for the budget, teaches nothing. */
  noteReadings(probes: readonly Probe[], { rules, targets }: Observation): void {
    const answered = probes.filter(
      (probe) => (probe.kind === 'targets' ? targets[probe.backend] : rules)?.known,
    );
    const byChange = new Map(
      answered.flatMap((probe) => awaitedBy(probe) ?? []).map((each) => [each.change, each]),
    );
    this.open = [...byChange.values()];
  }
}

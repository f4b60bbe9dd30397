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
  private open: readonly (Awaited & { readonly isKnown: boolean })[] = [];

  constructor(private learned: Lags | undefined) {}

  get lags(): Lags | undefined {
    return this.learned;
  }

  /** To be called with the probes of each plan. A change that is asked about again was not there. */
  notePlan(probes: readonly Probe[], now: number): void {
    for (const { isKnown, ...awaited } of this.open) {
      const isThere = !probes.some((probe) => same(awaitedBy(probe), awaited));
      const found = !isKnown ? 'unknown' : isThere ? 'there' : 'missing';
      this.learned = withLook(this.learned, { ...awaited, at: now, found });
    }
    this.open = [];
  }

  noteReadings(
    probes: readonly Probe[],
    { rules, targets }: Pick<Observation, 'rules' | 'targets'>,
  ): void {
    const asked = probes.flatMap((probe) => {
      const awaited = awaitedBy(probe);
      const reading = probe.kind === 'targets' ? targets[probe.backend] : rules;
      // One that waits for its turn has not looked yet.
      if (!awaited || !reading || (!reading.known && reading.retryInMs !== undefined)) return [];
      return { ...awaited, isKnown: reading.known };
    });
    const byChange = new Map(asked.map((each) => [each.change, each]));
    this.open = [...byChange.values()];
  }
}

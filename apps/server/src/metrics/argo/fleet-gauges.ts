import { inBatches } from '@sluice/application';
import type { Masks } from '@sluice/audit';
import { isRolloutStream, parseRolloutId, type Report } from '@sluice/domain';
import type { ReconcileSchedule, Stamp } from '@sluice/event-store';
import type { RolloutRepository } from '@sluice/saga';
import { heading } from './exposition';
import { GAUGES, gaugesOf, gaugesOfUnreadable, type Gauge, type Lines } from './rollout-gauges';

/** The gauges of all rollouts. Only those that have had an event or a pass are read again. */
export class FleetGauges {
  private readonly known = new Map<string, { stamp: string; lines: Lines }>();

  constructor(
    private readonly schedule: Pick<ReconcileSchedule, 'stamps' | 'reports'>,
    private readonly repository: Pick<RolloutRepository, 'loadMany'>,
    private readonly masks: Masks,
  ) {}

  async text(): Promise<string> {
    const stamps = [...(await this.schedule.stamps())].filter(([name]) => isRolloutStream(name));
    const changed = stamps.filter(([stream, { text }]) => this.known.get(stream)?.stamp !== text);
    for (const batch of inBatches(changed)) await this.read(batch);
    const fleet = stamps.flatMap(([stream]) => this.known.get(stream)?.lines ?? []);
    const families = Object.entries(GAUGES).map(
      ([gauge, help]) =>
        heading(gauge, 'gauge', help) + fleet.map((lines) => lines[gauge as Gauge]).join(''),
    );
    return families.join('');
  }

  private async read(batch: readonly (readonly [stream: string, stamp: Stamp])[]): Promise<void> {
    const streams = batch.map(([stream]) => stream);
    // The reports first: one must never be newer than the state that it is read against.
    const reports = (await this.schedule.reports(streams)) as (Report | null | undefined)[];
    const loads = await this.repository.loadMany(streams.map(parseRolloutId));
    // A metric's name may quote an argument, and a scraper has shown no role.
    const mask = this.masks.for(() => false);
    for (const [index, [stream, stamp]] of batch.entries()) {
      const loaded = loads[index];
      let lines: Lines = {};
      if (loaded instanceof Error) lines = gaugesOfUnreadable(parseRolloutId(stream));
      else if (loaded?.state && loaded.state.standing !== 'removed') {
        const { state } = await mask.standing(loaded.state, undefined);
        lines = gaugesOf(state, reports[index] ?? undefined, loaded.now);
      }
      this.known.set(stream, { stamp: stamp.text, lines });
    }
  }
}

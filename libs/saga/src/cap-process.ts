import {
  EMPTY_LINE,
  formatRolloutId,
  GATE_POLL_MS,
  planLine,
  type Report,
  type RolloutId,
} from '@sluice/domain';
import { type FinishedPass, type ReconcileSchedule, unlessOutrun } from '@sluice/event-store';
import { CAPS } from './caps';
import { SAGA } from './origins';
import type { Wake } from './ports';
import type { Process } from './process';
import type { RolloutRepository } from './rollout-repository';

interface CapProcessOptions {
  readonly repository: RolloutRepository;
  readonly schedule: Pick<ReconcileSchedule, 'reports'>;
  readonly wake: Wake;
}

/** Gives out the places under the caps, and takes them back. */
export class CapProcess implements Process {
  constructor(private readonly options: CapProcessOptions) {}

  async pass(stream: string): Promise<FinishedPass | undefined> {
    if (stream !== CAPS) return undefined;
    const { repository, wake } = this.options;
    const { caps, configured } = repository.gates;
    const loaded = await caps.load();
    const line = loaded.state ?? EMPTY_LINE;
    await this.returnUnused(
      line.entries.flatMap(({ rollout, isGranted }) => (isGranted ? rollout : [])),
    );
    const states = await repository.statesOf(line.entries.map(({ rollout }) => rollout));
    const events = planLine(line, states, configured);
    if (events.length > 0 && (await caps.append(loaded, events))) {
      for (const { type, rollout } of events)
        if (type === 'CapGranted') wake(formatRolloutId(rollout));
    }
    const dueInMs = line.entries.length > 0 ? GATE_POLL_MS : Infinity;
    return { version: loaded.version, report: null, dueInMs };
  }

  /**
   * One whose cluster is away cannot start, nor give its place back. That is recorded in its own
   * stream, so that it cannot start on the place after all. It gets in line again when it can.
   */
  private async returnUnused(holders: readonly RolloutId[]): Promise<void> {
    const { repository, schedule } = this.options;
    const reports = holders.length > 0 ? await schedule.reports(holders.map(formatRolloutId)) : [];
    for (const [index, id] of holders.entries()) {
      const { wait, isStale } = (reports[index] ?? {}) as Partial<Report>;
      if (!isStale || !wait) continue;
      const [loaded] = await repository.loadMany([id]);
      if (!loaded || loaded instanceof Error || loaded.now - wait.since < GATE_POLL_MS) continue;
      if (loaded.state?.ticket === undefined || loaded.state.release) continue;
      await unlessOutrun(repository.append(id, loaded, [{ type: 'SlotReturned' }], SAGA));
    }
  }
}

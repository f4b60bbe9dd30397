import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Fleet, FleetFilter } from '@sluice/client';
import {
  coversCluster,
  isRolloutStream,
  parseRolloutId,
  type Phase,
  type Report,
  type RolloutId,
  type Summary,
  summaryOf,
} from '@sluice/domain';
import { ReconcileSchedule, type Stamp } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { Access } from '../access/access';
import { inBatches } from '../batches';
import { CallerQuery, type Paged } from '../messages';
import { StatusService } from './status.service';

/** Those that the caller may see, with what needs attention first. */
export class GetFleet extends CallerQuery<FleetFilter & Paged, Fleet> {}

interface Row extends Omit<Summary, 'images'> {
  readonly id: RolloutId;
  /** What a search looks through. */
  readonly text: string;
}

const BY_URGENCY: readonly Phase[] = ['Degraded', 'Paused', 'Progressing', 'Healthy'];
const UNREADABLE: Summary = { phase: 'Degraded', isGated: false, images: [] };
const REPORTS_AT_ONCE = 2000;

@QueryHandler(GetFleet)
export class GetFleetHandler implements IQueryHandler<GetFleet> {
  /** A removed rollout has no row. */
  private known = new Map<string, { stamp: string; row: Row | undefined }>();
  private refreshing: Promise<readonly Row[]> | undefined;

  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(ReconcileSchedule) private readonly schedule: ReconcileSchedule,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(StatusService) private readonly statuses: StatusService,
  ) {}

  async execute({ input, caller }: GetFleet): Promise<Fleet> {
    const { search = '', phase, cursor = 0, limit } = input;
    const offset = Number(cursor);
    const words = search.toLowerCase().split(/\s+/);
    this.access.requireView(caller, input);
    this.refreshing ??= this.refresh().finally(() => (this.refreshing = undefined));
    const found = (await this.refreshing).filter(
      ({ id, text, isGated }) =>
        isGated === (input.gated ?? isGated) &&
        coversCluster(input.cluster, id.cluster) &&
        this.access.allows(caller, 'view', id) &&
        words.every((word) => text.includes(word)),
    );
    const [degraded = 0, paused = 0, progressing = 0, healthy = 0] = BY_URGENCY.map(
      (each) => found.filter((row) => row.phase === each).length,
    );
    const chosen = found.filter((row) => row.phase === (phase ?? row.phase));
    const ids = chosen.slice(offset, offset + limit).map(({ id }) => id);
    const read = await this.statuses.readerFor(caller);
    return {
      counts: { degraded, paused, progressing, healthy },
      items: await read(ids),
      nextCursor: offset + limit < chosen.length ? String(offset + limit) : undefined,
    };
  }

  /** Reads again only those that have had an event or a pass. */
  private async refresh(): Promise<readonly Row[]> {
    const stamps = [...(await this.schedule.stamps())].filter(([s]) => isRolloutStream(s));
    const changed = stamps.filter(([stream, { text }]) => this.known.get(stream)?.stamp !== text);
    for (const batch of inBatches(changed, REPORTS_AT_ONCE)) {
      const summaries = await this.summariesOf(batch);
      for (const [stream, { text: stamp }] of batch) {
        const summary = summaries.get(stream);
        this.known.set(stream, { stamp, row: summary && rowOf(stream, summary) });
      }
    }
    const urgency = ({ phase }: Row): number => BY_URGENCY.indexOf(phase);
    const age = ({ since = Number.MAX_SAFE_INTEGER }: Row): number => since;
    return stamps
      .flatMap(([stream]) => this.known.get(stream)?.row ?? [])
      .sort((a, b) => urgency(a) - urgency(b) || age(a) - age(b));
  }

  /** A stream is folded only if it has grown since its last pass. */
  private async summariesOf(
    stamps: readonly (readonly [stream: string, stamp: Stamp])[],
  ): Promise<ReadonlyMap<string, Summary>> {
    const reports = (await this.schedule.reports(stamps.map(([stream]) => stream))) as (
      Report | null | undefined
    )[];
    const summaries = new Map<string, Summary>();
    const behind: { stream: string; report: Report | undefined }[] = [];
    for (const [index, [stream, { version }]] of stamps.entries()) {
      const report = reports[index] ?? undefined;
      if (report?.summary && report.version === version) summaries.set(stream, report.summary);
      else behind.push({ stream, report });
    }
    for (const batch of inBatches(behind)) {
      const loads = await this.repository.loadMany(
        batch.map(({ stream }) => parseRolloutId(stream)),
      );
      for (const [index, { stream, report }] of batch.entries()) {
        const loaded = loads[index];
        if (loaded instanceof Error) summaries.set(stream, UNREADABLE);
        else if (loaded?.state && loaded.state.standing !== 'removed')
          summaries.set(stream, summaryOf(loaded.state, report));
      }
    }
    return summaries;
  }
}

function rowOf(stream: string, { images, ...rest }: Summary): Row {
  return { ...rest, id: parseRolloutId(stream), text: [stream, ...images].join(' ').toLowerCase() };
}

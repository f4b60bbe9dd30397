import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Fleet, FleetFilter } from '@sluice/client';
import {
  coversCluster,
  formatRolloutId,
  isRolloutStream,
  parseRolloutId,
  type Phase,
  type RolloutId,
} from '@sluice/domain';
import { ReconcileSchedule } from '@sluice/event-store';
import { Access } from '../access/access';
import { inBatches } from '../batches';
import { CallerQuery, type Paged } from '../messages';
import { imagesInPlay, StatusService } from './status.service';

/** Those that the caller may see, with what needs attention first. */
export class GetFleet extends CallerQuery<FleetFilter & Paged, Fleet> {}

/** As much of a status as searching and sorting need. */
interface Summary {
  readonly id: RolloutId;
  readonly text: string;
  readonly phase: Phase;
  readonly since: number;
  readonly isGated: boolean;
}

const BY_URGENCY: readonly Phase[] = ['Degraded', 'Paused', 'Progressing', 'Healthy'];

@QueryHandler(GetFleet)
export class GetFleetHandler implements IQueryHandler<GetFleet> {
  /** A removed rollout has no summary. */
  private known = new Map<string, { stamp: string; summary: Summary | undefined }>();
  private refreshing: Promise<readonly Summary[]> | undefined;

  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(ReconcileSchedule) private readonly schedule: ReconcileSchedule,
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
      (each) => found.filter((summary) => summary.phase === each).length,
    );
    const chosen = found.filter((summary) => summary.phase === (phase ?? summary.phase));
    const ids = chosen.slice(offset, offset + limit).map(({ id }) => id);
    const read = await this.statuses.readerFor(caller);
    return {
      counts: { degraded, paused, progressing, healthy },
      items: await read(ids),
      nextCursor: offset + limit < chosen.length ? String(offset + limit) : undefined,
    };
  }

  /** Reads again only those that have had an event or a pass. */
  private async refresh(): Promise<readonly Summary[]> {
    const stamps = [...(await this.schedule.stamps())].filter(([s]) => isRolloutStream(s));
    const changed = stamps.filter(([stream, stamp]) => this.known.get(stream)?.stamp !== stamp);
    for (const batch of inBatches(changed)) {
      const ids = batch.map(([stream]) => parseRolloutId(stream));
      // Every caller searches the same summaries, so they may hold only what all may see.
      const statuses = await this.statuses.readForAnyone(ids);
      const byStream = new Map(statuses.map((each) => [formatRolloutId(each), each]));
      for (const [stream, stamp] of batch) {
        const status = byStream.get(stream);
        const summary = status && {
          id: parseRolloutId(stream),
          text: [stream, ...imagesInPlay(status)].join(' ').toLowerCase(),
          phase: status.phase,
          isGated: status.gates.length > 0,
          since: (status.phase !== 'Healthy' && status.wait?.since) || Number.MAX_SAFE_INTEGER,
        };
        this.known.set(stream, { stamp, summary });
      }
    }
    const urgency = ({ phase }: Summary): number => BY_URGENCY.indexOf(phase);
    return stamps
      .flatMap(([stream]) => this.known.get(stream)?.summary ?? [])
      .sort((a, b) => urgency(a) - urgency(b) || a.since - b.since);
  }
}

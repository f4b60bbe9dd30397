import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { diff, replay, timelinesOf } from '@sluice/audit';
import type { Diff, Moment, Page, Timeline } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import { CallerQuery, type Paged } from '../messages';
import { HistoryService } from './history.service';

// A moment is a version or a time. One that is absent is the last.

export class Replay extends CallerQuery<RolloutId & { at?: string }, Moment> {}

export class GetDiff extends CallerQuery<RolloutId & { from: string; to?: string }, Diff> {}

/** Newest first. The cursor counts the releases that are older than those seen. */
export class ListReleases extends CallerQuery<RolloutId & Paged, Page<Timeline>> {}

@QueryHandler(Replay)
export class ReplayHandler implements IQueryHandler<Replay> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ input: { at, ...id }, caller }: Replay): Promise<Moment> {
    return replay(await this.history.eventsOf(id, caller), at);
  }
}

@QueryHandler(GetDiff)
export class GetDiffHandler implements IQueryHandler<GetDiff> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ input: { from, to, ...id }, caller }: GetDiff): Promise<Diff> {
    return diff(await this.history.eventsOf(id, caller), from, to);
  }
}

@QueryHandler(ListReleases)
export class ListReleasesHandler implements IQueryHandler<ListReleases> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({
    input: { cursor, limit, ...id },
    caller,
  }: ListReleases): Promise<Page<Timeline>> {
    const all = timelinesOf(await this.history.eventsOf(id, caller));
    const end = Math.min(all.length, Number(cursor ?? Infinity));
    const start = Math.max(0, end - limit);
    return {
      items: all.slice(start, end).reverse(),
      nextCursor: start ? String(start) : undefined,
    };
  }
}

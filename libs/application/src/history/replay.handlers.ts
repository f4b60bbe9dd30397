import { Inject } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { diff, replay, timelinesOf } from '@sluice/audit';
import type { Diff, Moment, Page, Timeline } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import type { Caller } from '../caller';
import { HistoryService } from './history.service';

// A moment is a version or a time. One that is absent is the last.

export class Replay extends Query<Moment> {
  constructor(
    readonly id: RolloutId,
    readonly at: string | undefined,
    readonly caller: Caller,
  ) {
    super();
  }
}

export class GetDiff extends Query<Diff> {
  constructor(
    readonly id: RolloutId,
    readonly span: { readonly from: string; readonly to?: string | undefined },
    readonly caller: Caller,
  ) {
    super();
  }
}

/** Newest first. The cursor counts the releases that are older than those seen. */
export class ListReleases extends Query<Page<Timeline>> {
  constructor(
    readonly id: RolloutId,
    readonly paging: { readonly limit: number; readonly cursor?: string | undefined },
    readonly caller: Caller,
  ) {
    super();
  }
}

@QueryHandler(Replay)
export class ReplayHandler implements IQueryHandler<Replay> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ id, at, caller }: Replay): Promise<Moment> {
    return replay(await this.history.eventsOf(id, caller), at);
  }
}

@QueryHandler(GetDiff)
export class GetDiffHandler implements IQueryHandler<GetDiff> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ id, span, caller }: GetDiff): Promise<Diff> {
    return diff(await this.history.eventsOf(id, caller), span.from, span.to);
  }
}

@QueryHandler(ListReleases)
export class ListReleasesHandler implements IQueryHandler<ListReleases> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ id, paging, caller }: ListReleases): Promise<Page<Timeline>> {
    const all = timelinesOf(await this.history.eventsOf(id, caller));
    const end = Math.min(all.length, Number(paging.cursor ?? Infinity));
    const start = Math.max(0, end - paging.limit);
    return {
      items: all.slice(start, end).reverse(),
      nextCursor: start ? String(start) : undefined,
    };
  }
}

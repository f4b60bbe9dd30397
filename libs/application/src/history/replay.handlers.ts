import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { diff, outlineOf, releasesIn, replay, versionAt } from '@sluice/audit';
import type { Diff, Moment, Outline, TimelinePage } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import { CallerQuery, type Paged } from '../messages';
import { HistoryService } from './history.service';

// A moment is a version or a time. One that is absent is the last.

export class Replay extends CallerQuery<RolloutId & { at?: string }, Moment> {}

export class GetDiff extends CallerQuery<RolloutId & { from: string; to?: string }, Diff> {}

/** Newest first. The cursor counts the releases that are older than those seen. */
export class ListReleases extends CallerQuery<RolloutId & Paged & { at?: string }, TimelinePage> {}

export class GetOutline extends CallerQuery<RolloutId, Outline> {}

@QueryHandler(Replay)
export class ReplayHandler implements IQueryHandler<Replay> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ input: { at, ...id }, caller }: Replay): Promise<Moment> {
    return replay(await this.history.of(id, caller), at);
  }
}

@QueryHandler(GetDiff)
export class GetDiffHandler implements IQueryHandler<GetDiff> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ input: { from, to, ...id }, caller }: GetDiff): Promise<Diff> {
    return diff(await this.history.of(id, caller), from, to);
  }
}

@QueryHandler(ListReleases)
export class ListReleasesHandler implements IQueryHandler<ListReleases> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({
    input: { at, cursor, limit, ...id },
    caller,
  }: ListReleases): Promise<TimelinePage> {
    const history = await this.history.of(id, caller);
    const version = versionAt(history, at);
    const all = releasesIn(history).filter((release) => release.version <= version);
    const end = Math.min(all.length, Number(cursor ?? Infinity));
    const start = Math.max(0, end - limit);
    return {
      items: all
        .slice(start, end)
        .map(({ timeline }) => timeline())
        .reverse(),
      nextCursor: start ? String(start) : undefined,
      archivedThrough: history.base?.version,
    };
  }
}

@QueryHandler(GetOutline)
export class GetOutlineHandler implements IQueryHandler<GetOutline> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ input: id, caller }: GetOutline): Promise<Outline> {
    return outlineOf(await this.history.of(id, caller));
  }
}

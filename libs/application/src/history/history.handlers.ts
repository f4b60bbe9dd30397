import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { describeStored, historyEntryOf } from '@sluice/audit';
import type { HistoryEntry, Page } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import { CallerQuery, type Paged } from '../messages';
import { HistoryService } from './history.service';

const SEARCHED_AT_ONCE = 5000;

export class GetHistory extends CallerQuery<
  RolloutId & Paged & { type?: string },
  Page<HistoryEntry>
> {}

@QueryHandler(GetHistory)
export class GetHistoryHandler implements IQueryHandler<GetHistory> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({
    input: { cursor = '0', limit, type, ...id },
    caller,
  }: GetHistory): Promise<Page<HistoryEntry>> {
    const items: HistoryEntry[] = [];
    // One more than the page shows whether another follows. With a type, most events are passed over.
    const size = type ? Math.max(SEARCHED_AT_ONCE, limit + 1) : limit + 1;
    for (let from = cursor === '0' ? undefined : Number(cursor) + 1; ;) {
      const changes = [...(await this.history.changesFrom(id, caller, from, size))];
      for (const { stored, before } of changes) {
        if (type && stored.type !== type) continue;
        if (items.length === limit) return { items, nextCursor: String(stored.version - 1) };
        items.push(historyEntryOf(describeStored(stored, before)));
      }
      const last = changes[size - 1];
      if (!last) return { items };
      from = last.stored.version + 1;
    }
  }
}

import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { describeStored, historyEntryOf } from '@sluice/audit';
import type { HistoryEntry, Outcome, Page } from '@sluice/client';
import {
  decodeEvent,
  describeEvent,
  outcomeOf,
  type Rollout,
  type RolloutId,
} from '@sluice/domain';
import { foldOne } from '@sluice/saga';
import { NotFound } from '../errors';
import { CallerQuery, type Paged } from '../messages';
import { HistoryService } from './history.service';

export class GetHistory extends CallerQuery<
  RolloutId & Paged & { type?: string },
  Page<HistoryEntry>
> {}

/** What has become of the revision that was asked for at `version`, such as by a command's reply. */
export class GetOutcome extends CallerQuery<RolloutId & { version: number }, Outcome> {}

@QueryHandler(GetHistory)
export class GetHistoryHandler implements IQueryHandler<GetHistory> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({
    input: { cursor = '0', limit, type, ...id },
    caller,
  }: GetHistory): Promise<Page<HistoryEntry>> {
    const items: HistoryEntry[] = [];
    let state: Rollout | undefined;
    for (const stored of await this.history.eventsOf(id, caller)) {
      const isWanted = stored.version > Number(cursor) && (!type || stored.type === type);
      if (isWanted && items.length === limit)
        return { items, nextCursor: String(stored.version - 1) };
      if (isWanted) items.push(historyEntryOf(describeStored(stored, state)));
      state = foldOne(state, stored);
    }
    return { items };
  }
}

@QueryHandler(GetOutcome)
export class GetOutcomeHandler implements IQueryHandler<GetOutcome> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ input: { version, ...id }, caller }: GetOutcome): Promise<Outcome> {
    const events = await this.history.eventsOf(id, caller);
    let state = events.slice(0, version - 1).reduce<Rollout | undefined>(foldOne, undefined);
    let asked: { hash: string; number: number } | undefined;
    let found: Outcome | undefined;
    for (const stored of events.slice(version - 1)) {
      const [before, event, next] = [state, decodeEvent(stored), events[stored.version]];
      state = foldOne(before, stored);
      asked ??= state.revisions[state.requested ?? ''];
      if (!asked) continue;
      const outcome = outcomeOf(asked.hash, state, event, next && decodeEvent(next));
      found = { revision: asked.number, outcome, message: describeEvent(event, before).summary };
      if (outcome !== 'waiting' && outcome !== 'running') break;
    }
    if (!found) throw new NotFound(`no revision was asked for at version ${version}`);
    return found;
  }
}

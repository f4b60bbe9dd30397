import { Inject } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { describeStored, historyEntryOf } from '@sluice/audit';
import type { HistoryEntry, Outcome, Page } from '@sluice/client';
import { describeEvent, outcomeOf, type Rollout, type RolloutId } from '@sluice/domain';
import { decodeEvent, foldOne } from '@sluice/saga';
import type { Caller } from '../caller';
import { NotFound } from '../errors';
import { HistoryService } from './history.service';

export interface HistoryFilter {
  readonly afterVersion: number;
  readonly limit: number;
  readonly type?: string | undefined;
}

export class GetHistory extends Query<Page<HistoryEntry>> {
  constructor(
    readonly id: RolloutId,
    readonly filter: HistoryFilter,
    readonly caller: Caller,
  ) {
    super();
  }
}

/** What has become of the revision that was asked for at `version`, such as by a command's reply. */
export class GetOutcome extends Query<Outcome> {
  constructor(
    readonly id: RolloutId,
    readonly version: number,
    readonly caller: Caller,
  ) {
    super();
  }
}

@QueryHandler(GetHistory)
export class GetHistoryHandler implements IQueryHandler<GetHistory> {
  constructor(@Inject(HistoryService) private readonly history: HistoryService) {}

  async execute({ id, filter, caller }: GetHistory): Promise<Page<HistoryEntry>> {
    const { afterVersion, limit, type } = filter;
    const items: HistoryEntry[] = [];
    let state: Rollout | undefined;
    for (const stored of await this.history.eventsOf(id, caller)) {
      const isWanted = stored.version > afterVersion && (!type || stored.type === type);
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

  async execute({ id, version, caller }: GetOutcome): Promise<Outcome> {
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

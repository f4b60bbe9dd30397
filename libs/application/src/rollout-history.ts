import { Inject } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { tell, type DescribedEvent } from '@sluice/audit';
import type { Outcome, Page } from '@sluice/client';
import {
  describeEvent,
  formatRolloutId,
  outcomeOf,
  type Rollout,
  type RolloutId,
} from '@sluice/domain';
import type { StoredEvent } from '@sluice/event-store';
import { decodeEvent, foldOne } from '@sluice/saga';
import { maskFor } from './access/mask-for';
import type { Caller } from './caller';
import { NotFound, UnknownRollout } from './errors';
import { PORTS, type Ports } from './ports';

export interface HistoryFilter {
  readonly afterVersion: number;
  readonly limit: number;
  readonly type?: string | undefined;
}

export class GetHistory extends Query<Page<DescribedEvent>> {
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

/** From the start and past the cache, so that an audit sees a chain that has just been verified. */
export async function eventsOf(
  ports: Ports,
  id: RolloutId,
  caller: Caller,
): Promise<readonly StoredEvent[]> {
  ports.access.require(caller.principal, 'view', id.namespace);
  const { events } = await ports.log.read(formatRolloutId(id), 0);
  if (events.length === 0) throw new UnknownRollout(id);
  return maskFor(ports, caller).events(events);
}

@QueryHandler(GetHistory)
export class GetHistoryHandler implements IQueryHandler<GetHistory> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ id, filter, caller }: GetHistory): Promise<Page<DescribedEvent>> {
    const { afterVersion, limit, type } = filter;
    const items: DescribedEvent[] = [];
    let state: Rollout | undefined;
    for (const stored of await eventsOf(this.ports, id, caller)) {
      const isWanted = stored.version > afterVersion && (!type || stored.type === type);
      if (isWanted && items.length === limit)
        return { items, nextCursor: String(stored.version - 1) };
      if (isWanted) items.push(tell(stored, state));
      state = foldOne(state, stored);
    }
    return { items };
  }
}

@QueryHandler(GetOutcome)
export class GetOutcomeHandler implements IQueryHandler<GetOutcome> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ id, version, caller }: GetOutcome): Promise<Outcome> {
    const events = await eventsOf(this.ports, id, caller);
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

import { Inject } from '@nestjs/common';
import { Query, QueryBus, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Status } from '@sluice/client';
import { isRolloutStream, parseRolloutId, type RolloutId } from '@sluice/domain';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { maskFor } from './access/mask-for';
import type { Caller } from './caller';
import { Invalid } from './errors';
import { Feed } from './feed';
import { EventDescriber, type DescribedEvent } from '@sluice/audit';
import { PORTS, type Ports } from './ports';
import { GetRollout } from './rollout-status';

// Both check before they resolve, so that a refusal comes as one and not as a broken stream.

export interface EventFilter {
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  /** A position. Absent: from now on. */
  readonly after?: number | undefined;
}

export class WatchEvents extends Query<AsyncIterable<DescribedEvent>> {
  constructor(
    readonly filter: EventFilter,
    readonly caller: Caller,
    readonly signal: AbortSignal,
  ) {
    super();
  }
}

/** Its status now, and at each change. */
export class WatchRollout extends Query<AsyncIterable<Status>> {
  constructor(
    readonly id: RolloutId,
    readonly caller: Caller,
    readonly signal: AbortSignal,
  ) {
    super();
  }
}

@QueryHandler(WatchEvents)
export class WatchEventsHandler implements IQueryHandler<WatchEvents> {
  private readonly feed: Feed;

  constructor(@Inject(PORTS) private readonly ports: Ports) {
    this.feed = new Feed(ports.log);
  }

  async execute(query: WatchEvents): Promise<AsyncIterable<DescribedEvent>> {
    const { namespace, after } = query.filter;
    if (namespace) this.ports.access.require(query.caller.principal, 'view', namespace);
    const end = await this.ports.log.lastPosition();
    if ((after ?? 0) > end)
      throw new Invalid(`the log ends before position ${after}, as after a restore`);
    return this.follow(query, after ?? end);
  }

  private async *follow(
    { filter, caller, signal }: WatchEvents,
    after: number,
  ): AsyncGenerator<DescribedEvent> {
    const describer = new EventDescriber(this.ports.log);
    const mask = maskFor(this.ports, caller);
    const isWanted = ({ namespace, name }: RolloutId): boolean =>
      namespace === (filter.namespace ?? namespace) &&
      name === (filter.name ?? name) &&
      this.ports.access.allows(caller.principal, 'view', namespace);
    for await (const stored of this.feed.from(after, signal)) {
      if (!isRolloutStream(stored.stream) || !isWanted(parseRolloutId(stored.stream))) continue;
      const told = await describer.tell(stored, mask);
      if (told) yield told;
    }
  }
}

/** Pods and waits change with no event, so this cannot follow the log. */
const STATUS_POLL_MS = 500;

@QueryHandler(WatchRollout)
export class WatchRolloutHandler implements IQueryHandler<WatchRollout> {
  /** With many watchers each is polled less often, and the database's pool stays free. */
  private readonly polls = new PQueue({ concurrency: 2 });

  constructor(@Inject(QueryBus) private readonly bus: QueryBus) {}

  async execute({ id, caller, signal }: WatchRollout): Promise<AsyncIterable<Status>> {
    const read = (): Promise<Status> => this.bus.execute(new GetRollout(id, caller));
    return changes(await read(), () => this.polls.add(read), signal);
  }
}

async function* changes(
  first: Status,
  read: () => Promise<Status>,
  signal: AbortSignal,
): AsyncGenerator<Status> {
  let told: string | undefined;
  for (let status = first; !signal.aborted; status = await sleep(STATUS_POLL_MS).then(read)) {
    // A wait's message counts the seconds, which is not news.
    const news = JSON.stringify({ ...status, message: status.wait ?? status.message });
    if (news !== told) yield status;
    told = news;
  }
}

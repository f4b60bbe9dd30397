import { Inject } from '@nestjs/common';
import { QueryBus, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { AuditTrail, EventDescriber, historyEntryOf } from '@sluice/audit';
import type { HistoryEntry, Status } from '@sluice/client';
import { coversCluster, isRolloutStream, parseRolloutId, type RolloutId } from '@sluice/domain';
import { EventLog } from '@sluice/event-store';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { Access, type Where } from '../access/access';
import { VisibilityService } from '../access/visibility.service';
import { Invalid } from '../errors';
import { CallerQuery } from '../messages';
import { GetRollout } from '../rollouts/status.handlers';
import { Feed } from './feed';

// Both check before they resolve, so that a refusal comes as one and not as a broken stream.

export interface EventFilter extends Where {
  readonly name?: string;
  /** A position. Absent: from now on. */
  readonly after?: number;
  readonly signal: AbortSignal;
}

export class WatchEvents extends CallerQuery<EventFilter, AsyncIterable<HistoryEntry>> {}

/** Its status now, and at each change. */
export class WatchRollout extends CallerQuery<
  RolloutId & { signal: AbortSignal },
  AsyncIterable<Status>
> {}

@QueryHandler(WatchEvents)
export class WatchEventsHandler implements IQueryHandler<WatchEvents> {
  private readonly feed: Feed;

  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(VisibilityService) private readonly visibility: VisibilityService,
  ) {
    this.feed = new Feed(log);
  }

  async execute(query: WatchEvents): Promise<AsyncIterable<HistoryEntry>> {
    const { after } = query.input;
    this.access.requireView(query.caller, query.input);
    const end = await this.log.lastPosition();
    if ((after ?? 0) > end)
      throw new Invalid(`the log ends before position ${after}, as after a restore`);
    const archive = after === undefined ? undefined : await this.audit.lastArchive();
    if (archive && (after ?? 0) < archive.through)
      throw new Invalid(
        `the events up to position ${archive.through} are archived: begin there or later`,
      );
    return this.follow(query, after ?? end);
  }

  private async *follow(
    { input: { signal, ...filter }, caller }: WatchEvents,
    after: number,
  ): AsyncGenerator<HistoryEntry> {
    const describer = new EventDescriber(this.log);
    const mask = this.visibility.maskFor(caller);
    const isWanted = ({ cluster, namespace, name }: RolloutId): boolean =>
      coversCluster(filter.cluster, cluster) &&
      namespace === (filter.namespace ?? namespace) &&
      name === (filter.name ?? name) &&
      this.access.allows(caller, 'view', { cluster, namespace });
    for await (const stored of this.feed.from(after, signal)) {
      if (!isRolloutStream(stored.stream) || !isWanted(parseRolloutId(stored.stream))) continue;
      const event = await describer.describe(stored, mask);
      if (event) yield historyEntryOf(event);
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

  async execute({
    input: { signal, ...id },
    caller,
  }: WatchRollout): Promise<AsyncIterable<Status>> {
    const read = (): Promise<Status> => this.bus.execute(new GetRollout(id, caller));
    return changes(await read(), () => this.polls.add(read), signal);
  }
}

async function* changes(
  first: Status,
  read: () => Promise<Status>,
  signal: AbortSignal,
): AsyncGenerator<Status> {
  let sent: string | undefined;
  for (let status = first; !signal.aborted; status = await sleep(STATUS_POLL_MS).then(read)) {
    // A wait's message counts the seconds, which is not news.
    const news = JSON.stringify({ ...status, message: status.wait ?? status.message });
    if (news !== sent) yield status;
    sent = news;
  }
}

import { Inject } from '@nestjs/common';
import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { formatRolloutId, inCluster, type RolloutId } from '@sluice/domain';
import { CorruptStream } from '@sluice/event-store';
import { parseSelector } from '@sluice/manifest';
import PQueue from 'p-queue';
import { Access, EVERYWHERE, Forbidden } from '../access/access';
import type { Caller } from '../caller';
import { ClusterAdapters } from '../clusters';
import { Conflict, Invalid, NotFound, Unreachable } from '../errors';
import { CallerCommand } from '../messages';
import { Unservable, type HandoverFinding } from './handover';
import { HandoverService, type Handed, type HandoverRequest } from './handover.service';

export interface FleetRequest extends HandoverRequest {
  readonly cluster?: string | undefined;
  /** Absent: all that the caller may see. */
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  readonly selector?: string | undefined;
  readonly cursor?: string | undefined;
  readonly limit: number;
}

type Item = Omit<Handed, 'result'> & {
  readonly result: Handed['result'] | 'blocked';
  readonly blockers: readonly HandoverFinding[];
};

interface Page {
  readonly items: readonly Item[];
  readonly remaining: number;
  readonly nextCursor?: string | undefined;
}

const AT_ONCE = 10;
/** No object is begun after this. One may take 30 s more, and a client waits for 60. */
const PAGE_MS = 10_000;
/** What is wrong with one object. Anything else, such as the database's absence, ends the page. */
const REFUSALS = [Conflict, Invalid, NotFound, Unreachable, Forbidden, CorruptStream];

/** Moves a page of objects, in the order of their names, and goes on past one that cannot move. */
export class HandOverFleet extends CallerCommand<FleetRequest, Page> {}

@CommandHandler(HandOverFleet)
export class HandOverFleetHandler implements ICommandHandler<HandOverFleet> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(ClusterAdapters) private readonly adapters: ClusterAdapters,
    @Inject(HandoverService) private readonly service: HandoverService,
  ) {}

  async execute({ input, caller }: HandOverFleet): Promise<Page> {
    const deadline = performance.now() + PAGE_MS;
    const ids = await this.choose(input, caller);
    const tasks = ids.slice(0, input.limit).map((id, index) => async () => {
      const isInTime = index === 0 || performance.now() < deadline;
      return isInTime ? [await this.moveOne(id, input, caller)] : [];
    });
    const queue = new PQueue({ concurrency: AT_ONCE });
    const items = (await queue.addAll(tasks).finally(() => queue.clear())).flat();
    const [last, remaining] = [items.at(-1), ids.length - items.length];
    return {
      items,
      remaining,
      nextCursor: last && remaining > 0 ? formatRolloutId(last) : undefined,
    };
  }

  private async choose(request: FleetRequest, caller: Caller): Promise<readonly RolloutId[]> {
    const { cluster, namespace, name, selector = '', cursor = '' } = request;
    const { access } = this;
    if (!access.allowsSome(caller, 'administer', request))
      access.require(caller, 'administer', { cluster, namespace: namespace ?? EVERYWHERE });
    if (name !== undefined) {
      if (!namespace || selector) throw new Invalid('a name needs a namespace, and no selector');
      return [{ ...inCluster(cluster), namespace, name }];
    }
    const matches = parseSelector(selector);
    if (!matches)
      throw new Invalid(
        `selector: each term of ${JSON.stringify(selector)} must be key, !key, key=value, key!=value, key in (a,b) or key notin (a,b)`,
      );
    return (await this.adapters.of(cluster).handover.list(namespace))
      .filter(({ id, labels }) => access.allows(caller, 'view', id) && matches(labels))
      .map(({ id }) => id)
      .filter((id) => formatRolloutId(id) > cursor)
      .sort((a, b) => (formatRolloutId(a) < formatRolloutId(b) ? -1 : 1));
  }

  private async moveOne(id: RolloutId, request: FleetRequest, caller: Caller): Promise<Item> {
    try {
      return { ...(await this.service.move(id, request, caller)), blockers: [] };
    } catch (error) {
      if (!REFUSALS.some((kind) => error instanceof kind)) throw error;
      const { message } = error as Error;
      const blockers = error instanceof Unservable ? error.blockers : [{ summary: message }];
      return { ...id, result: 'blocked', message, blockers, differences: [], files: [] };
    }
  }
}

import { Inject } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import {
  describeEvent,
  evolve,
  formatRolloutId,
  type Rollout,
  type RolloutId,
} from '@sluice/domain';
import type { StoredEvent } from '@sluice/event-store';
import { decodeEvent } from '@sluice/saga';
import { UnknownRollout } from './errors';
import { PORTS, type Ports } from './ports';

export interface History {
  readonly events: readonly (StoredEvent & ReturnType<typeof describeEvent>)[];
  /** The version to read on from, if there are more. */
  readonly next?: number;
}

export class GetHistory extends Query<History> {
  constructor(
    readonly id: RolloutId,
    readonly afterVersion: number,
    readonly limit: number,
  ) {
    super();
  }
}

@QueryHandler(GetHistory)
export class GetHistoryHandler implements IQueryHandler<GetHistory> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ id, afterVersion, limit }: GetHistory): Promise<History> {
    // From the start and past the cache: an event is told in terms of the state before it, and an
    // audit should see a chain that has just been verified.
    const stream = await this.ports.log.read(formatRolloutId(id), 0);
    if (stream.version === 0) throw new UnknownRollout(id);

    const last = afterVersion + limit;
    const events = [];
    let state: Rollout | undefined;
    for (const stored of stream.events.slice(0, last)) {
      const event = decodeEvent(stored);
      if (stored.version > afterVersion) events.push({ ...stored, ...describeEvent(event, state) });
      state = evolve(state, event, stored.at);
    }
    return { events, next: last < stream.version ? last : undefined };
  }
}

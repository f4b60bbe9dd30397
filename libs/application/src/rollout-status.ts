import { Inject } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import {
  formatRolloutId,
  isRolloutStream,
  parseRolloutId,
  statusOf,
  type Report,
  type RolloutId,
  type RolloutStatus,
} from '@sluice/domain';
import { LogUnavailable } from '@sluice/event-store';
import { UnknownRollout } from './errors';
import { PORTS, type Ports } from './ports';

export class GetRollout extends Query<RolloutStatus> {
  constructor(readonly id: RolloutId) {
    super();
  }
}

/** Without a namespace, all of them. */
export class ListRollouts extends Query<readonly RolloutStatus[]> {
  constructor(readonly namespace?: string) {
    super();
  }
}

@QueryHandler(GetRollout)
export class GetRolloutHandler implements IQueryHandler<GetRollout> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ id }: GetRollout): Promise<RolloutStatus> {
    const status = await readStatus(this.ports, id);
    if (!status) throw new UnknownRollout(id);
    return status;
  }
}

@QueryHandler(ListRollouts)
export class ListRolloutsHandler implements IQueryHandler<ListRollouts> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ namespace }: ListRollouts): Promise<readonly RolloutStatus[]> {
    const statuses = [];
    // One at a time, so that a long list leaves the pool's connections to commands and passes.
    for (const stream of await this.ports.log.streams(namespace ? `${namespace}/` : '')) {
      if (isRolloutStream(stream))
        statuses.push(await readStatus(this.ports, parseRolloutId(stream)));
    }
    return statuses.filter((status) => status !== undefined);
  }
}

async function readStatus(ports: Ports, id: RolloutId): Promise<RolloutStatus | undefined> {
  try {
    // The report first: it must never be newer than the state that it is read against.
    const report = (await ports.agenda.report(formatRolloutId(id))) as Report | undefined;
    const { state, now } = await ports.journal.load(id);
    return state && state.standing !== 'removed' ? statusOf(state, report, now) : undefined;
  } catch (error) {
    if (error instanceof LogUnavailable || !(error instanceof Error)) throw error;
    return unreadable(id, error);
  }
}

function unreadable(id: RolloutId, cause: Error): RolloutStatus {
  return {
    ...id,
    version: 0,
    phase: 'Degraded',
    message: `halted: ${cause.message}`,
    strategy: 'canary',
    replicas: 0,
    paused: false,
    steps: [],
    revisions: [],
    analyses: [],
  };
}

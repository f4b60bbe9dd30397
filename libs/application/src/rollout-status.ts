import { Inject } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Mask } from '@sluice/audit';
import type { Page, Status } from '@sluice/client';
import {
  formatRolloutId,
  freezeInForce,
  statusOf,
  type Freeze,
  type Phase,
  type Report,
  type RolloutId,
} from '@sluice/domain';
import { maskFor } from './access/mask-for';
import type { Caller } from './caller';
import { UnknownRollout } from './errors';
import { batchesOf } from './fleet';
import { PORTS, type Ports } from './ports';

export class GetRollout extends Query<Status> {
  constructor(
    readonly id: RolloutId,
    readonly caller: Caller,
  ) {
    super();
  }
}

export interface RolloutFilter {
  readonly namespace?: string | undefined;
  readonly phase?: Phase | undefined;
  /** Part of an image of a revision that is in play. */
  readonly image?: string | undefined;
  readonly cursor?: string | undefined;
  readonly limit: number;
}

/** Those that the caller may see, in order of namespace and name. */
export class ListRollouts extends Query<Page<Status>> {
  constructor(
    readonly filter: RolloutFilter,
    readonly caller: Caller,
  ) {
    super();
  }
}

@QueryHandler(GetRollout)
export class GetRolloutHandler implements IQueryHandler<GetRollout> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ id, caller }: GetRollout): Promise<Status> {
    this.ports.access.require(caller.principal, 'view', id.namespace);
    const freeze = await this.ports.repository.freezes.of(id.namespace);
    const mask = maskFor(this.ports, caller);
    const [status] = await readStatuses(this.ports, mask, [id], () => freeze);
    if (!status) throw new UnknownRollout(id);
    return status;
  }
}

@QueryHandler(ListRollouts)
export class ListRolloutsHandler implements IQueryHandler<ListRollouts> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ filter, caller }: ListRollouts): Promise<Page<Status>> {
    const [{ principal }, mask] = [caller, maskFor(this.ports, caller)];
    const { namespace, cursor: after, limit } = filter;
    if (namespace) this.ports.access.require(principal, 'view', namespace);
    const { freezes } = await this.ports.repository.freezes.all();
    const found: Status[] = [];
    for (const ids of await batchesOf(this.ports, {
      principal,
      permission: 'view',
      namespace,
      after,
    })) {
      const statuses = await readStatuses(this.ports, mask, ids, (name) => freezes.get(name));
      found.push(...statuses.filter((status) => fits(status, filter)));
      if (found.length > limit) break;
    }
    const last = found.length > limit ? found[limit - 1] : undefined;
    return { items: found.slice(0, limit), nextCursor: last && formatRolloutId(last) };
  }
}

function fits(status: Status, { phase, image }: RolloutFilter): boolean {
  const hasImage = !image || imagesInPlay(status).some((each) => each.includes(image));
  return hasImage && status.phase === (phase ?? status.phase);
}

export function imagesInPlay({ revisions }: Status): readonly string[] {
  return revisions.filter(({ role }) => role !== 'old').flatMap(({ images }) => images);
}

export async function readStatuses(
  { schedule, repository }: Ports,
  mask: Mask,
  ids: readonly RolloutId[],
  freezeOf: (namespace: string) => Freeze | undefined,
): Promise<Status[]> {
  // The reports first: one must never be newer than the state that it is read against.
  const reports = (await schedule.reports(ids.map(formatRolloutId))) as (Report | undefined)[];
  const loads = await repository.loadMany(ids);
  const statuses: Status[] = [];
  for (const [index, id] of ids.entries()) {
    const loaded = loads[index];
    if (loaded instanceof Error) statuses.push(unreadable(id, loaded));
    else if (loaded?.state && loaded.state.standing !== 'removed') {
      const { state, report } = await mask.standing(loaded.state, reports[index]);
      const status = statusOf(state, report, loaded.now, freezeOf(id.namespace));
      statuses.push({ ...status, ownFreeze: freezeInForce([state.freeze], loaded.now) });
    }
  }
  return statuses;
}

function unreadable(id: RolloutId, cause: Error): Status {
  return {
    ...id,
    version: 0,
    phase: 'Degraded',
    message: `halted: ${cause.message}`,
    strategy: 'canary',
    owner: 'api',
    replicas: 0,
    paused: false,
    steps: [],
    revisions: [],
    analyses: [],
  };
}

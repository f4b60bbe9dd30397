import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Page, ShadowReleasePage, ShadowReport } from '@sluice/client';
import { formatRolloutId, inCluster, type RolloutId } from '@sluice/domain';
import { ShadowStore } from '@sluice/shadow';
import { Access, type Where } from '../access/access';
import { NotFound } from '../errors';
import { CallerQuery, type Paged } from '../messages';
import { epochMsOf } from '../time';

type Filter = Paged & { readonly since?: string };

export class GetShadowReport extends CallerQuery<Filter & Where, ShadowReport> {}

export class GetShadowReleases extends CallerQuery<Filter & RolloutId, ShadowReleasePage> {}

@QueryHandler(GetShadowReport)
export class GetShadowReportHandler implements IQueryHandler<GetShadowReport> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(ShadowStore) private readonly store: ShadowStore,
  ) {}

  async execute({ input, caller }: GetShadowReport): Promise<ShadowReport> {
    const { cluster, namespace, limit } = input;
    this.access.requireView(caller, input);
    const store = this.store.of(cluster);
    const namespaces = namespace ? [namespace] : this.access.viewable(caller, cluster);
    const [since, offset] = [epochMsOf(input.since) ?? 0, Number(input.cursor ?? 0)];
    const rest = await store.ranking({ namespaces, since, offset, limit: limit + 1 });
    const items = rest.map((each) => ({ ...inCluster(cluster), ...each }));
    return { ...pageOf(items, offset, limit), ...(await store.coverage(since)) };
  }
}

@QueryHandler(GetShadowReleases)
export class GetShadowReleasesHandler implements IQueryHandler<GetShadowReleases> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(ShadowStore) private readonly store: ShadowStore,
  ) {}

  async execute({ input, caller }: GetShadowReleases): Promise<ShadowReleasePage> {
    this.access.require(caller, 'view', input);
    const store = this.store.of(input.cluster);
    const all = await store.releases(input);
    if (all.length === 0)
      throw new NotFound(`shadow mode has seen no Rollout ${formatRolloutId(input)}`);
    const [since, offset] = [epochMsOf(input.since) ?? 0, Number(input.cursor ?? 0)];
    const rest = all.filter(({ startedAt }) => startedAt >= since).slice(offset);
    return { ...pageOf(rest, offset, input.limit), ...(await store.coverage(since)) };
  }
}

function pageOf<Item>(rest: readonly Item[], offset: number, limit: number): Page<Item> {
  const nextCursor = rest.length > limit ? String(offset + limit) : undefined;
  return { items: rest.slice(0, limit), nextCursor };
}

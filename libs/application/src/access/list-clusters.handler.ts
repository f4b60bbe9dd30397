import { Inject } from '@nestjs/common';
import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { ClusterSummary, Page } from '@sluice/client';
import { Clusters } from '../clusters';
import { CallerQuery } from '../messages';
import { Access } from './access';

/** Those in which the caller has a role. */
export class ListClusters extends CallerQuery<object, Page<ClusterSummary>> {}

@QueryHandler(ListClusters)
export class ListClustersHandler implements IQueryHandler<ListClusters> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(Clusters) private readonly clusters: Clusters,
  ) {}

  async execute({ caller }: ListClusters): Promise<Page<ClusterSummary>> {
    const items = this.clusters.all
      .map(({ name }) => ({ name, namespaces: this.access.viewable(caller, name) }))
      .filter(({ namespaces }) => namespaces?.length !== 0);
    return { items };
  }
}

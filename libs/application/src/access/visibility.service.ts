import { Inject, Injectable } from '@nestjs/common';
import { AuditTrail, type Mask, type Scope, type Search } from '@sluice/audit';
import { EVERY_CLUSTER } from '@sluice/domain';
import type { Caller } from '../caller';
import { Clusters } from '../clusters';
import { Access, EVERYWHERE } from './access';

/** How much of the log a caller may read. */
@Injectable()
export class VisibilityService {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(Clusters) private readonly clusters: Clusters,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
  ) {}

  /** A manifest's literals may be secrets, so they are only for those who may apply one. */
  maskFor(caller: Caller): Mask {
    return this.audit.masks.for(
      ({ cluster, namespace = EVERYWHERE }) =>
        this.access.administersAll(caller, cluster) ||
        this.access.allows(caller, 'administer', { cluster, namespace }),
    );
  }

  /** Throws `Forbidden` if the search names a namespace that the caller may not see. */
  scopeOf(caller: Caller, search: Search): Scope {
    const { access } = this;
    const mask = this.maskFor(caller);
    access.requireView(caller, search);
    // A cluster or a namespace that has been taken off the operator's lists is still part of the whole log.
    if (search.cluster === EVERY_CLUSTER && access.administersAll(caller, EVERY_CLUSTER))
      return { mask };
    const clusters = this.clusters.matching(search.cluster).map(({ name: cluster }) => {
      const global = access.administersAll(caller, cluster);
      return { cluster, global, namespaces: global ? undefined : access.viewable(caller, cluster) };
    });
    return { clusters, mask };
  }
}

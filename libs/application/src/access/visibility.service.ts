import { Inject, Injectable } from '@nestjs/common';
import { AuditTrail, type Mask, type Scope, type Search } from '@sluice/audit';
import type { Caller } from '../caller';
import { Access, EVERYWHERE } from './access';

/** How much of the log a caller may read. */
@Injectable()
export class VisibilityService {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
  ) {}

  /** A manifest's literals may be secrets, so they are only for those who may apply one. */
  maskFor(caller: Caller): Mask {
    // An admin of all still has the history of a namespace that is off the operator's list.
    return this.audit.masks.for((namespace = EVERYWHERE) =>
      [EVERYWHERE, namespace].some((place) => this.access.allows(caller, 'administer', place)),
    );
  }

  maskForAnyone(): Mask {
    return this.audit.masks.for(() => false);
  }

  /** Throws `Forbidden` if the search names a namespace that the caller may not see. */
  scopeOf(caller: Caller, { namespace }: Search): Scope {
    if (namespace) this.access.require(caller, 'view', namespace);
    // A namespace that has been taken off the operator's list is still part of the whole log.
    const global = this.access.allows(caller, 'administer', EVERYWHERE);
    const namespaces = global ? undefined : this.access.viewable(caller);
    return { global, namespaces, mask: this.maskFor(caller) };
  }
}

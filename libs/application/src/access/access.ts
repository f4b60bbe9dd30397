import type { Grant } from '@sluice/client';
import type { Caller } from '../caller';

type Role = Grant['role'];

export const EVERYWHERE = '*';

/** Deploying and approving are kept apart, so that a pipeline cannot wave its own release through. */
const ROLES_FOR = {
  view: ['view', 'deploy', 'approve', 'admin'],
  deploy: ['deploy', 'admin'],
  stop: ['deploy', 'approve', 'admin'],
  approve: ['approve', 'admin'],
  administer: ['admin'],
} as const satisfies Record<string, readonly Role[]>;

export type Permission = keyof typeof ROLES_FOR;

const ONE_OF = new Intl.ListFormat('en-GB', { type: 'disjunction' });

export class Forbidden extends Error {}

/** The one check. `namespaces` are those that the operator lets Sluice touch; absent, all. */
export class Access {
  constructor(private readonly namespaces?: readonly string[]) {}

  allows(caller: Caller, permission: Permission, namespace: string): boolean {
    return this.objection(caller, permission, namespace) === undefined;
  }

  /** Throws `Forbidden`. The namespace `*` asks for the permission everywhere. */
  require(caller: Caller, permission: Permission, namespace: string): void {
    const objection = this.objection(caller, permission, namespace);
    if (objection) throw new Forbidden(objection);
  }

  /** The namespaces that a caller may see. Undefined: all. */
  viewable(caller: Caller): readonly string[] | undefined {
    const granted = caller.principal.grants.map(({ namespace }) => namespace);
    if (granted.includes(EVERYWHERE)) return this.namespaces;
    return granted.filter((namespace) => this.allows(caller, 'view', namespace));
  }

  private objection(
    { principal: { name, grants } }: Caller,
    permission: Permission,
    namespace: string,
  ): string | undefined {
    const roles: readonly Role[] = ROLES_FOR[permission];
    const covers = (grant: Grant): boolean =>
      roles.includes(grant.role) && [EVERYWHERE, namespace].includes(grant.namespace);
    if (!grants.some(covers)) {
      const where = namespace === EVERYWHERE ? 'every namespace' : `namespace ${namespace}`;
      return `${name} needs the role ${permission === 'view' ? 'view' : ONE_OF.format(roles)} in ${where}`;
    }
    const isListed = namespace === EVERYWHERE || (this.namespaces?.includes(namespace) ?? true);
    return isListed ? undefined : `namespace ${namespace} is not in SLUICE_NAMESPACES`;
  }
}

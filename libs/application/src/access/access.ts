import type { Grant } from '@sluice/client';
import {
  coversCluster,
  DEFAULT_CLUSTER,
  EVERY_CLUSTER,
  inCluster,
  namespaceListOf,
  type Place,
} from '@sluice/domain';
import type { Caller } from '../caller';
import { type Clusters, UnknownCluster } from '../clusters';

type Role = Grant['role'];

export const EVERYWHERE = '*';

/** What belongs to the installation, such as its record, goes with the whole of the default cluster. */
export const INSTALLATION: Place = { namespace: EVERYWHERE };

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

/** What a filter asks for. With no cluster it means the default one, and with `*` each. */
export interface Where {
  readonly cluster?: string | undefined;
  readonly namespace?: string | undefined;
}

/** The one check. */
export class Access {
  constructor(private readonly clusters: Clusters) {}

  allows(caller: Caller, permission: Permission, place: Place): boolean {
    return this.objection(caller, permission, place) === undefined;
  }

  /**
   * Throws `Forbidden`, or `UnknownCluster` to one whose role would have done. The namespace `*` asks for
   * the permission in the whole cluster, and the cluster `*` for it in every cluster.
   */
  require(caller: Caller, permission: Permission, place: Place): void {
    const objection = this.objection(caller, permission, place);
    if (objection) throw objection();
  }

  /** Throws if a filter names what does not exist, or a namespace that the caller may not see. */
  requireView(caller: Caller, { cluster, namespace }: Where): void {
    if (namespace && cluster !== EVERY_CLUSTER)
      this.require(caller, 'view', { cluster, namespace });
    this.clusters.matching(cluster);
  }

  /** Whether the caller has the permission in any of the places that a filter takes in. */
  allowsSome(caller: Caller, permission: Permission, { cluster, namespace }: Where): boolean {
    const namespaces = namespace ? [namespace] : caller.principal.grants.map((g) => g.namespace);
    return this.clusters
      .matching(cluster)
      .some(({ name }) =>
        namespaces.some((each) =>
          this.allows(caller, permission, { cluster: name, namespace: each }),
        ),
      );
  }

  /** An admin of a whole cluster, even of what has since been taken off the operator's lists. */
  administersAll({ principal }: Caller, cluster: string | undefined): boolean {
    return principal.grants.some((grant) =>
      gives(grant, 'administer', { cluster, namespace: EVERYWHERE }),
    );
  }

  /** The namespaces of one cluster that a caller may see. Undefined: all. */
  viewable(caller: Caller, cluster: string | undefined): readonly string[] | undefined {
    const granted = [...new Set(caller.principal.grants.map(({ namespace }) => namespace))].filter(
      (namespace) => this.allows(caller, 'view', { cluster, namespace }),
    );
    return granted.includes(EVERYWHERE) ? this.clusters.require(cluster).namespaces : granted;
  }

  /** The error is made only if it is thrown, since a list asks this of every rollout. */
  private objection(
    { principal: { name, grants } }: Caller,
    permission: Permission,
    place: Place,
  ): (() => Error) | undefined {
    const { cluster = DEFAULT_CLUSTER, namespace } = place;
    if (!grants.some((grant) => gives(grant, permission, place))) {
      return () => {
        const role = permission === 'view' ? 'view' : ONE_OF.format(ROLES_FOR[permission]);
        return new Forbidden(`${name} needs the role ${role} in ${describePlace(place)}`);
      };
    }
    if (cluster === EVERY_CLUSTER) return undefined;
    const listed = this.clusters.find(cluster);
    if (!listed) return () => new UnknownCluster(cluster);
    if (namespace === EVERYWHERE || (listed.namespaces?.includes(namespace) ?? true))
      return undefined;
    return () =>
      new Forbidden(`namespace ${namespace} is not in ${namespaceListOf(inCluster(cluster))}`);
  }
}

/** A grant that names no cluster is for the default one, so that it does not widen when one is added. */
function gives(grant: Grant, permission: Permission, { cluster, namespace }: Place): boolean {
  const roles: readonly Role[] = ROLES_FOR[permission];
  return (
    roles.includes(grant.role) &&
    coversCluster(grant.cluster, cluster) &&
    [EVERYWHERE, namespace].includes(grant.namespace)
  );
}

function describePlace({ cluster = DEFAULT_CLUSTER, namespace }: Place): string {
  const where = namespace === EVERYWHERE ? 'every namespace' : `namespace ${namespace}`;
  if (cluster === DEFAULT_CLUSTER) return where;
  return `${where} of ${cluster === EVERY_CLUSTER ? 'every cluster' : `cluster ${cluster}`}`;
}

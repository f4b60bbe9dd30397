import type { TemplateLibrary } from '@sluice/analysis';
import { coversCluster, DEFAULT_CLUSTER, EVERY_CLUSTER } from '@sluice/domain';
import type { Saga } from '@sluice/saga';
import { NotFound } from './errors';
import type { Handover } from './handover/handover';

export interface ListedCluster {
  readonly name: string;
  /** Those that the operator lets Sluice touch. Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
  /** Whether a registry's shared secret may release there. */
  readonly sharedWebhookSecrets?: boolean;
}

export class UnknownCluster extends NotFound {
  constructor(name: string) {
    super(`there is no cluster ${name} in SLUICE_CONFIG`);
  }
}

/** The clusters that this installation serves. A name that is left out is the default one's. */
export class Clusters<Cluster extends ListedCluster = ListedCluster> {
  /** The default one is first. */
  constructor(readonly all: readonly Cluster[]) {}

  find(name = DEFAULT_CLUSTER): Cluster | undefined {
    return this.all.find((each) => each.name === name);
  }

  /** Throws `UnknownCluster`. */
  require(name = DEFAULT_CLUSTER): Cluster {
    const found = this.find(name);
    if (!found) throw new UnknownCluster(name);
    return found;
  }

  /** Those that a filter names, which may be `*`. Throws `UnknownCluster`. */
  matching(filter: string | undefined): readonly Cluster[] {
    if (filter !== EVERY_CLUSTER) this.require(filter);
    return this.all.filter(({ name }) => coversCluster(filter, name));
  }
}

/** What a request needs of a cluster itself. */
export abstract class ClusterAdapters {
  /** Throws `UnknownCluster`. */
  abstract of(cluster: string | undefined): {
    readonly saga: Pick<Saga, 'checkWiring'>;
    readonly templates: TemplateLibrary;
    readonly handover: Handover;
  };
}

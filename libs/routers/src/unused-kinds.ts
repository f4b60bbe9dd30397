import type { KindName, KubeClient, KubeObject, WakeUps } from '@sluice/kubernetes';
import { Outdated } from '@sluice/saga';

/** The lists of one look at a rollout's routes. */
export interface RouteLists {
  list(kind: KindName, namespace: string): Promise<readonly KubeObject[]>;
  /** Makes the lists that were skipped. Rejects with `Outdated` if one is not empty after all. */
  confirm(): Promise<void>;
}

/**
 * The kinds of route that a cluster has installed and does not use. Any of them could lead to a rollout's pods,
 * so a step needs them all listed. Most passes only wait, though, and those lists would be half of their calls.
 */
export class UnusedKinds {
  /** Whether any list of the kind has had an object. Absent until one has been made. */
  private readonly isUsed = new Map<KindName, boolean>();

  constructor(
    private readonly kube: KubeClient,
    private readonly wakeUps: Pick<WakeUps, 'hasSeen'>,
  ) {}

  lists(maySkip: boolean): RouteLists {
    const skipped: [KindName, string][] = [];
    return {
      list: async (kind, namespace) => {
        const isUnused = this.isUsed.get(kind) === false && !this.wakeUps.hasSeen(kind);
        if (!maySkip || !isUnused) return this.list(kind, namespace);
        skipped.push([kind, namespace]);
        return [];
      },
      confirm: async () => {
        const [found] = (await Promise.all(skipped.map((each) => this.list(...each)))).flat();
        if (found) throw new Outdated(`the route ${found.metadata.name} has appeared`);
        skipped.length = 0;
      },
    };
  }

  private async list(kind: KindName, namespace: string): Promise<readonly KubeObject[]> {
    const objects = await this.kube.list(kind, namespace);
    if (!this.isUsed.get(kind)) this.isUsed.set(kind, objects.length > 0);
    return objects;
  }
}

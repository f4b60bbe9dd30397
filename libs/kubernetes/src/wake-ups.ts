import {
  formatRolloutId,
  type LabelSelector,
  matchesSelector,
  type RolloutId,
} from '@sluice/domain';
import type { NamespaceScope, Wake } from '@sluice/saga';
import type { KubeClient } from './client';
import type { KindName } from './kinds';
import type { KubeObject } from './objects';
import { stampedBy } from './stamps';

/** Turns a change to an object that users own into a wake-up for each rollout that relies on it. */
export class WakeUps {
  /** Kept beside the stamps, because an object that is replaced loses them. */
  private readonly streams = new Map<string, readonly string[]>();
  /** By kind and namespace, and then by stream. */
  private readonly selectors = new Map<string, Map<string, LabelSelector>>();
  private readonly followedKinds = new Set<KindName>();
  private readonly seenKinds = new Set<KindName>();
  /** Starts the watch of a kind that nothing had followed. */
  private onNewKind: ((kind: KindName) => void) | undefined;

  constructor(private readonly kube: KubeClient) {}

  /** Whether its watch has ever told of an object. */
  hasSeen(kind: KindName): boolean {
    return this.seenKinds.has(kind);
  }

  /** For an object that may bear no stamp of the rollout's. */
  follow(id: RolloutId, kind: KindName, name: string, namespace = id.namespace): void {
    const key = `${kind}/${namespace}/${name}`;
    const [stream, known = []] = [formatRolloutId(id), this.streams.get(key)];
    if (!known.includes(stream)) this.streams.set(key, known.concat(stream));
    if (this.followedKinds.has(kind)) return;
    this.followedKinds.add(kind);
    this.onNewKind?.(kind);
  }

  /** For whichever objects come to match. */
  followSelected(id: RolloutId, kind: KindName, selector: LabelSelector, namespace: string): void {
    const key = `${kind}/${namespace}`;
    const known = this.selectors.get(key) ?? new Map<string, LabelSelector>();
    this.selectors.set(key, known.set(formatRolloutId(id), selector));
  }

  /**
   * For a kind that has many objects and is seldom followed, which is watched only once it is. A
   * watch begins by telling of every object, so an edit that comes before it is not lost.
   */
  watchOnDemand(kind: KindName, shard: NamespaceScope, wake: Wake): () => void {
    let stop = this.followedKinds.has(kind) ? this.watch([kind], shard, wake) : undefined;
    this.onNewKind = (followed) => {
      if (followed === kind) stop = this.watch([kind], shard, wake);
    };
    return () => {
      this.onNewKind = undefined;
      stop?.();
    };
  }

  watch(kinds: readonly KindName[], shard: NamespaceScope, wake: Wake): () => void {
    const stops = kinds.map((kind) => {
      // A rollout may select routes in a namespace that is another worker's, and only this one knows that.
      const scope: NamespaceScope = {
        has: (place) => shard.has(place) || this.selectors.has(`${kind}/${place.namespace}`),
        onChange: (listener) => shard.onChange(listener),
      };
      const { cluster } = this.kube;
      return this.kube.watch(
        kind,
        { shard: scope, metadataOnly: true },
        (change, object: KubeObject, isInBulk) => {
          const { namespace = '', name } = object.metadata;
          this.seenKinds.add(kind);
          if (scope.has({ cluster, namespace }))
            this.concernedBy(kind, object).forEach((each) => wake(each, isInBulk));
          if (change === 'deleted') this.streams.delete(`${kind}/${namespace}/${name}`);
        },
      );
    });
    return () => stops.forEach((stop) => stop());
  }

  private concernedBy(kind: KindName, object: KubeObject): readonly string[] {
    const { namespace = '', name, labels } = object.metadata;
    for (const id of stampedBy(object, this.kube.cluster)) this.follow(id, kind, name, namespace);
    const selecting = [...(this.selectors.get(`${kind}/${namespace}`) ?? [])]
      .filter(([, selector]) => matchesSelector(selector, labels))
      .map(([stream]) => stream);
    return [...selecting, ...(this.streams.get(`${kind}/${namespace}/${name}`) ?? [])];
  }
}

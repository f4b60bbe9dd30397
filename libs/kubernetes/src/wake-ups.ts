import {
  formatRolloutId,
  type LabelSelector,
  matchesSelector,
  type RolloutId,
} from '@sluice/domain';
import type { Wake } from '@sluice/saga';
import type { KubeClient } from './client';
import type { KindName } from './kinds';
import type { KubeObject } from './objects';
import { stampedBy } from './stamps';

/** Turns a change to an object that users own into a wake-up for each rollout that relies on it. */
export class WakeUps {
  /** Kept beside the stamps, because an object that is replaced loses them. */
  private readonly streams = new Map<string, Set<string>>();
  /** By kind and namespace, and then by stream. */
  private readonly selectors = new Map<string, Map<string, LabelSelector>>();
  private readonly followedKinds = new Set<KindName>();
  /** Starts the watch of a kind that nothing had followed. */
  private onNewKind: ((kind: KindName) => void) | undefined;

  constructor(private readonly kube: KubeClient) {}

  /** For an object that may bear no stamp of the rollout's. */
  follow(id: RolloutId, kind: KindName, name: string, namespace = id.namespace): void {
    const key = `${kind}/${namespace}/${name}`;
    this.streams.set(key, (this.streams.get(key) ?? new Set<string>()).add(formatRolloutId(id)));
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
  watchOnDemand(kind: KindName, wake: Wake): () => void {
    let stop = this.followedKinds.has(kind) ? this.watch([kind], wake) : undefined;
    this.onNewKind = (followed) => {
      if (followed === kind) stop = this.watch([kind], wake);
    };
    return () => {
      this.onNewKind = undefined;
      stop?.();
    };
  }

  watch(kinds: readonly KindName[], wake: Wake): () => void {
    const stops = kinds.map((kind) =>
      this.kube.watch(kind, { metadataOnly: true }, (change, object: KubeObject) => {
        const { namespace = '', name, labels } = object.metadata;
        const key = `${kind}/${namespace}/${name}`;
        for (const id of stampedBy(object, this.kube.cluster))
          this.follow(id, kind, name, namespace);
        for (const [stream, selector] of this.selectors.get(`${kind}/${namespace}`) ?? [])
          if (matchesSelector(selector, labels)) wake(stream);
        this.streams.get(key)?.forEach((stream) => wake(stream));
        if (change === 'deleted') this.streams.delete(key);
      }),
    );
    return () => stops.forEach((stop) => stop());
  }
}

import type { KubeClient, WatchListener } from './client';
import type { KindName, ObjectOf } from './kinds';
import type { KubeObject } from './objects';

/** Up to so many objects, one list costs less than a call for each that is needed. */
export const FEW = 20;
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The objects that a step may rest on. */
export interface Needs<T> {
  /** Asked for even if the watch has not told of them. */
  readonly names?: readonly string[];
  isNeeded?(object: T): boolean;
}

/**
 * Lists a kind in a namespace without reading all of it each time. A watch says which objects there are,
 * and those that a step may rest on are read from the API server. The whole list is read from there too
 * while the watch is down, or if one of those readings shows that it is behind.
 */
export class Neighbours<K extends KindName> {
  private readonly namespaces = new Map<string, Map<string, ObjectOf<K>>>();
  private isWatched = false;

  constructor(
    private readonly kube: KubeClient,
    private readonly kind: K,
  ) {}

  /** `listener` is told after the copy has changed, so a pass that it wakes sees the change. */
  watch(listener?: WatchListener<K>): () => void {
    const onLapse = (cause: string | undefined): void => {
      this.isWatched = cause === undefined;
    };
    const stop = this.kube.watch(this.kind, { onLapse }, (change, object) => {
      const { namespace = '', name } = object.metadata;
      const objects = this.namespaces.get(namespace) ?? new Map<string, ObjectOf<K>>();
      if (change === 'deleted') objects.delete(name);
      else objects.set(name, slim(object));
      if (objects.size > 0) this.namespaces.set(namespace, objects);
      else this.namespaces.delete(namespace);
      listener?.(change, object);
    });
    return () => {
      stop();
      this.isWatched = false;
      this.namespaces.clear();
    };
  }

  /** In order of name. One that is not needed may be the watch's copy, which lacks its status. */
  async list(
    namespace: string,
    needs: () => Needs<ObjectOf<K>> | Promise<Needs<ObjectOf<K>>>,
  ): Promise<readonly ObjectOf<K>[]> {
    const { kube, kind } = this;
    const copies = this.namespaces.get(namespace);
    if (!this.isWatched || !copies || copies.size <= FEW) return kube.list(kind, namespace);
    const { names = [], isNeeded = () => false } = await needs();
    const wanted = (): string[] => [
      ...new Set([...names, ...[...copies.values()].filter(isNeeded).map(nameOf)]),
    ];
    const reading = wanted().map(
      async (name) => [name, await kube.get(kind, namespace, name)] as const,
    );
    const live = new Map(await Promise.all(reading));
    // A watch tells of changes in order, so one that has Sluice's last write has all that came before it.
    const isCurrent = (name: string): boolean =>
      live.has(name) &&
      live.get(name)?.metadata.resourceVersion === copies.get(name)?.metadata.resourceVersion;
    if (!this.isWatched || ![...live.keys(), ...wanted()].every(isCurrent))
      return kube.list(kind, namespace);
    return [...copies.keys()].sort().flatMap((name) => live.get(name) ?? copies.get(name) ?? []);
  }
}

const nameOf = ({ metadata }: KubeObject): string => metadata.name;

/** Most of an object's bytes are in parts that say nothing about where requests go. */
function slim<T extends KubeObject>(object: T): T {
  const { managedFields, annotations: all = {}, ...metadata } = object.metadata;
  const { [LAST_APPLIED]: lastApplied, ...annotations } = all;
  return { ...object, metadata: { ...metadata, annotations }, status: undefined };
}

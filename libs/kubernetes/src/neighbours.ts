import type { KubeClient } from './client';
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

/** What a watch has told of one namespace. */
interface Copy<T> {
  readonly objects: Map<string, T>;
  /** The watch has listed, and has not broken since. */
  isLive: boolean;
  stop(): void;
}

/**
 * Lists a kind in a crowded namespace without reading all of it each time. A watch says which objects there
 * are, and those that a step may rest on are read from the API server. The whole list is read from there too
 * while the watch is down, or if one of those readings shows that it is behind.
 */
export class Neighbours<K extends KindName> {
  /** Absent in a process that watches nothing. */
  private copies: Map<string, Copy<ObjectOf<K>>> | undefined;

  constructor(
    private readonly kube: KubeClient,
    private readonly kind: K,
  ) {}

  /** From now on, each namespace that is found to be crowded is watched. Others cost no memory. */
  watch(): () => void {
    this.copies = new Map();
    return () => {
      this.copies?.forEach((copy) => copy.stop());
      this.copies = undefined;
    };
  }

  /** In order of name. One that is not needed may be the watch's copy, which lacks its status. */
  async list(
    namespace: string,
    needs: () => Needs<ObjectOf<K>> | Promise<Needs<ObjectOf<K>>>,
  ): Promise<readonly ObjectOf<K>[]> {
    const copy = this.copies?.get(namespace);
    const found = copy?.isLive && (await this.listFrom(copy, namespace, await needs()));
    if (found) return found;
    const all = await this.kube.list(this.kind, namespace);
    if (all.length > FEW && this.copies?.has(namespace) === false)
      this.copies.set(namespace, this.copyOf(namespace));
    return all;
  }

  /** Undefined if the copy cannot be trusted. */
  private async listFrom(
    copy: Copy<ObjectOf<K>>,
    namespace: string,
    { names = [], isNeeded = () => false }: Needs<ObjectOf<K>>,
  ): Promise<readonly ObjectOf<K>[] | undefined> {
    const { objects } = copy;
    const wanted = (): string[] => [
      ...new Set([...names, ...[...objects.values()].filter(isNeeded).map(nameOf)]),
    ];
    const reading = wanted().map(
      async (name) => [name, await this.kube.get(this.kind, namespace, name)] as const,
    );
    const live = new Map(await Promise.all(reading));
    // A watch tells of changes in order, so one that has Sluice's last write has all that came before it.
    const isCurrent = (name: string): boolean =>
      live.has(name) &&
      live.get(name)?.metadata.resourceVersion === objects.get(name)?.metadata.resourceVersion;
    if (!copy.isLive || ![...live.keys(), ...wanted()].every(isCurrent)) return undefined;
    return [...objects.keys()].sort().flatMap((name) => live.get(name) ?? objects.get(name) ?? []);
  }

  private copyOf(namespace: string): Copy<ObjectOf<K>> {
    const copy: Copy<ObjectOf<K>> = { objects: new Map(), isLive: false, stop: () => undefined };
    const onLapse = (cause: string | undefined): void => {
      copy.isLive = cause === undefined;
    };
    copy.stop = this.kube.watch(this.kind, { namespace, onLapse }, (change, object) => {
      if (change === 'deleted') copy.objects.delete(nameOf(object));
      else copy.objects.set(nameOf(object), slim(object));
    });
    return copy;
  }
}

const nameOf = ({ metadata }: KubeObject): string => metadata.name;

/** Most of an object's bytes are in parts that say nothing about where requests go. */
function slim<T extends KubeObject>(object: T): T {
  const { managedFields, annotations: all = {}, ...metadata } = object.metadata;
  const { [LAST_APPLIED]: lastApplied, ...annotations } = all;
  return { ...object, metadata: { ...metadata, annotations }, status: undefined };
}

import type { KindName, ObjectOf } from './kinds';
import type { Metadata } from './objects';
import type { NamespaceScope } from '@sluice/saga';

/**
 * The few Kubernetes calls that Sluice makes, with no cache behind them. Objects are plain JSON as
 * the API server sends it (times are strings), and nobody may mutate them. Calls reject with
 * `KubeError`. For a kind with no namespace, `namespace` is ignored.
 */
export interface KubeClient {
  /** The name of its cluster, as in a rollout's id: absent for the default cluster. */
  readonly cluster?: string | undefined;
  /** Undefined if there is no such object, or no such kind in this cluster. */
  get<K extends KindName>(
    kind: K,
    namespace: string,
    name: string,
  ): Promise<ObjectOf<K> | undefined>;
  /** Objects that have all of `labels`. Empty if there is no such kind in this cluster, or was none a moment ago. */
  list<K extends KindName>(
    kind: K,
    /** Undefined: all. */
    namespace: string | undefined,
    labels?: Labels,
  ): Promise<readonly ObjectOf<K>[]>;
  create<K extends KindName>(kind: K, object: NewObject): Promise<ObjectOf<K>>;
  /** A JSON merge patch. With `metadata.resourceVersion` in it, it is conditional. */
  patch<K extends KindName>(
    kind: K,
    namespace: string,
    name: string,
    patch: object,
    subresource?: 'status',
  ): Promise<ObjectOf<K>>;
  delete(kind: KindName, namespace: string, name: string, options?: DeleteOptions): Promise<void>;
  /** Deletes a pod within its disruption budgets, or rejects with status 429. */
  evict(namespace: string, name: string, options?: DeleteOptions): Promise<void>;
  /** The API server's time, in whole seconds as epoch milliseconds. */
  now(): Promise<number>;
  /**
   * Calls `listener` for each object that exists, then for each change, until the returned function
   * is called. It reconnects and lists again by itself, and waits for a kind that is not installed.
   * A long list does not hold up the changes: they are told meanwhile.
   * An object that went while it was not connected is told by its name, uid, labels and owners alone.
   */
  watch<K extends KindName>(kind: K, scope: WatchScope, listener: WatchListener<K>): () => void;
}

type Labels = Readonly<Record<string, string>>;

/** The client fills in `apiVersion` and `kind`. */
export interface NewObject {
  readonly metadata: Partial<Metadata> & { readonly generateName?: string };
  readonly [field: string]: unknown;
}

export interface DeleteOptions {
  readonly preconditions?: { readonly uid?: string; readonly resourceVersion?: string };
  readonly gracePeriodSeconds?: number;
  readonly propagationPolicy?: 'Background';
  readonly dryRun?: readonly ['All'];
}

export interface WatchScope {
  /** Absent: all namespaces. */
  readonly namespace?: string;
  /** Only objects in these namespaces. As with a label, one that leaves the scope is told as deleted. */
  readonly shard?: NamespaceScope;
  /** Only objects that carry this label, with any value. */
  readonly withLabel?: string;
  /** The listener reads only `metadata`, so the server need send no more. */
  readonly metadataOnly?: boolean;
  /** Awaited between the pages of a list, so that a listener with work to do for each object is not swamped. */
  readonly whenReady?: () => Promise<unknown>;
  /** Told why changes may be being missed, and told `undefined` after each complete list. */
  readonly onLapse?: (cause: string | undefined) => void;
}

export type WatchListener<K extends KindName> = (
  change: 'upserted' | 'deleted',
  object: ObjectOf<K>,
  /** It is from a list of several pages, as after a start, and so most likely no news. */
  isInBulk?: boolean,
) => void;

export class KubeError extends Error {
  /** `status` is the HTTP status, or 0 if no reply came: a write may then have gone through. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** No cluster is configured, as opposed to one that does not answer. */
export class NoCluster extends KubeError {}

import type { Labels } from '@sluice/domain';
import {
  KINDS,
  KubeError,
  type DeleteOptions,
  type KindName,
  type KubeObject,
  type NewObject,
  type ObjectOf,
  type Pod,
  type WatchListener,
  type WatchScope,
} from '@sluice/kubernetes';
import {
  entry,
  hasLabels,
  isTerminating,
  mergePatch,
  shortHash,
  specOf,
  timestamp,
  type Clock,
} from '@sluice/lab-world';
import { guardQuota } from './quotas';
import { validate } from './validation';

interface Watcher {
  readonly scope: WatchScope;
  readonly listener: WatchListener<KindName>;
}

interface Change {
  readonly kind: KindName;
  readonly now: KubeObject | undefined;
  readonly before: KubeObject | undefined;
}

interface Patch {
  readonly metadata?: { readonly resourceVersion?: string; readonly uid?: string };
  readonly status?: unknown;
}

const DEFAULT_GRACE_SECONDS = 30;
const WITHOUT_GENERATION: readonly KindName[] = ['Service', 'Namespace', 'Node'];

/** Argo defines these with no status subresource. */
const WITH_PLAIN_STATUS: readonly KindName[] = ['AnalysisRun', 'Experiment'];

const EVERYWHERE = '';

/** The objects of one kind in one namespace, and those who watch just these. */
interface ObjectStore {
  readonly objects: Map<string, KubeObject>;
  readonly watchers: Set<Watcher>;
}

const EMPTY: ObjectStore = { objects: new Map(), watchers: new Set() };

const inScope = ({ metadata }: KubeObject, { withLabel }: WatchScope): boolean =>
  !withLabel || metadata.labels?.[withLabel] !== undefined;

/** What kube-apiserver does with objects, at once and in memory. Stored objects never change. */
export class ApiServer {
  /** A mutating admission hook for new pods. */
  admitPod: (pod: Pod) => Pod = (pod) => pod;
  /** Told of each patch that changed nothing, which no watch shows. */
  onIdleWrite: (kind: KindName, name: string) => void = () => undefined;

  private readonly stores = new Map<KindName, Map<string, ObjectStore>>();
  private readonly lastWrites = new Map<KindName, number>();
  private readonly undelivered: Change[] = [];
  /** The last resourceVersion. */
  version = 0;

  constructor(readonly clock: Clock) {}

  get<K extends KindName>(kind: K, namespace: string, name: string): ObjectOf<K> | undefined {
    return this.findStore(kind, namespace)?.objects.get(name) as ObjectOf<K> | undefined;
  }

  /** With no namespace, those of all. */
  list<K extends KindName>(kind: K, namespace = EVERYWHERE, labels?: Labels): ObjectOf<K>[] {
    const found: KubeObject[] = [];
    for (const { objects } of this.storesIn(kind, namespace)) {
      for (const object of objects.values())
        if (hasLabels(object.metadata.labels, labels)) found.push(object);
    }
    return found as ObjectOf<K>[];
  }

  /** As `list`, for a reader that takes a page at a time. It has each object as that is when its turn comes. */
  *scan(kind: KindName, namespace: string): Generator<KubeObject, undefined> {
    for (const { objects } of this.storesIn(kind, namespace)) yield* objects.values();
  }

  create<K extends KindName>(kind: K, { status, ...given }: NewObject): ObjectOf<K> {
    const { generateName } = given.metadata as { generateName?: string };
    const serial = String(++this.version);
    const name = given.metadata.name ?? `${generateName}${shortHash(serial).slice(1, 8)}`;
    if (this.get(kind, given.metadata.namespace ?? '', name)) {
      throw new KubeError(409, `${KINDS[kind].plural} "${name}" already exists`);
    }
    const drafted: KubeObject = {
      ...given,
      ...(WITH_PLAIN_STATUS.includes(kind) && status !== undefined && { status }),
      apiVersion: KINDS[kind].apiVersion,
      kind,
      metadata: {
        ...given.metadata,
        name,
        uid: `uid-${serial}`,
        resourceVersion: serial,
        creationTimestamp: timestamp(this.clock.now()),
        ...(WITHOUT_GENERATION.includes(kind) ? {} : { generation: 1 }),
      },
    };
    const object = kind === 'Pod' ? this.admitPod(drafted as Pod) : drafted;
    validate(kind, object, undefined);
    const { namespace } = object.metadata;
    for (const quota of kind === 'Pod' ? this.list('ResourceQuota', namespace) : [])
      guardQuota(quota, object as Pod, this.list('Pod', namespace));
    this.store({ kind, now: object, before: undefined });
    return object as ObjectOf<K>;
  }

  patch<K extends KindName>(
    kind: K,
    namespace: string,
    name: string,
    patch: object,
    subresource?: 'status',
  ): ObjectOf<K> {
    const { status, ...declared }: Patch = patch;
    const before: KubeObject = this.existing(kind, namespace, name, declared.metadata);
    const patched = mergePatch(
      before,
      subresource ? { status } : WITH_PLAIN_STATUS.includes(kind) ? patch : declared,
    );
    if (patched === before) {
      if (!subresource) this.onIdleWrite(kind, name);
      return before as ObjectOf<K>;
    }
    if (!subresource) validate(kind, patched, before);
    if (kind !== 'Pod' && isTerminating(before) && !patched.metadata.finalizers?.length) {
      this.store({ kind, now: undefined, before });
      return patched as ObjectOf<K>;
    }
    const { generation } = before.metadata;
    const respecified = generation !== undefined && !subresource && 'spec' in declared;
    const bump = respecified && specOf(patched) !== specOf(before);
    return this.update(kind, before, patched, bump ? { generation: generation + 1 } : {});
  }

  delete(kind: KindName, namespace: string, name: string, options: DeleteOptions = {}): void {
    const before = this.existing(kind, namespace, name, options.preconditions);
    const spec = specOf<Pod['spec']>(before);
    const grace =
      options.gracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
    const { finalizers = [], generation } = before.metadata;
    if (kind !== 'Pod' && finalizers.length > 0) {
      if (isTerminating(before)) return;
      this.update(kind, before, before, {
        deletionTimestamp: timestamp(this.clock.now()),
        ...(generation && { generation: generation + 1 }),
      });
    } else if (kind !== 'Pod' || !spec.nodeName || grace === 0) {
      this.store({ kind, now: undefined, before });
    } else if (!isTerminating(before)) {
      this.update(kind, before, before, {
        deletionTimestamp: timestamp(this.clock.now() + grace * 1000),
        deletionGracePeriodSeconds: grace,
      });
    }
  }

  /** Stores an object as it is, with its status and its uid, as a restore of etcd would. */
  restore(kind: KindName, object: KubeObject): void {
    const metadata = { ...object.metadata, resourceVersion: String(++this.version) };
    this.store({ kind, now: { ...object, metadata }, before: undefined });
  }

  /** It has no past, so it begins with the objects that are newer than the version `from`. */
  watch<K extends KindName>(
    kind: K,
    scope: WatchScope,
    listener: WatchListener<K>,
    from = 0,
  ): () => void {
    const watcher = { scope, listener } as Watcher;
    const { watchers } = this.storeOf(kind, scope.namespace);
    watchers.add(watcher);
    const hasNews = (this.lastWrites.get(kind) ?? 0) > from;
    for (const object of hasNews ? this.list<KindName>(kind, scope.namespace) : []) {
      if (inScope(object, scope) && Number(object.metadata.resourceVersion) > from)
        watcher.listener('upserted', object);
    }
    scope.onLapse?.(undefined);
    return () => watchers.delete(watcher);
  }

  /** The object, if it exists and meets the preconditions. */
  existing<K extends KindName>(
    kind: K,
    namespace: string,
    name: string,
    { uid, resourceVersion }: Patch['metadata'] = {},
  ): ObjectOf<K> {
    const object = this.get(kind, namespace, name);
    if (!object) throw new KubeError(404, `${KINDS[kind].plural} "${name}" not found`);
    const { metadata } = object;
    if (
      (uid && uid !== metadata.uid) ||
      (resourceVersion && resourceVersion !== metadata.resourceVersion)
    ) {
      throw new KubeError(409, `${KINDS[kind].plural} "${name}" has been modified`);
    }
    return object;
  }

  private storesIn(kind: KindName, namespace: string): Iterable<ObjectStore> {
    if (namespace) return [this.findStore(kind, namespace) ?? EMPTY];
    return this.stores.get(kind)?.values() ?? [];
  }

  private findStore(kind: KindName, namespace: string): ObjectStore | undefined {
    return this.stores.get(kind)?.get(KINDS[kind].namespaced ? namespace : EVERYWHERE);
  }

  private storeOf(kind: KindName, namespace = EVERYWHERE): ObjectStore {
    const stores = entry(this.stores, kind, () => new Map<string, ObjectStore>());
    const key = KINDS[kind].namespaced ? namespace : EVERYWHERE;
    return entry(stores, key, () => ({ objects: new Map(), watchers: new Set() }));
  }

  private update<K extends KindName>(
    kind: K,
    before: KubeObject,
    next: KubeObject,
    fields: Partial<KubeObject['metadata']>,
  ): ObjectOf<K> {
    const resourceVersion = String(++this.version);
    const now = { ...next, metadata: { ...next.metadata, ...fields, resourceVersion } };
    this.store({ kind, now, before });
    return now as ObjectOf<K>;
  }

  private store(change: Change): void {
    const { kind, now, before } = change;
    const { objects } = this.storeOf(kind, (now ?? before)?.metadata.namespace);
    this.lastWrites.set(kind, this.version);
    if (now) objects.set(now.metadata.name, now);
    else if (before) objects.delete(before.metadata.name);
    // A listener may write. Its change waits here, so that every watcher sees the same order.
    if (this.undelivered.push(change) > 1) return;
    try {
      for (const next of this.undelivered) this.deliver(next);
    } finally {
      this.undelivered.length = 0;
    }
  }

  private deliver({ kind, now, before }: Change): void {
    const [own, all] = [
      this.storeOf(kind, (now ?? before)?.metadata.namespace),
      this.storeOf(kind),
    ];
    for (const { watchers } of own === all ? [all] : [own, all]) {
      for (const { scope, listener } of watchers) {
        if (now && inScope(now, scope)) listener('upserted', now);
        else if (before && inScope(before, scope)) listener('deleted', before);
      }
    }
  }
}

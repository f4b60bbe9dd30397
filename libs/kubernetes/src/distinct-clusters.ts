import { DEFAULT_CLUSTER } from '@sluice/domain';
import { messageOf } from '@sluice/util';
import { KubeError, type KubeClient } from './client';
import { type KindName } from './kinds';

/** An API server makes this Service for itself, so its uid tells clusters apart with no further right. */
const OWN_SERVICE = { component: 'apiserver', provider: 'kubernetes' };
/** How long a cluster waits, once, to hear which the earlier ones are. One that is away has no say. */
const PATIENCE_MS = 1000;
const RETRY_MS = 1000;

interface Entry {
  readonly kube: KubeClient;
  /** Absent: all. */
  readonly namespaces: readonly string[] | undefined;
  asking?: Promise<void> | undefined;
  uid?: string | undefined;
}

/**
 * Two names for one cluster would give each of its Rollout objects two streams. So of two entries that
 * lead to one cluster and share a namespace, the later gets a client that refuses every call.
 */
export class DistinctClusters {
  private readonly entries: Entry[] = [];

  constructor(private readonly sleep: (ms: number) => Promise<void>) {}

  /** `onError` is told why a watch cannot start yet. */
  add(
    kube: KubeClient,
    namespaces: Entry['namespaces'],
    onError: (kind: KindName, error: unknown) => void = () => undefined,
  ): KubeClient {
    const own: Entry = { kube, namespaces };
    const rivals = this.entries.filter((earlier) => shareNamespace(earlier, own));
    this.entries.push(own);
    if (rivals.length === 0) return kube;

    const twin = (): Entry | undefined => rivals.find(({ uid }) => uid && uid === own.uid);
    let heard: Promise<unknown> | undefined;
    const check = async (): Promise<void> => {
      const answers = Promise.allSettled(rivals.map((rival) => this.identify(rival)));
      await this.identify(own);
      await (heard ??= Promise.race([answers, this.sleep(PATIENCE_MS)]));
      const found = twin();
      if (!found) return;
      const names = `${found.kube.cluster ?? DEFAULT_CLUSTER} and ${kube.cluster}`;
      throw new KubeError(
        0,
        `the clusters ${names} are one cluster and share a namespace, so ${kube.cluster} is not served: correct SLUICE_CONFIG`,
      );
    };
    return {
      cluster: kube.cluster,
      get: (...args) => check().then(() => kube.get(...args)),
      list: (...args) => check().then(() => kube.list(...args)),
      create: (...args) => check().then(() => kube.create(...args)),
      patch: (...args) => check().then(() => kube.patch(...args)),
      delete: (...args) => check().then(() => kube.delete(...args)),
      evict: (...args) => check().then(() => kube.evict(...args)),
      now: () => check().then(() => kube.now()),
      watch: (kind, scope, listener) =>
        this.once(
          check,
          () => kube.watch(kind, scope, (...change) => void (twin() ?? listener(...change))),
          (error) => {
            scope.onLapse?.(messageOf(error));
            onError(kind, error);
          },
        ),
    };
  }

  /** A failure is kept for a moment, so that a cluster which is away is not asked at each call of another. */
  private identify(entry: Entry): Promise<void> {
    return (entry.asking ??= entry.kube.list('Service', 'default', OWN_SERVICE).then(
      (services) => {
        entry.uid = services.find(({ metadata }) => metadata.name === 'kubernetes')?.metadata.uid;
      },
      (error: unknown) => {
        void this.sleep(RETRY_MS).then(() => (entry.asking = undefined));
        throw error;
      },
    ));
  }

  /** Starts a watch as soon as `check` passes. Returns the function that stops it. */
  private once(
    check: () => Promise<void>,
    start: () => () => void,
    onError: (error: unknown) => void,
  ): () => void {
    let isStopped = false;
    let stop: (() => void) | undefined;
    const attempt = (): void =>
      void check().then(
        () => (stop = isStopped ? undefined : start()),
        async (error: unknown) => {
          onError(error);
          await this.sleep(RETRY_MS);
          if (!isStopped) attempt();
        },
      );
    attempt();
    return () => {
      isStopped = true;
      stop?.();
    };
  }
}

function shareNamespace({ namespaces: a }: Entry, { namespaces: b }: Entry): boolean {
  return !a || !b || a.some((namespace) => b.includes(namespace));
}

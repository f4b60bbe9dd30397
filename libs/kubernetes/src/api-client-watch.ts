import { messageOf } from '@sluice/util';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeError } from './client';
import type { KubeObject } from './objects';

export interface Listing<T> {
  readonly items: readonly T[];
  /** Absent if the cluster has no such kind. */
  readonly resourceVersion?: string;
}

export type WatchEvent<T> =
  | { readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; readonly object: T }
  | { readonly type: 'ERROR'; readonly object: { code?: number; message?: string } };

export interface WatchSource<T> {
  list(signal: AbortSignal): Promise<Listing<T>>;
  /** Resolves when the server ends the stream, and rejects if it outlives its time. */
  follow(from: string, signal: AbortSignal, onEvent: (event: WatchEvent<T>) => void): Promise<void>;
}

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 10_000;
/** A stream that ends sooner than this counts as a failure, so that it cannot become a hot loop. */
const SHORTEST_STREAM_MS = 500;

/** Keeps a listener up to date with a set of objects, whatever happens to the connection. */
export class Watch<T extends KubeObject> {
  private readonly known = new Map<string, T>();
  private readonly stopping = new AbortController();
  private retryMs = FIRST_RETRY_MS;

  constructor(
    private readonly source: WatchSource<T>,
    private readonly listener: (change: 'upserted' | 'deleted', object: T) => void,
    private readonly onError: (error: unknown) => void,
    private readonly onLapse?: (cause: string | undefined) => void,
  ) {}

  stop(): void {
    this.stopping.abort();
  }

  async run(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      try {
        const { items, resourceVersion } = await this.source.list(signal);
        this.replace(items);
        if (!signal.aborted) this.onLapse?.(undefined);
        if (resourceVersion !== undefined) await this.follow(resourceVersion);
      } catch (error) {
        const expired = error instanceof KubeError && error.status === 410;
        if (!signal.aborted && !expired) this.onError(error);
        if (!signal.aborted) this.onLapse?.(messageOf(error));
      }
      const jittered = this.retryMs * (0.5 + Math.random() / 2);
      this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
      await sleep(jittered, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Resumes after each orderly end. Any other end leads to a new list, which misses nothing. */
  private async follow(from: string): Promise<void> {
    const { signal } = this.stopping;
    let version = from;
    while (!signal.aborted) {
      const began = performance.now();
      const lasted = (): boolean => performance.now() - began >= SHORTEST_STREAM_MS;
      try {
        await this.source.follow(version, signal, (event) => {
          if (event.type === 'ERROR') {
            const { code = 0, message = 'no reason given' } = event.object;
            throw new KubeError(code, `Kubernetes ended a watch: ${message}`);
          }
          version = event.object.metadata.resourceVersion;
          if (event.type === 'DELETED') this.tell('deleted', event.object);
          else if (event.type !== 'BOOKMARK') this.tell('upserted', event.object);
        });
      } finally {
        if (lasted()) this.retryMs = FIRST_RETRY_MS;
      }
      if (lasted()) continue;
      if (!signal.aborted) this.onLapse?.('Kubernetes ended a watch as soon as it began');
      return;
    }
  }

  private replace(items: readonly T[]): void {
    const listed = new Set(items.map(({ metadata }) => metadata.uid));
    for (const [uid, object] of this.known) if (!listed.has(uid)) this.tell('deleted', object);
    for (const object of items) {
      const { uid, resourceVersion } = object.metadata;
      const before = this.known.get(uid);
      if (before?.metadata.resourceVersion !== resourceVersion) this.tell('upserted', object);
    }
  }

  private tell(change: 'upserted' | 'deleted', object: T): void {
    if (this.stopping.signal.aborted) return;
    if (change === 'deleted') this.known.delete(object.metadata.uid);
    else this.known.set(object.metadata.uid, traceOf(object));
    try {
      this.listener(change, object);
    } catch (error) {
      this.onError(error);
    }
  }
}

/** Enough to tell of an object's deletion. A large cluster's objects are not kept whole. */
function traceOf<T extends KubeObject>({ metadata }: T): T {
  const { namespace, name, uid, resourceVersion, labels, ownerReferences } = metadata;
  return { metadata: { namespace, name, uid, resourceVersion, labels, ownerReferences } } as T;
}

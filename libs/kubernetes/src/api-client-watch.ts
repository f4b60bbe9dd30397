import { messageOf } from '@sluice/util';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeError, type WatchScope } from './client';
import type { KubeObject } from './objects';
import { keyOf, namespaceOf, Traces } from './watch-traces';

export interface Page<T> {
  readonly items: readonly T[];
  /** The same for all pages of one list. */
  readonly resourceVersion: string;
  /** Absent on the last. */
  readonly next?: (() => Promise<Page<T>>) | undefined;
}

export type WatchEvent<T> =
  | { readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; readonly object: T }
  | { readonly type: 'ERROR'; readonly object: { code?: number; message?: string } };

export interface WatchSource<T> {
  readonly cluster?: string | undefined;
  /** The first page. Undefined if the cluster has no such kind. */
  list(signal: AbortSignal): Promise<Page<T> | undefined>;
  /** Resolves when the server ends the stream, and rejects if it outlives its time. */
  follow(from: string, signal: AbortSignal, onEvent: (event: WatchEvent<T>) => void): Promise<void>;
}

type Change = 'upserted' | 'deleted';

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 10_000;
/** A stream that ends sooner than this counts as a failure, so that it cannot become a hot loop. */
const SHORTEST_STREAM_MS = 500;

/** Keeps a listener up to date with a set of objects, whatever happens to the connection. */
export class Watch<T extends KubeObject> {
  private readonly known = new Traces<T>();
  private isStopped = false;
  /** Ends the list and the stream that are under way, or the pause after them. */
  private attempt = new AbortController();
  /** While a list is being read: the objects that the stream has told of since, which the list has an older version of. */
  private streamed: Set<string> | undefined;
  private retryMs = FIRST_RETRY_MS;

  constructor(
    private readonly source: WatchSource<T>,
    private readonly scope: Pick<WatchScope, 'shard' | 'whenReady' | 'onLapse'>,
    private readonly listener: (change: Change, object: T, isInBulk: boolean) => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  stop(): void {
    this.isStopped = true;
    this.attempt.abort();
  }

  async run(): Promise<void> {
    const unsubscribe = this.scope.shard?.onChange((hasGrown) =>
      hasGrown ? this.attempt.abort() : this.dropThoseOutOfScope(),
    );
    while (!this.isStopped) {
      const { signal } = (this.attempt = new AbortController());
      try {
        await this.listAndFollow(signal);
      } catch (error) {
        const expired = error instanceof KubeError && error.status === 410;
        if (!signal.aborted && !expired) this.onError(error);
        if (!signal.aborted) this.scope.onLapse?.(messageOf(error));
      }
      if (signal.aborted) continue;
      const jittered = this.retryMs * (0.5 + Math.random() / 2);
      this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
      await sleep(jittered, undefined, { signal }).catch(() => undefined);
    }
    unsubscribe?.();
  }

  /** The stream opens after the first page, since the whole list of a large cluster can take a minute. */
  private async listAndFollow(outer: AbortSignal): Promise<void> {
    const ending = new AbortController();
    const signal = AbortSignal.any([outer, ending.signal]);
    const first = await this.source.list(signal);
    const listing = this.replaceWith(first, signal);
    if (!first) return listing;
    const following = this.follow(first.resourceVersion, signal);
    // The list is read to its end even if the stream fails, so that it still tells what has changed.
    following.catch(() => undefined);
    try {
      await listing;
      await following;
      if (!signal.aborted) this.scope.onLapse?.('Kubernetes ended a watch as soon as it began');
    } finally {
      ending.abort();
    }
  }

  private async replaceWith(first: Page<T> | undefined, signal: AbortSignal): Promise<void> {
    const streamed = (this.streamed = new Set<string>());
    const unlisted = new Set(this.known.keys());
    const isInBulk = !!first?.next;
    for (let page = first; page; page = await page.next?.()) {
      signal.throwIfAborted();
      for (const object of page.items) {
        const key = keyOf(object);
        unlisted.delete(key);
        if (!streamed.has(key)) this.take('upserted', object, isInBulk);
      }
      if (page.next) await this.scope.whenReady?.();
    }
    for (const key of unlisted)
      if (!streamed.has(key)) this.tell('deleted', this.known.get(key), isInBulk);
    this.streamed = undefined;
    if (!signal.aborted) this.scope.onLapse?.(undefined);
  }

  /** Resumes after each orderly end. Any other end leads to a new list, which misses nothing. */
  private async follow(from: string, signal: AbortSignal): Promise<void> {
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
          if (event.type === 'BOOKMARK' || signal.aborted) return;
          this.streamed?.add(keyOf(event.object));
          this.take(event.type === 'DELETED' ? 'deleted' : 'upserted', event.object, false);
        });
      } finally {
        if (lasted()) this.retryMs = FIRST_RETRY_MS;
      }
      if (!lasted()) return;
    }
  }

  private take(change: Change, object: T, isInBulk: boolean): void {
    const { namespace = '', uid, resourceVersion } = object.metadata;
    const before = this.known.get(keyOf(object));
    const isInScope = this.isInScope(namespace);
    if (before && (!isInScope || before.metadata.uid !== uid))
      this.tell('deleted', before, isInBulk);
    if (!isInScope) return;
    const isKnown =
      before?.metadata.resourceVersion === resourceVersion && before.metadata.uid === uid;
    if (change === 'deleted' || !isKnown) this.tell(change, object, isInBulk);
  }

  private dropThoseOutOfScope(): void {
    for (const key of this.known.keys())
      if (!this.isInScope(namespaceOf(key))) this.tell('deleted', this.known.get(key), true);
  }

  private isInScope(namespace: string): boolean {
    return this.scope.shard?.has({ cluster: this.source.cluster, namespace }) ?? true;
  }

  private tell(change: Change, object: T | undefined, isInBulk: boolean): void {
    if (this.isStopped || !object) return;
    if (change === 'deleted') this.known.delete(object);
    else this.known.set(object);
    try {
      this.listener(change, object, isInBulk);
    } catch (error) {
      this.onError(error);
    }
  }
}

import { formatRolloutId } from '@sluice/domain';
import { CorruptStream } from '@sluice/event-store';
import { isGone, KubeError } from '@sluice/kubernetes';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import { ObjectSync, type ObjectVersion, type SyncPorts } from './object-sync';
import { idOf, isOffline, readingOf, statusIn, type RolloutObject } from './rollout-object';
import type { Shard } from '@sluice/saga';

export interface IntakeOptions extends SyncPorts {
  readonly instance: string;
  /** Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
  readonly shard: Shard;
  /** Told of each new version at once, whether or not the log can take it. */
  onChange(stream: string): void;
  sleep(ms: number): Promise<void>;
  onError(stream: string, error: unknown): void;
}

/** One object's versions that are still to be taken, oldest first. */
interface ObjectQueue {
  readonly waiting: RolloutObject[];
  newest: RolloutObject;
  taken?: ObjectVersion;
  isAsked: boolean;
  isBusy: boolean;
  /** An older version has come: the watch is behind a write, or etcd has been restored. */
  isInDoubt?: boolean;
}

/** Past this many, as while the database is away, the oldest are known only by their result. */
const MOST_WAITING = 100;
const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 15_000;

/**
 * Serves the Rollout objects that bear this Sluice's label. It takes each version in the order of
 * the watch, so that an abort and then a fix are not mistaken for a fix and then its abort. Both
 * workers of a namespace do so; the log lets only the first record one.
 */
export class Intake {
  private readonly queues = new Map<string, ObjectQueue>();
  private readonly sync: ObjectSync;
  private readonly rounds = new Set<Promise<void>>();
  private retries = 0;

  constructor(private readonly options: IntakeOptions) {
    this.sync = new ObjectSync(options);
  }

  /** Returns the function that stops it. */
  watch(): () => void {
    const { kube, instance, namespaces, shard, wake } = this.options;
    const whenReady = (): Promise<unknown> => Promise.allSettled(this.rounds);
    const scope = { shard, withLabel: INSTANCE_LABEL, whenReady };
    const stop = kube.watch('Rollout', scope, (change, object) => {
      const { namespace = '', labels, uid } = object.metadata;
      if (namespaces?.includes(namespace) === false) return;
      const stream = formatRolloutId(idOf(kube, object));
      if (change === 'upserted' && labels?.[INSTANCE_LABEL] === instance && !isGone(object)) {
        this.offer(stream, object);
        return;
      }
      if (!shard.hasStream(stream)) this.queues.delete(stream);
      const queue = this.queues.get(stream);
      if (!queue || queue.newest.metadata.uid !== uid) return;
      // News of a label's loss may come after that of its return, and must not end the queue for good.
      if (versionOf(object) < versionOf(queue.newest)) this.offer(stream, object);
      else this.queues.delete(stream);
      // The pass finds out whether the object is still Sluice's.
      wake(stream);
    });
    return () => {
      stop();
      this.queues.clear();
    };
  }

  /** Brings an object's status up to date, if the stream has one. */
  refresh(stream: string): void {
    const queue = this.queues.get(stream);
    if (!queue) return;
    queue.isAsked = true;
    if (!queue.isBusy) void this.serve(stream, queue);
  }

  /** Ends every pause after a failure, as when the database is back. */
  retryNow(): void {
    this.retries++;
  }

  private offer(stream: string, whole: RolloutObject): void {
    const object = withoutFieldSets(whole);
    const known = this.queues.get(stream);
    if (known && versionOf(object) <= versionOf(known.newest)) {
      if (versionOf(object) === versionOf(known.newest)) return;
      known.isInDoubt = true;
      return this.refresh(stream);
    }
    this.options.onChange(stream);
    const queue = known ?? { waiting: [], newest: object, isAsked: false, isBusy: false };
    queue.newest = object;
    if (queue.waiting.push(object) > MOST_WAITING) queue.waiting.splice(1, 1);
    this.queues.set(stream, queue);
    this.refresh(stream);
  }

  private async serve(stream: string, queue: ObjectQueue): Promise<void> {
    queue.isBusy = true;
    for (let failures = 0; queue.isAsked && this.queues.get(stream) === queue;) {
      queue.isAsked = false;
      const round = this.round(stream, queue, failures > 0);
      this.rounds.add(round);
      try {
        await round.finally(() => this.rounds.delete(round));
        failures = 0;
      } catch (error) {
        queue.isAsked = true;
        const isOutrun = error instanceof KubeError && [404, 409].includes(error.status);
        if (!isOutrun) this.options.onError(stream, error);
        await this.pause(queue, isOutrun, Math.min(LONGEST_RETRY_MS, RETRY_MS * 2 ** failures++));
      }
    }
    queue.isBusy = false;
  }

  private async round(stream: string, queue: ObjectQueue, isRetry: boolean): Promise<void> {
    if (queue.isInDoubt || (isRetry && queue.waiting.length === 0))
      await this.lookAgain(stream, queue);
    if (isOffline(queue.newest)) await this.sync.catchUp(queue.newest).catch(unlessCorrupt);
    skipToAbort(queue);
    do {
      const [object] = queue.waiting;
      const seen = object ? { object, reading: readingOf(object) } : queue.taken;
      if (!seen) return;
      // With nothing new it is taken once more, since a restored log may have forgotten it.
      await this.sync.take(seen, queue.taken?.object).catch((error: unknown) => {
        unlessCorrupt(error);
        // Its pass still makes the safe moves.
        if (object) this.options.wake(stream);
      });
      queue.taken = seen;
      if (object) queue.waiting.shift();
    } while (queue.waiting.length > 0);
    const written = await this.sync.publish(queue.taken);
    if (written && this.queues.get(stream) === queue) this.offer(stream, written);
  }

  /** In case the watch has lost the version that a write has run into. */
  private async lookAgain(stream: string, queue: ObjectQueue): Promise<void> {
    const { kube, instance } = this.options;
    const { namespace, name } = idOf(kube, queue.newest);
    const newest = versionOf(queue.newest);
    const object = await kube.get('Rollout', namespace, name);
    queue.isInDoubt = false;
    if (object?.metadata.labels?.[INSTANCE_LABEL] !== instance) this.queues.delete(stream);
    else if (versionOf(object) < newest) {
      queue.waiting.splice(0, Infinity, object);
      queue.newest = object;
      this.options.onChange(stream);
    } else if (versionOf(object) > versionOf(queue.newest)) this.offer(stream, object);
  }

  /** The version that has outrun a write is on its way, and ends the pause when it comes. */
  private async pause(queue: ObjectQueue, isOutrun: boolean, ms: number): Promise<void> {
    const { retries } = this;
    const step = isOutrun ? RETRY_MS / 20 : RETRY_MS;
    const isOver = (): boolean => this.retries > retries || (isOutrun && queue.waiting.length > 0);
    for (let left = ms; left > 0 && !isOver(); left -= step) await this.options.sleep(step);
  }
}

/** The version with an abort has every earlier edit in it, and no promotion may be acted on before it. */
function skipToAbort({ waiting, taken }: ObjectQueue): void {
  const aborts = [taken?.object, ...waiting].map((each) => each && statusIn(each).abort === true);
  const first = waiting.findIndex((_, index) => aborts[index + 1] && !aborts[index]);
  if (first > 0) waiting.splice(0, first);
}

/** Each object is kept for as long as it is served, and these are its largest part. */
function withoutFieldSets(object: RolloutObject): RolloutObject {
  const managedFields = object.metadata.managedFields?.map(({ manager, time }) => ({
    manager,
    time,
  }));
  return managedFields ? { ...object, metadata: { ...object.metadata, managedFields } } : object;
}

function unlessCorrupt(error: unknown): void {
  if (!(error instanceof CorruptStream)) throw error;
}

function versionOf({ metadata }: RolloutObject): number {
  return Number(metadata.resourceVersion);
}

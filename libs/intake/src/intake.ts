import { formatRolloutId } from '@sluice/domain';
import { CorruptStream } from '@sluice/event-store';
import { KubeError } from '@sluice/kubernetes';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import { ObjectSync, type Sighting, type SyncPorts } from './object-sync';
import { idOf, isOffline, readingOf, statusIn, type RolloutObject } from './rollout-object';

export interface IntakeOptions extends SyncPorts {
  readonly instance: string;
  /** Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
  /** Told of each new version at once, whether or not the log can take it. */
  onChange(stream: string): void;
  sleep(ms: number): Promise<void>;
  onError(stream: string, error: unknown): void;
}

/** One object's versions that are still to be taken, oldest first. */
interface Line {
  readonly waiting: RolloutObject[];
  newest: RolloutObject;
  taken?: Sighting;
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
 * the watch, so that an abort and then a fix are not mistaken for a fix and then its abort. Every
 * worker does so; the log lets only the first record one.
 */
export class Intake {
  private readonly lines = new Map<string, Line>();
  private readonly sync: ObjectSync;
  private retries = 0;

  constructor(private readonly options: IntakeOptions) {
    this.sync = new ObjectSync(options);
  }

  /** Returns the function that stops it. */
  watch(): () => void {
    const { kube, instance, namespaces, wake } = this.options;
    const stop = kube.watch('Rollout', { withLabel: INSTANCE_LABEL }, (change, object) => {
      const { namespace = '', labels, deletionTimestamp, uid } = object.metadata;
      if (namespaces?.includes(namespace) === false) return;
      const stream = formatRolloutId(idOf(object));
      if (change === 'upserted' && labels?.[INSTANCE_LABEL] === instance && !deletionTimestamp) {
        this.offer(stream, object);
        return;
      }
      const line = this.lines.get(stream);
      if (!line || line.newest.metadata.uid !== uid) return;
      // News of a label's loss may come after that of its return, and must not end the line for good.
      if (versionOf(object) < versionOf(line.newest)) this.offer(stream, object);
      else this.lines.delete(stream);
      // The pass finds out whether the object is still Sluice's.
      wake(stream);
    });
    return () => {
      stop();
      this.lines.clear();
    };
  }

  /** Brings an object's status up to date, if the stream has one. */
  refresh(stream: string): void {
    const line = this.lines.get(stream);
    if (!line) return;
    line.isAsked = true;
    if (!line.isBusy) void this.serve(stream, line);
  }

  /** Ends every pause after a failure, as when the database is back. */
  retryNow(): void {
    this.retries++;
  }

  private offer(stream: string, object: RolloutObject): void {
    const known = this.lines.get(stream);
    if (known && versionOf(object) <= versionOf(known.newest)) {
      if (versionOf(object) === versionOf(known.newest)) return;
      known.isInDoubt = true;
      return this.refresh(stream);
    }
    this.options.onChange(stream);
    const line = known ?? { waiting: [], newest: object, isAsked: false, isBusy: false };
    line.newest = object;
    if (line.waiting.push(object) > MOST_WAITING) line.waiting.splice(1, 1);
    this.lines.set(stream, line);
    this.refresh(stream);
  }

  private async serve(stream: string, line: Line): Promise<void> {
    line.isBusy = true;
    for (let failures = 0; line.isAsked && this.lines.get(stream) === line;) {
      line.isAsked = false;
      try {
        await this.round(stream, line, failures > 0);
        failures = 0;
      } catch (error) {
        line.isAsked = true;
        const isOutrun = error instanceof KubeError && [404, 409].includes(error.status);
        if (!isOutrun) this.options.onError(stream, error);
        await this.pause(line, isOutrun, Math.min(LONGEST_RETRY_MS, RETRY_MS * 2 ** failures++));
      }
    }
    line.isBusy = false;
  }

  private async round(stream: string, line: Line, isRetry: boolean): Promise<void> {
    if (line.isInDoubt || (isRetry && line.waiting.length === 0))
      await this.lookAgain(stream, line);
    if (isOffline(line.newest)) await this.sync.catchUp(line.newest).catch(unlessCorrupt);
    skipToAbort(line);
    do {
      const [object] = line.waiting;
      const sighting = object ? { object, reading: readingOf(object) } : line.taken;
      if (!sighting) return;
      // With nothing new it is taken once more, since a restored log may have forgotten it.
      await this.sync.take(sighting, line.taken?.object).catch((error: unknown) => {
        unlessCorrupt(error);
        // Its pass still makes the safe moves.
        if (object) this.options.wake(stream);
      });
      line.taken = sighting;
      if (object) line.waiting.shift();
    } while (line.waiting.length > 0);
    const written = await this.sync.publish(line.taken);
    if (written && this.lines.get(stream) === line) this.offer(stream, written);
  }

  /** In case the watch has lost the version that a write has run into. */
  private async lookAgain(stream: string, line: Line): Promise<void> {
    const { kube, instance } = this.options;
    const { namespace, name } = idOf(line.newest);
    const newest = versionOf(line.newest);
    const object = await kube.get('Rollout', namespace, name);
    line.isInDoubt = false;
    if (object?.metadata.labels?.[INSTANCE_LABEL] !== instance) this.lines.delete(stream);
    else if (versionOf(object) < newest) {
      line.waiting.splice(0, Infinity, object);
      line.newest = object;
      this.options.onChange(stream);
    } else if (versionOf(object) > versionOf(line.newest)) this.offer(stream, object);
  }

  /** The version that has outrun a write is on its way, and ends the pause when it comes. */
  private async pause(line: Line, isOutrun: boolean, ms: number): Promise<void> {
    const { retries } = this;
    const step = isOutrun ? RETRY_MS / 20 : RETRY_MS;
    const isOver = (): boolean => this.retries > retries || (isOutrun && line.waiting.length > 0);
    for (let left = ms; left > 0 && !isOver(); left -= step) await this.options.sleep(step);
  }
}

/** The version with an abort has every earlier edit in it, and no promotion may be acted on before it. */
function skipToAbort({ waiting, taken }: Line): void {
  const aborts = [taken?.object, ...waiting].map((each) => each && statusIn(each).abort === true);
  const first = waiting.findIndex((_, index) => aborts[index + 1] && !aborts[index]);
  if (first > 0) waiting.splice(0, first);
}

function unlessCorrupt(error: unknown): void {
  if (!(error instanceof CorruptStream)) throw error;
}

function versionOf({ metadata }: RolloutObject): number {
  return Number(metadata.resourceVersion);
}

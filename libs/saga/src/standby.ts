import {
  dueInMs,
  parseRolloutId,
  type ObjectReading,
  type Rollout,
  type RolloutId,
} from '@sluice/domain';
import type { World } from './cluster-snapshot';
import { commandOffline, OfflinePass } from './offline-pass';
import { NamedOtherwise, Unavailable } from './ports';

/** The Rollout objects, as far as they can be served without the log. Calls reject with `Unavailable`. */
export interface OfflineObjects {
  read(id: RolloutId): Promise<ObjectReading | undefined>;
  /** Says in the object's status that Sluice is running without its database. */
  announce(state: Rollout, now: number): Promise<void>;
}

export interface StandbyOptions extends World {
  readonly objects: OfflineObjects;
  /** The streams that have a checkpoint. */
  known(): Iterable<string>;
  sleep(ms: number): Promise<void>;
  onError(stream: string, error: unknown): void;
}

const CONCURRENCY = 8;
const RETRY_MS = 1000;
/** In case a wake-up was lost. */
const RESYNC_MS = 300_000;
/** Past this many at one moment, it is a watch that has listed everything. */
const FLOOD = 200;

/** One outage of the database, as one worker sees it. */
interface Outage {
  /** A change goes ahead of the look that every rollout gets. */
  readonly woken: Set<string>;
  readonly backlog: Set<string>;
  readonly running: Set<string>;
  /** The latest timer of each stream. Earlier ones do nothing. */
  readonly timers: Map<string, symbol>;
  /** Only a change is announced again, or a worker that alone is cut off would fight the others. */
  readonly announced: Map<string, string>;
  /** Since when each stream has had something to wait for. */
  readonly busySince: Map<string, number>;
}

/**
 * Runs offline passes while the database is away. It stands in for the schedule and the job queue,
 * which are in that database. Every worker does so for every rollout, and the checkpoint orders them.
 */
export class Standby {
  private outage: Outage | undefined;
  /** The changes that the database may not have heard of. */
  private readonly recent = new Set<string>();

  constructor(private readonly options: StandbyOptions) {}

  readonly wake = (stream: string): void => {
    const { outage } = this;
    if (!outage) return void this.recent.add(stream);
    (outage.woken.size < FLOOD ? outage.woken : outage.backlog).add(stream);
    this.dispatch(outage);
  };

  databaseIsAway(): void {
    if (this.outage) return;
    this.outage = {
      woken: new Set(),
      backlog: new Set(this.options.known()),
      running: new Set(),
      timers: new Map(),
      announced: new Map(),
      busySince: new Map(),
    };
    this.recent.forEach(this.wake);
    this.dispatch(this.outage);
  }

  databaseIsUp(): void {
    this.outage = undefined;
    this.recent.clear();
  }

  private dispatch(outage: Outage): void {
    const { woken, backlog, running } = outage;
    for (const line of [woken, backlog]) {
      for (const stream of line) {
        if (this.outage !== outage || running.size >= CONCURRENCY) return;
        if (running.has(stream)) continue;
        woken.delete(stream);
        backlog.delete(stream);
        running.add(stream);
        void this.serve(outage, stream);
      }
    }
  }

  private async serve(outage: Outage, stream: string): Promise<void> {
    const { sleep, onError } = this.options;
    const delayMs = await this.pass(outage, stream).catch((error: unknown) => {
      onError(stream, error);
      const mayPass = error instanceof Unavailable && !(error instanceof NamedOtherwise);
      return mayPass ? RETRY_MS : RESYNC_MS;
    });
    outage.running.delete(stream);
    this.dispatch(outage);
    if (delayMs === undefined) return;
    const timer = Symbol(stream);
    outage.timers.set(stream, timer);
    await sleep(delayMs);
    if (outage.timers.get(stream) !== timer) return;
    (delayMs < RESYNC_MS ? outage.woken : outage.backlog).add(stream);
    this.dispatch(outage);
  }

  /** Resolves to the milliseconds until the next. */
  private async pass(outage: Outage, stream: string): Promise<number | undefined> {
    const { objects } = this.options;
    const id = parseRolloutId(stream);
    if (this.options.namespaces?.includes(id.namespace) === false) return undefined;
    const outcome = await serveOffline(this.options, objects, id);
    if (outcome.kind !== 'planned') return outcome.kind === 'absent' ? undefined : 0;
    const { state, seen, work, now } = outcome;
    const news = `${state.replicas} ${state.aborted?.revision}`;
    if (state.owner && outage.announced.get(stream) !== news) {
      await objects.announce(state, now);
      outage.announced.set(stream, news);
    }
    const dueIn = dueInMs(work, seen, outage.busySince.get(stream) ?? now, now);
    if (dueIn === Infinity) outage.busySince.delete(stream);
    else if (!outage.busySince.has(stream)) outage.busySince.set(stream, now);
    return Math.min(dueIn, RESYNC_MS);
  }
}

/** Takes from a rollout's object what is safe without the log, and makes those moves. */
export async function serveOffline(
  world: World,
  objects: Pick<OfflineObjects, 'read'>,
  id: RolloutId,
): ReturnType<OfflinePass['run']> {
  await commandOffline(world, id, async ({ owner }) => {
    const object = owner && (await objects.read(id));
    return object && { type: 'readObject', object };
  });
  return new OfflinePass(world, id).run();
}

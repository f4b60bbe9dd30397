import { placeOfStream } from '@sluice/domain';
import type { Shard } from '@sluice/saga';
import type { BullQueue } from './job-queue';

/** A longer wait needs no timer: the sweep is late by a second at most. */
const LONGEST_TIMER_MS = 60_000;
const HAND_ON_MS = 250;

/**
 * Gets a stream's job to a worker. BullMQ hands a job to any worker, which is right for a command, and for
 * everything while each worker serves the whole fleet. Once the fleet is shared out, a worker keeps the jobs
 * that it makes for its own shard.
 */
export class Jobs {
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private runHere: (stream: string) => Promise<void> = async () => undefined;

  constructor(
    private readonly queue: Pick<BullQueue, 'add' | 'addAll' | 'addOnce'>,
    private readonly shard: Shard,
  ) {}

  /** `run` resolves when the pass has ended, and never rejects. */
  keepFor(run: (stream: string) => Promise<void>): void {
    this.runHere = run;
  }

  /** Resolves when each is queued, or has run here. */
  addAll(streams: readonly string[]): Promise<unknown> {
    const queued = streams.filter((stream) => !this.isKept(stream));
    return Promise.all([
      queued.length > 0 && this.queue.addAll(queued),
      ...streams.filter((stream) => this.isKept(stream)).map(this.runHere),
    ]);
  }

  /** For a stream that a sweep has found. False if it is not queued, and so the sweep must run it. */
  async addOnce(stream: string): Promise<boolean> {
    return !this.isKept(stream) && this.queue.addOnce(stream);
  }

  /** After a pass. A stream of another shard stays due, and goes round until one of its own workers has it. */
  async addNext(stream: string, delayMs: number): Promise<void> {
    clearTimeout(this.timers.get(stream));
    this.timers.delete(stream);
    if (!this.shard.hasStream(stream)) return void (await this.queue.add(stream, HAND_ON_MS));
    if (!this.isKept(stream)) return void (await this.queue.add(stream, delayMs));
    if (delayMs > LONGEST_TIMER_MS) return;
    const run = (): void => {
      this.timers.delete(stream);
      void this.runHere(stream);
    };
    this.timers.set(stream, setTimeout(run, delayMs).unref());
  }

  private isKept(stream: string): boolean {
    const place = this.shard.isWhole ? undefined : placeOfStream(stream);
    return !!place && this.shard.has(place);
  }
}

import { within } from '@sluice/util';
import type { Outage } from './logging';
import {
  JOB,
  RECONNECT_MS,
  TIMEOUT_MS,
  type Backend,
  type Ends,
  type Handler,
} from './queue-backends';

/** A job is a stream's name and means "look now". Each call resolves to whether it was queued. */
export interface JobQueue {
  /** Replaces the stream's earlier delayed job, if this one has a delay. */
  add(stream: string, delayMs: number): Promise<boolean>;
  /** However often this is called, the queue holds at most one such job for a stream. */
  addOnce(stream: string): Promise<boolean>;
}

/**
 * BullMQ, on Postgres or Redis. It remembers a failed first connection for good, so after any fault
 * its connections are dropped and made afresh.
 */
export class BullQueue implements JobQueue {
  private ends: Ends | undefined;
  private handler: Handler | undefined;
  private reconnect: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly backend: Backend,
    private readonly outage: Pick<Outage, 'note' | 'clear'>,
  ) {}

  /** Without a handler it only adds jobs. Resolves after the first attempt, however that ends. */
  async open(handler?: Handler): Promise<void> {
    this.handler = handler;
    let ends: Ends | undefined;
    const drop = (error: unknown): void => ends && this.drop(ends, error);
    try {
      ends = await this.backend(handler, drop);
    } catch (error) {
      return this.tryAgain(error);
    }
    if (this.closed) return disconnect(ends, true);
    this.ends = ends;
    const ready = await this.attempt(({ queue, worker }) =>
      Promise.all([queue.waitUntilReady(), worker?.waitUntilReady()]),
    );
    if (!ready) return;
    this.outage.clear();
    ends.worker?.run().catch(drop);
  }

  add(stream: string, delayMs: number): Promise<boolean> {
    const deduplication = { id: stream, ttl: delayMs, extend: true, replace: true };
    const options = delayMs > 0 ? { delay: delayMs, deduplication } : {};
    return this.attempt(({ queue }) => queue.add(JOB, stream, options));
  }

  addOnce(stream: string): Promise<boolean> {
    return this.attempt(({ queue }) => queue.add(JOB, stream, { jobId: `once/${stream}` }));
  }

  addAll(streams: readonly string[]): Promise<boolean> {
    return this.attempt(({ queue }) => queue.addBulk(streams.map((data) => ({ name: JOB, data }))));
  }

  /** Ahead of every job that waits. */
  addFirst(stream: string): Promise<boolean> {
    return this.attempt(({ queue }) => queue.add(JOB, stream, { lifo: true }));
  }

  async close(): Promise<void> {
    const { ends } = this;
    this.closed = true;
    this.ends = undefined;
    clearTimeout(this.reconnect);
    if (ends) await disconnect(ends, false);
  }

  private async attempt(call: (ends: Ends) => Promise<unknown>): Promise<boolean> {
    const { ends } = this;
    if (!ends) return false;
    try {
      await within(TIMEOUT_MS, call(ends));
      return true;
    } catch (error) {
      this.drop(ends, error);
      return false;
    }
  }

  private drop(ends: Ends, error: unknown): void {
    if (ends !== this.ends) return;
    this.ends = undefined;
    void disconnect(ends, true);
    this.tryAgain(error);
  }

  private tryAgain(error: unknown): void {
    if (this.closed) return;
    this.outage.note(error);
    this.reconnect = setTimeout(() => void this.open(this.handler), RECONNECT_MS);
  }
}

async function disconnect({ queue, worker, release }: Ends, force: boolean): Promise<void> {
  const settle = (...closings: (Promise<void> | undefined)[]): Promise<unknown> =>
    Promise.allSettled(closings.map((closing) => closing && within(TIMEOUT_MS, closing)));
  await settle(worker?.close(force), queue.close());
  await settle(release?.());
}

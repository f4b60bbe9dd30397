import type { OnApplicationShutdown } from '@nestjs/common';
import { within } from '@sluice/util';
import type { Outage } from '../logging';
import {
  type Backend,
  type Handler,
  JOB,
  type QueueClients,
  RECONNECT_MS,
  TIMEOUT_MS,
  URGENT_JOB,
} from './queue-backends';

interface Consumer {
  readonly handle: Handler;
  /** The queue connects at once, but takes no job until this resolves. */
  readonly mayBegin: Promise<void>;
}

/**
 * A job is a stream's name and means "look now". Each call resolves to whether it was queued.
 *
 * BullMQ, on Postgres or Redis, remembers a failed first connection for good, so after any fault
 * its connections are dropped and made afresh.
 */
export class BullQueue implements OnApplicationShutdown {
  private clients: QueueClients | undefined;
  private consumer: Consumer | undefined;
  private reconnect: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly backend: Backend,
    private readonly outage: Pick<Outage, 'note' | 'clear'>,
  ) {}

  /** Without a consumer it only adds jobs. Resolves after the first attempt, however that ends. */
  async open(consumer?: Consumer): Promise<void> {
    this.consumer = consumer;
    let clients: QueueClients | undefined;
    const drop = (error: unknown): void => clients && this.drop(clients, error);
    try {
      clients = await this.backend(consumer?.handle, drop);
    } catch (error) {
      return this.tryAgain(error);
    }
    if (this.closed) return disconnect(clients, true);
    this.clients = clients;
    const ready = await this.attempt(({ queue, worker }) =>
      Promise.all([queue.waitUntilReady(), worker?.waitUntilReady()]),
    );
    if (!ready) return;
    this.outage.clear();
    consumer?.mayBegin
      .then(() => (clients === this.clients ? clients?.worker?.run() : undefined))
      .catch(drop);
  }

  /** Replaces the stream's earlier delayed job, if this one has a delay. */
  add(stream: string, delayMs: number): Promise<boolean> {
    const deduplication = { id: stream, ttl: delayMs, extend: true, replace: true };
    const options = delayMs > 0 ? { delay: delayMs, deduplication } : {};
    return this.attempt(({ queue }) => queue.add(JOB, stream, options));
  }

  /** However often this is called, the queue holds at most one such job for a stream. */
  addOnce(stream: string): Promise<boolean> {
    return this.attempt(({ queue }) => queue.add(JOB, stream, { jobId: `once/${stream}` }));
  }

  addAll(streams: readonly string[]): Promise<boolean> {
    return this.attempt(({ queue }) => queue.addBulk(streams.map((data) => ({ name: JOB, data }))));
  }

  /** Ahead of every job that waits. */
  addFirst(stream: string): Promise<boolean> {
    return this.attempt(({ queue }) => queue.add(URGENT_JOB, stream, { lifo: true }));
  }

  /** Its module is global, so this comes after the worker's passes have finished. */
  onApplicationShutdown(): Promise<void> {
    return this.close();
  }

  async close(): Promise<void> {
    const { clients } = this;
    this.closed = true;
    this.clients = undefined;
    clearTimeout(this.reconnect);
    if (clients) await disconnect(clients, false);
  }

  private async attempt(call: (clients: QueueClients) => Promise<unknown>): Promise<boolean> {
    const { clients } = this;
    if (!clients) return false;
    try {
      await within(TIMEOUT_MS, call(clients));
      return true;
    } catch (error) {
      this.drop(clients, error);
      return false;
    }
  }

  private drop(clients: QueueClients, error: unknown): void {
    if (clients !== this.clients) return;
    this.clients = undefined;
    void disconnect(clients, true);
    this.tryAgain(error);
  }

  private tryAgain(error: unknown): void {
    if (this.closed) return;
    this.outage.note(error);
    this.reconnect = setTimeout(() => void this.open(this.consumer), RECONNECT_MS);
  }
}

async function disconnect({ queue, worker, release }: QueueClients, force: boolean): Promise<void> {
  const settle = (...closings: (Promise<void> | undefined)[]): Promise<unknown> =>
    Promise.allSettled(closings.map((closing) => closing && within(TIMEOUT_MS, closing)));
  await settle(worker?.close(force), queue.close());
  await settle(release?.());
}

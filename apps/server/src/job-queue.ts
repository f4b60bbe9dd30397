import { createPostgresBackend, Queue, Worker, type JobsOptions } from 'bullmq';
import pg from 'pg';
import type { Outage } from './logging';
import type { Settings } from './settings';
import { within } from './within';

/** A job is a stream's name and means "look now". Each call resolves to whether it was queued. */
export interface JobQueue {
  /** Replaces the stream's earlier delayed job, if this one has a delay. */
  add(stream: string, delayMs: number): Promise<boolean>;
  /** However often this is called, the queue holds at most one such job for a stream. */
  addOnce(stream: string): Promise<boolean>;
}

type Handler = (stream: string) => Promise<void>;

interface Connection {
  readonly queue: Pick<Queue<string>, 'waitUntilReady' | 'close'> & {
    add(name: typeof JOB, stream: string, options: JobsOptions): Promise<unknown>;
  };
  readonly worker?: Pick<Worker, 'waitUntilReady' | 'run' | 'close'>;
}

export const CONCURRENCY = 8;
const QUEUE = 'sluice';
const JOB = 'pass';
const TIMEOUT_MS = 3000;
const RECONNECT_MS = 1000;

/**
 * BullMQ, on Postgres or Redis. It remembers a failed first connection for good, so after any fault
 * its connections are dropped and made afresh.
 */
export class BullQueue implements JobQueue {
  private connection: Connection | undefined;
  private handler: Handler | undefined;
  private reconnect: NodeJS.Timeout | undefined;

  constructor(
    private readonly settings: Pick<Settings, 'DATABASE_URL' | 'REDIS_URL'>,
    private readonly outage: Outage,
  ) {}

  /** Without a handler it only adds jobs. Resolves after the first attempt, however that ends. */
  async open(handler?: Handler): Promise<void> {
    this.handler = handler;
    const connection = this.connect((error) => this.drop(connection, error));
    this.connection = connection;
    const { queue, worker } = connection;
    const ready = await this.attempt(() =>
      Promise.all([queue.waitUntilReady(), worker?.waitUntilReady()]),
    );
    if (!ready) return;
    this.outage.clear();
    worker?.run().catch((error: unknown) => this.drop(connection, error));
  }

  add(stream: string, delayMs: number): Promise<boolean> {
    const deduplication = { id: stream, ttl: delayMs, extend: true, replace: true };
    const options = delayMs > 0 ? { delay: delayMs, deduplication } : {};
    return this.attempt(({ queue }) => queue.add(JOB, stream, options));
  }

  addOnce(stream: string): Promise<boolean> {
    return this.attempt(({ queue }) => queue.add(JOB, stream, { jobId: `once/${stream}` }));
  }

  async close(): Promise<void> {
    const { connection } = this;
    this.connection = undefined;
    clearTimeout(this.reconnect);
    if (connection) await disconnect(connection, false);
  }

  private async attempt(call: (connection: Connection) => Promise<unknown>): Promise<boolean> {
    const { connection } = this;
    if (!connection) return false;
    try {
      await within(TIMEOUT_MS, call(connection));
      return true;
    } catch (error) {
      this.drop(connection, error);
      return false;
    }
  }

  private drop(connection: Connection, error: unknown): void {
    if (connection !== this.connection) return;
    this.connection = undefined;
    this.outage.note(error);
    void disconnect(connection, true);
    this.reconnect = setTimeout(() => void this.open(this.handler), RECONNECT_MS);
  }

  private connect(onError: (error: Error) => void): Connection {
    const { handler } = this;
    const { DATABASE_URL, REDIS_URL } = this.settings;
    const process = handler && ((job: { data: string }) => handler(job.data));
    const adding = { defaultJobOptions: { removeOnComplete: true, removeOnFail: true } };
    // Short locks, so that the jobs of a worker that died are soon free again.
    const working = {
      autorun: false,
      concurrency: CONCURRENCY,
      lockDuration: 5000,
      stalledInterval: 2500,
      runRetryDelay: RECONNECT_MS,
    };
    if (REDIS_URL) {
      const connection = { url: REDIS_URL, retryStrategy: () => null };
      return {
        queue: new Queue<string>(QUEUE, { ...adding, connection }).on('error', onError),
        worker:
          process && new Worker(QUEUE, process, { ...working, connection }).on('error', onError),
      };
    }
    const connection = {
      connectionString: DATABASE_URL,
      migrate: true,
      max: 3,
      connectionTimeoutMillis: TIMEOUT_MS,
      Client: ForgivingClient,
    };
    return {
      queue: new Queue(QUEUE, { ...adding, connection }, createPostgresBackend).on(
        'error',
        onError,
      ),
      worker:
        process &&
        new Worker(QUEUE, process, { ...working, connection }, createPostgresBackend).on(
          'error',
          onError,
        ),
    };
  }
}

/** BullMQ does not listen to a client that it is migrating with or closing. That must not crash. */
class ForgivingClient extends pg.Client {
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    return this.listenerCount(event) > 0 && super.emit(event, ...args);
  }
}

async function disconnect({ queue, worker }: Connection, force: boolean): Promise<void> {
  await Promise.allSettled(
    [worker?.close(force), queue.close()].map((closing) => closing && within(TIMEOUT_MS, closing)),
  );
}

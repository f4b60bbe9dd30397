import {
  createPostgresBackend,
  PostgresConnection,
  PostgresQueueBackend,
  Queue,
  Worker,
  type JobsOptions,
} from 'bullmq';
import { setTimeout as sleep } from 'node:timers/promises';
import { migratedPool } from './queue-pool';

/** Passes at once, for each cluster. */
export const CONCURRENCY = 16;
export const TIMEOUT_MS = 3000;
export const RECONNECT_MS = 1000;
export const JOB = 'pass';
export const URGENT_JOB = 'urgent pass';
const QUEUE = 'sluice';
const POLL_MS = 100;

export type Handler = (stream: string, isUrgent: boolean) => Promise<void>;

/** BullMQ's producer and consumer on one backend. Without a handler there is no worker. */
export interface QueueClients {
  readonly queue: Pick<Queue<string>, 'waitUntilReady' | 'close'> & {
    add(name: string, stream: string, options: JobsOptions): Promise<unknown>;
    addBulk(jobs: { name: typeof JOB; data: string }[]): Promise<unknown>;
  };
  readonly worker?: Pick<Worker, 'waitUntilReady' | 'run' | 'close'>;
  /** Frees what BullMQ does not own. Call it once both are closed. */
  release?(): Promise<void>;
}

export type Backend = (
  handler: Handler | undefined,
  onError: (error: Error) => void,
) => Promise<QueueClients>;

const ADDING = { defaultJobOptions: { removeOnComplete: true, removeOnFail: true } };
// Short locks, so that the jobs of a worker that died are soon free again.
const WORKING = {
  autorun: false,
  lockDuration: 5000,
  stalledInterval: 2500,
  runRetryDelay: RECONNECT_MS,
};

const processorOf =
  (handler: Handler) =>
  ({ name, data }: { name: string; data: string }): Promise<void> =>
    handler(data, name === URGENT_JOB);

export function redisBackend(url: string, clusters = 1): Backend {
  const working = { ...WORKING, concurrency: CONCURRENCY * clusters };
  return async (handler, onError) => {
    const connection = { url, retryStrategy: () => null };
    const queue = new Queue<string>(QUEUE, { ...ADDING, connection });
    const worker =
      handler && new Worker<string>(QUEUE, processorOf(handler), { ...working, connection });
    return { queue: queue.on('error', onError), worker: worker?.on('error', onError) };
  };
}

export function postgresBackend(url: string, clusters = 1): Backend {
  const working = { ...WORKING, concurrency: CONCURRENCY * clusters };
  return async (handler, onError) => {
    const connection = await migratedPool(url, TIMEOUT_MS, onError);
    const queue = new Queue(QUEUE, { ...ADDING, connection }, createPostgresBackend);
    const process = handler && processorOf(handler);
    const backend = connection.hasSessions ? createPostgresBackend : createPollingBackend;
    const worker = process && new Worker(QUEUE, process, { ...working, connection }, backend);
    return {
      queue: queue.on('error', onError),
      worker: worker?.on('error', onError),
      release: () => connection.end(),
    };
  };
}

const createPollingBackend: typeof createPostgresBackend = (name, options) =>
  new PollingBackend(new PostgresConnection(options.connection), name, options);

/** For a worker behind a pooler. It keeps no connection of its own, and never listens. */
class PollingBackend extends PostgresQueueBackend {
  /** The worker looks for a job whenever this resolves. */
  override waitForJob(seconds: number): Promise<null> {
    return sleep(Math.min(POLL_MS, seconds * 1000), null);
  }
}

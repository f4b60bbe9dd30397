import {
  createPostgresBackend,
  DEFAULT_SCHEMA,
  Queue,
  runMigrations,
  Worker,
  type JobsOptions,
} from 'bullmq';
import pg from 'pg';

export const CONCURRENCY = 16;
export const TIMEOUT_MS = 3000;
export const RECONNECT_MS = 1000;
export const JOB = 'pass';
const QUEUE = 'sluice';

export type Handler = (stream: string) => Promise<void>;

/** BullMQ's two ends on one backend. Without a handler there is no worker. */
export interface Ends {
  readonly queue: Pick<Queue<string>, 'waitUntilReady' | 'close'> & {
    add(name: typeof JOB, stream: string, options: JobsOptions): Promise<unknown>;
    addBulk(jobs: { name: typeof JOB; data: string }[]): Promise<unknown>;
  };
  readonly worker?: Pick<Worker, 'waitUntilReady' | 'run' | 'close'>;
  /** Frees what BullMQ does not own. Call it once both ends are closed. */
  release?(): Promise<void>;
}

export type Backend = (
  handler: Handler | undefined,
  onError: (error: Error) => void,
) => Promise<Ends>;

const ADDING = { defaultJobOptions: { removeOnComplete: true, removeOnFail: true } };
// Short locks, so that the jobs of a worker that died are soon free again.
const WORKING = {
  autorun: false,
  concurrency: CONCURRENCY,
  lockDuration: 5000,
  stalledInterval: 2500,
  runRetryDelay: RECONNECT_MS,
};

export function redisBackend(url: string): Backend {
  return async (handler, onError) => {
    const connection = { url, retryStrategy: () => null };
    const queue = new Queue<string>(QUEUE, { ...ADDING, connection });
    const worker =
      handler && new Worker<string>(QUEUE, (job) => handler(job.data), { ...WORKING, connection });
    return { queue: queue.on('error', onError), worker: worker?.on('error', onError) };
  };
}

/** The pool is ours, because BullMQ's own clients crash the process if Postgres ends them. */
export function postgresBackend(url: string): Backend {
  return async (handler, onError) => {
    const connection = await migratedPool(url, onError);
    const queue = new Queue(QUEUE, { ...ADDING, connection }, createPostgresBackend);
    const process = handler && ((job: { data: string }) => handler(job.data));
    const worker =
      process && new Worker(QUEUE, process, { ...WORKING, connection }, createPostgresBackend);
    return {
      queue: queue.on('error', onError),
      worker: worker?.on('error', onError),
      release: () => connection.end(),
    };
  };
}

async function migratedPool(url: string, onError: (error: Error) => void): Promise<pg.Pool> {
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'sluice-queue',
    // A job that a crash loses is made again by the sweep.
    options: `-c search_path=${DEFAULT_SCHEMA} -c synchronous_commit=off`,
    max: 5,
    keepAlive: true,
    connectionTimeoutMillis: TIMEOUT_MS,
    Client: ForgivingClient,
  }).on('error', onError);
  try {
    const client = await pool.connect();
    await runMigrations(client).finally(() => client.release());
    return pool;
  } catch (error) {
    void pool.end();
    throw error;
  }
}

/** Nobody listens to a client that is migrating or closing. Its errors must not be thrown. */
class ForgivingClient extends pg.Client {
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    return this.listenerCount(event) > 0 && super.emit(event, ...args);
  }
}

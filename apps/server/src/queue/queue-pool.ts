import { withLocalSettings } from '@sluice/event-store';
import { DEFAULT_SCHEMA, runMigrations } from 'bullmq';
import pg from 'pg';

export interface QueuePool extends pg.Pool {
  /** False behind a pooler, where LISTEN would stay with a session that goes to other clients. */
  readonly hasSessions: boolean;
}

/** The pool is ours, because BullMQ's own clients crash the process if Postgres ends them. */
export async function migratedPool(
  url: string,
  connectionTimeoutMillis: number,
  onError: (error: Error) => void,
): Promise<QueuePool> {
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'sluice-queue',
    max: 5,
    keepAlive: true,
    connectionTimeoutMillis,
    Client: ForgivingClient,
  }).on('error', onError);
  try {
    const client = await pool.connect();
    const hasSessions = await runMigrations(client)
      .then(() => isOwnSession(client))
      .finally(() => client.release());
    // A job that a crash loses is made again by the sweep.
    const settings = { search_path: DEFAULT_SCHEMA, synchronous_commit: 'off' };
    const query = withLocalSettings({ query: pool.query.bind(pool) }, settings);
    return Object.assign(pool, { query, hasSessions });
  } catch (error) {
    void pool.end();
    throw error;
  }
}

/** Postgres greets a client with the id of its process. A pooler has none to give, and makes one up. */
async function isOwnSession(client: pg.PoolClient): Promise<boolean> {
  const { rows } = await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid');
  return 'processID' in client && client.processID === rows[0]?.pid;
}

/** Nobody listens to a client that is migrating or closing. Its errors must not be thrown. */
class ForgivingClient extends pg.Client {
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    return this.listenerCount(event) > 0 && super.emit(event, ...args);
  }
}

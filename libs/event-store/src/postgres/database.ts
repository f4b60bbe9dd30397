import pg from 'pg';
import { LogUnavailable } from '../errors';
import { migrate } from './migrate';

/** SQLSTATE classes 22 and 23: the database is fine, and refuses these values. */
const REFUSED_VALUES = /^2[23]/;

/**
 * A pool that connects and migrates at first use, and again after each failure, so that it can be
 * made while Postgres is away. No call waits without a limit.
 */
export class Database {
  /** Host, port and database name. It holds no credentials. */
  readonly address: string;
  private readonly pool: pg.Pool;
  private migrated: Promise<void> | undefined;

  constructor(url: string, timeoutMs = 5000) {
    const { host, port, database } = new pg.Client(url);
    this.address = host.startsWith('/') ? host : `${host}:${port}/${database}`;
    this.pool = new pg.Pool({
      connectionString: url,
      application_name: 'sluice',
      max: 8,
      keepAlive: true,
      connectionTimeoutMillis: timeoutMs,
      statement_timeout: timeoutMs,
      // The server's own timeout cannot reach us if it is frozen or cut off.
      query_timeout: timeoutMs * 1.2,
    });
    // A broken connection is dropped and its query rejects. Unheard, the event would be a crash.
    const ignore = (): void => undefined;
    this.pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  async query<Row extends object>(sql: string, values: unknown[] = []): Promise<Row[]> {
    await (this.migrated ??= this.migrate());
    try {
      return (await this.pool.query<Row>(sql, values)).rows;
    } catch (error) {
      if (error instanceof pg.DatabaseError && REFUSED_VALUES.test(error.code ?? '')) throw error;
      throw this.unavailable(error);
    }
  }

  /** Rejects with `LogUnavailable` unless the database answers and has the right schema. */
  async check(): Promise<void> {
    await this.query('SELECT FROM sluice.streams LIMIT 0');
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private async migrate(): Promise<void> {
    try {
      const client = await this.pool.connect();
      await migrate(client).finally(() => client.release(true));
    } catch (error) {
      this.migrated = undefined;
      throw error instanceof LogUnavailable ? error : this.unavailable(error);
    }
  }

  private unavailable(error: unknown): LogUnavailable {
    return new LogUnavailable(`the database at ${this.address} is unavailable: ${causeOf(error)}`);
  }
}

function causeOf(error: unknown): string {
  // A name with several addresses fails once for each, under an error with no message.
  if (error instanceof AggregateError) return error.errors.map(causeOf).join(', ');
  return error instanceof Error ? error.message : String(error);
}

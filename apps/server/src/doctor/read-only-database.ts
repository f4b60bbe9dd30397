import { Database, LogUnavailable } from '@sluice/event-store';
import { messageOf } from '@sluice/util';
import pg from 'pg';

const TIMEOUT_MS = 5000;

/** It never migrates, and Postgres itself refuses any write through it. */
export class ReadOnlyDatabase extends Database {
  private readonly readers: pg.Pool;

  constructor(url: string) {
    super(url);
    this.readers = new pg.Pool({
      connectionString: url,
      application_name: 'sluice-doctor',
      max: 2,
      connectionTimeoutMillis: TIMEOUT_MS,
      query_timeout: TIMEOUT_MS,
    });
    // The query rejects as well. Unheard, the event would be a crash.
    const ignore = (): void => undefined;
    this.readers.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  override async query<Row extends object>(sql: string, values: unknown[] = []): Promise<Row[]> {
    let client: pg.PoolClient | undefined;
    try {
      client = await this.readers.connect();
      // For the transaction and not the session, which a pooler would hand on to the server.
      await client.query('BEGIN READ ONLY');
      const { rows } = await client.query<Row>(sql, values);
      await client.query('ROLLBACK');
      client.release();
      return rows;
    } catch (error) {
      client?.release(true);
      throw new LogUnavailable(`cannot read ${this.address}: ${messageOf(error)}`);
    }
  }

  override close(): Promise<void> {
    return this.readers.end();
  }
}

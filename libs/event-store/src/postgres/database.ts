import { messageOf, within } from '@sluice/util';
import pg from 'pg';
import { LogUnavailable } from '../errors';
import { Batcher, type Batching } from './batcher';
import { withLocalSettings, type Queryable } from './local-settings';
import { migrate } from './migrate';

/** SQLSTATE classes 22 and 23: the database is fine, and refuses these values. */
const REFUSED_VALUES = /^2[23]/;
/** For one statement of a migration, which may index a large table. */
const MIGRATION_MS = 240_000;

/** A broken connection is dropped and its query rejects. Unheard, the event would be a crash. */
const ignore = (): void => undefined;

/** The server's own timeout cannot reach us if it is frozen or cut off. */
const limitedTo = (ms: number): pg.ClientConfig => ({ query_timeout: ms * 1.2 });

/**
 * A pool that connects and migrates at first use, and again after each failure, so that it can be
 * made while Postgres is away. No call waits without a limit.
 */
export class Database {
  /** Host, port and database name. It holds no credentials. */
  readonly address: string;
  /** How many queries it has answered. */
  answers = 0;
  private readonly pool: pg.Pool;
  private readonly ask: Queryable;
  private readonly connection: pg.ClientConfig;
  private migrating: Promise<void> | undefined;
  private isMigrated = false;

  constructor(
    url: string,
    private readonly timeoutMs = 5000,
  ) {
    this.address = addressOf(url);
    this.connection = {
      connectionString: url,
      application_name: 'sluice',
      keepAlive: true,
      connectionTimeoutMillis: timeoutMs,
    };
    this.pool = new pg.Pool({ ...this.connection, ...limitedTo(timeoutMs), max: 8 });
    this.pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
    this.ask = withLocalSettings(this.pool, { statement_timeout: String(timeoutMs) });
  }

  async query<Row extends object>(sql: string, values: unknown[] = []): Promise<Row[]> {
    if (!this.isMigrated) await this.awaitSchema();
    try {
      const { rows } = await this.ask<Row>(sql, values);
      this.answers++;
      return rows;
    } catch (error) {
      if (error instanceof pg.DatabaseError && REFUSED_VALUES.test(error.code ?? '')) throw error;
      throw this.unavailable(error);
    }
  }

  batcher<Item, Result>(width: number, run: Batching<Item, Result>['run']): Batcher<Item, Result> {
    const tooLate = (): Error =>
      this.unavailable(`a call waited ${this.timeoutMs} ms behind others`);
    return new Batcher({ width, run, tooLate, patienceMs: this.timeoutMs });
  }

  /** Rejects with `LogUnavailable` unless the database answers and has the right schema. */
  async check(): Promise<void> {
    await this.query('SELECT FROM sluice.streams LIMIT 0');
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  /** A long migration goes on while the calls that wait for it give up. */
  private awaitSchema(): Promise<void> {
    return within(this.timeoutMs * 1.2, (this.migrating ??= this.migrate()), () =>
      this.unavailable('its schema is still being migrated'),
    );
  }

  private async migrate(): Promise<void> {
    const client = new pg.Client({ ...this.connection, ...limitedTo(MIGRATION_MS) }).on(
      'error',
      ignore,
    );
    try {
      await client.connect();
      await migrate(client, MIGRATION_MS);
      this.isMigrated = true;
    } catch (error) {
      this.migrating = undefined;
      throw error instanceof LogUnavailable ? error : this.unavailable(error);
    } finally {
      void client.end().catch(ignore);
    }
  }

  private unavailable(error: unknown): LogUnavailable {
    return new LogUnavailable(
      `the database at ${this.address} is unavailable: ${messageOf(error)}`,
    );
  }
}

function addressOf(url: string): string {
  try {
    const { host, port, database } = new pg.Client(url);
    if (host.startsWith('/')) return host;
    return `${host.includes(':') ? `[${host}]` : host}:${port}/${database}`;
  } catch (cause) {
    throw new Error(`DATABASE_URL cannot be used: ${messageOf(cause)}`, { cause });
  }
}

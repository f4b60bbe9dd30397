// Behind a real PgBouncer that pools by transaction.
import {
  Database,
  PostgresEventLog,
  PostgresReconcileSchedule,
  PostgresSharedCache,
} from '@sluice/event-store';
import { storeContract } from '@sluice/event-store/testing';
import { makeTempFolder, startPgBouncer } from '@sluice/lab-real';
import { startLocalPostgres } from '@sluice/local-postgres';
import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { checkDatabase } from './doctor/check-database';
import { ReadOnlyDatabase } from './doctor/read-only-database';
import { BullQueue } from './queue/job-queue';
import { postgresBackend } from './queue/queue-backends';
import { migratedPool } from './queue/queue-pool';

const isMissing =
  !process.env.SLUICE_REQUIRE_PGBOUNCER && spawnSync('pgbouncer', ['--version']).error;

describe.skipIf(isMissing)('behind PgBouncer', () => {
  let folder, postgres, pooler;
  beforeAll(async () => {
    folder = makeTempFolder('sluice-pooled');
    postgres = await startLocalPostgres({ dataDir: folder.path, engine: 'postgres' });
    // With one session for all, whatever a client leaves on it is there for the next to find.
    pooler = await startPgBouncer(postgres.url, ['default_pool_size = 1']);
  });
  afterAll(async () => {
    await pooler?.stop();
    await postgres?.stop();
    folder.remove();
  });

  async function sql(text) {
    const client = new pg.Client(pooler.url);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }

  function open(timeoutMs?) {
    const database = new Database(pooler.url, timeoutMs);
    onTestFinished(() => database.close());
    return database;
  }

  const leftOnSession = () =>
    sql(`SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
      UNION SELECT pg_listening_channels() UNION SELECT name FROM pg_prepared_statements
      UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory'`);

  it('the store migrates from several processes at once, and keeps its contract', async () => {
    await Promise.all([open(), open(), open()].map((each) => each.check()));
    const database = open();
    for (const check of Object.values(storeContract)) {
      await sql(`SET LOCAL session_replication_role = replica;
        TRUNCATE sluice.events, sluice.streams, sluice.receipts, sluice.board`);
      const [schedule, cache] = [
        new PostgresReconcileSchedule(database),
        new PostgresSharedCache(database),
      ];
      await check({ log: new PostgresEventLog(database), schedule, cache, pass: sleep });
    }
    expect(await leftOnSession()).toEqual([]);
  });

  it('each query has a time limit in Postgres, with or without values', async () => {
    const limit = "SELECT current_setting('statement_timeout') AS limit";
    expect(await open().query(limit)).toEqual([{ limit: '5s' }]);
    expect(await open().query(`${limit} WHERE $1`, [true])).toEqual([{ limit: '5s' }]);
    await expect(open(1000).query('SELECT pg_sleep($1)', [600])).rejects.toThrow('unavailable');
    // Had only the client given up, the one session would still be asleep.
    expect(await leftOnSession()).toEqual([]);
  });

  it("a worker takes another process's jobs, at once and delayed, with no sweep", async () => {
    const [handled, troubles] = [[], []];
    const outage = { note: (error) => troubles.push(error), clear() {} };
    const [worker, api] = [0, 1].map(() => new BullQueue(postgresBackend(pooler.url), outage));
    onTestFinished(() => Promise.all([worker.close(), api.close()]));
    const handle = async (stream) => void handled.push(stream);
    await Promise.all([worker.open({ handle, mayBegin: Promise.resolve() }), api.open()]);
    await Promise.all([api.add('n/later', 300), api.addFirst('n/first'), api.addAll(['n/bulk'])]);
    await vi.waitFor(() => expect(handled.toSorted()).toEqual(['n/bulk', 'n/first', 'n/later']), {
      timeout: 30_000,
    });
    expect([troubles, await leftOnSession()]).toEqual([[], []]);
  });

  it('the queue tells a pooler from Postgres itself', async () => {
    const pools = await Promise.all(
      [pooler, postgres].map(({ url }) => migratedPool(url, 30_000, vi.fn())),
    );
    await Promise.all(pools.map((pool) => pool.end()));
    expect(pools.map(({ hasSessions }) => hasSessions)).toEqual([false, true]);
  });

  it('doctor can read the database', async () => {
    const database = new ReadOnlyDatabase(pooler.url);
    onTestFinished(() => database.close());
    expect(await checkDatabase(database, 999)).toMatchObject({ hasLog: true });
    expect(await leftOnSession()).toEqual([]);
  });
});

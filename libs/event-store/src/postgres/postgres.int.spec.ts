import { startLocalPostgres } from '@sluice/local-postgres';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { storeContract } from '../testing/contract';
import { CorruptStream, DuplicateReceipt, LogUnavailable, VersionConflict } from '../errors';
import { Database } from './database';
import { SchemaTooNew } from './migrate';
import { PostgresMembership } from './postgres-membership';
import { PostgresReconcileSchedule } from './postgres-reconcile-schedule';
import { PostgresSharedCache } from './postgres-shared-cache';
import { PostgresEventLog } from './postgres-event-log';

const dataDir = mkdtempSync(join(tmpdir(), 'sluice-store-'));
let postgres, database, log, opened;

function open(url = postgres.url, timeoutMs?) {
  opened.push(new Database(url, timeoutMs));
  return opened.at(-1);
}

async function sql(text) {
  const client = new pg.Client(postgres.url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

const note = (stream, expectedVersion, to = log) =>
  to.append({
    stream,
    expectedVersion,
    events: [{ type: 'Noted', schemaVersion: 1, data: { z: 1, a: 'honest' } }],
    origin: { actor: 'ada', source: 'cli' },
  });

beforeAll(async () => {
  postgres = await startLocalPostgres({ dataDir, engine: 'postgres' });
});
afterAll(async () => {
  await postgres.stop();
  rmSync(dataDir, { recursive: true });
});
beforeEach(async () => {
  await sql('DROP SCHEMA IF EXISTS sluice CASCADE');
  opened = [];
  database = open();
  log = new PostgresEventLog(database);
});
afterEach(() => Promise.all(opened.map((each) => each.close())));

describe('the contract', () => {
  it.each(Object.entries(storeContract))('%s', (_, check) =>
    check({
      log,
      schedule: new PostgresReconcileSchedule(database),
      cache: new PostgresSharedCache(database),
      pass: sleep,
    }),
  );
});

describe('migrations', () => {
  it('can run twice, and from several pools at once', async () => {
    await Promise.all([open(), open(), open()].map((each) => each.check()));
    await open().check();
    expect(await sql('SELECT FROM sluice.schema_version WHERE version = 1')).toHaveLength(1);
  });

  it('may take longer than a call', async () => {
    const other = new pg.Client(postgres.url);
    await other.connect();
    await other.query(`SELECT pg_advisory_lock(x'736c7569'::integer, 0)`);
    await expect(open(postgres.url, 1000).check()).rejects.toThrow('still being migrated');
    await other.end();
    await expect
      .poll(() => sql('TABLE sluice.streams').catch(String), { timeout: 30_000 })
      .toEqual([]);
  });

  it('refuse a schema newer than the code', async () => {
    await database.check();
    await sql('INSERT INTO sluice.schema_version (version) VALUES (999)');
    await expect(note('a', 0, new PostgresEventLog(open()))).rejects.toThrow(SchemaTooNew);
  });
});

describe('the log', () => {
  it('stores canonical bytes', async () => {
    await note('a', 0);
    const [{ body }] = await sql('TABLE sluice.events');
    expect(body).toBe(
      '{"data":{"a":"honest","z":1},"origin":{"actor":"ada","source":"cli"},"schemaVersion":1,"type":"Noted"}',
    );
  });

  it.each([
    'UPDATE sluice.events SET at = 0',
    'DELETE FROM sluice.events',
    'TRUNCATE sluice.events',
  ])('refuses %s', async (statement) => {
    await note('a', 0);
    await expect(sql(statement)).rejects.toThrow('append-only');
  });

  it.each([
    [2, "UPDATE sluice.events SET body = replace(body, 'honest', 'forged') WHERE version = 2"],
    [2, 'UPDATE sluice.events SET at = at + 1 WHERE version = 2'],
    [1, 'DELETE FROM sluice.events WHERE version = 1'],
    [2, 'DELETE FROM sluice.events WHERE version = 2'],
    [3, 'DELETE FROM sluice.events WHERE version = 3'],
    [3, "UPDATE sluice.streams SET hash = 'other'"],
  ])('finds version %i corrupt after %s', async (version, tampering) => {
    for (const expected of [0, 1, 2]) await note('a', expected);
    await sql(`ALTER TABLE sluice.events DISABLE TRIGGER append_only; ${tampering}`);
    await expect(log.read('a', 0)).rejects.toThrow(CorruptStream);
    await expect(log.read('a', 0)).rejects.toThrow(`corrupt at version ${version}`);
  });

  it('commits a batch as one, without the appends that have lost their race', async () => {
    await note('stale', 0);
    const streams = ['a', 'stale', 'twice', 'twice', 'b'];
    const results = await Promise.allSettled(streams.map((stream) => note(stream, 0)));
    const lost = results.flatMap(({ reason }, n) => (reason instanceof VersionConflict ? n : []));
    expect(lost).toEqual([1, 3]);
    const commits = await sql(`
      SELECT array_agg(stream ORDER BY stream) AS streams FROM sluice.events
      GROUP BY xmin::text ORDER BY min(position)`);
    expect(commits.map(({ streams }) => streams)).toEqual([['stale'], ['a', 'b', 'twice']]);
  });

  it('stores the rest of a batch when Postgres refuses one of it', async () => {
    const receipt = { scope: 'ada', key: 'k', fingerprint: '', result: null };
    const keyed = { append: (append) => log.append({ ...append, receipt }) };
    const results = await Promise.allSettled(
      [...'abcde'].map((stream) => note(stream, 0, 'ac'.includes(stream) ? keyed : log)),
    );
    expect(results[2].reason).toBeInstanceOf(DuplicateReceipt);
    expect(await log.streams('')).toEqual([...'abde']);
  });

  it('reports the half of a refused batch that was stored, when the other half is cut off', async () => {
    await database.check();
    await sql(`
      CREATE FUNCTION sluice.spoil() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF NEW.stream = 'b' THEN RAISE check_violation; END IF;
        IF NEW.stream = 'c' THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(1); END IF;
        RETURN NEW;
      END $$;
      CREATE TRIGGER spoil BEFORE INSERT ON sluice.events FOR EACH ROW EXECUTE FUNCTION sluice.spoil()`);
    const [, a, b, c] = await Promise.allSettled(['first', ...'abc'].map((name) => note(name, 0)));
    expect([a.status, b.reason.code]).toEqual(['fulfilled', '23514']);
    expect(c.reason).toBeInstanceOf(LogUnavailable);
    expect(await log.streams('')).toEqual(['a', 'first']);
  });

  it('feeds a reader every event of concurrent appenders, in order', async () => {
    await database.check();
    // Uneven delays before commit are what would let a later position be seen first.
    await sql(`
      CREATE FUNCTION sluice.dawdle() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN PERFORM pg_sleep(NEW.position % 3 * 0.003); RETURN NULL; END';
      CREATE TRIGGER dawdle AFTER INSERT ON sluice.events FOR EACH ROW EXECUTE FUNCTION sluice.dawdle()`);
    let writing = true;
    const writers = Promise.all(
      [...'abcdef'].map(async (stream) => {
        for (let version = 0; version < 25; version++) await note(stream, version);
      }),
    ).finally(() => (writing = false));
    const seen = [];
    for (let last = false; !last;) {
      last = !writing;
      seen.push(...(await log.feed(seen.at(-1)?.position ?? 0, 1000)));
    }
    await writers;
    expect(seen).toHaveLength(150);
    expect(seen).toEqual(await log.feed(0, 1000));
  });
});

describe('the schedule', () => {
  const run = (program, args, input?) =>
    execFileSync(join(postgres.binDir, program), [...args, postgres.url], { input });

  it.each([
    ['a restart', () => postgres.stop().then(() => postgres.start())],
    ['a dump is restored', () => run('psql', ['-q'], run('pg_dump', ['--clean', '-n', 'sluice']))],
  ])('makes every stream due, once, after %s', async (_, replace) => {
    const schedule = new PostgresReconcileSchedule(database);
    const rest = async () =>
      schedule.finish(await schedule.claim('a', 60_000), { report: null, dueInMs: 3_600_000 });
    await note('a', 0);
    await rest();
    expect(await schedule.due(9)).toEqual([]);
    await replace();
    await expect.poll(() => schedule.due(9), { timeout: 30_000 }).toEqual(['a']);
    await rest();
    expect(await schedule.due(9)).toEqual([]);
  });
});

describe('the membership', () => {
  const age = (ms) =>
    sql(`UPDATE sluice.workers SET joined_at = joined_at - ${ms}, renewed_at = renewed_at - ${ms}`);

  it('counts a worker from when it is seen to renew, until it leaves or its lease runs out', async () => {
    const [a, b, c] = [1, 2, 3].map(() => new PostgresMembership(database));
    await a.renew();
    await age(1000);
    // This may be the replacement of the first, which has just died.
    expect(await b.renew()).toEqual([]);
    await age(1000);
    await c.renew();
    expect(await a.renew()).toEqual([b.id, c.id].sort());
    expect(await b.renew()).toEqual([a.id, c.id].sort());
    await c.leave();
    expect(await b.renew()).toEqual([a.id]);
    await age(10_000);
    expect(await b.renew()).toEqual([]);
  });

  it('deletes the rows of workers that are long gone', async () => {
    await new PostgresMembership(database).renew();
    await age(86_400_000);
    await new PostgresMembership(database).renew();
    expect(await sql('SELECT FROM sluice.workers')).toHaveLength(1);
  });
});

describe('when Postgres is away', () => {
  it('rejects, and resumes unaided whether or not it had ever connected', async () => {
    await note('a', 0);
    await postgres.stop();
    const latecomer = new PostgresEventLog(open());
    await expect(note('a', 1)).rejects.toThrow(LogUnavailable);
    await expect(latecomer.read('a', 0)).rejects.toThrow(LogUnavailable);
    await expect(new PostgresReconcileSchedule(database).due(1)).rejects.toThrow(LogUnavailable);
    await postgres.start();
    await note('a', 1);
    expect((await latecomer.read('a', 0)).version).toBe(2);
  });

  it('gives up on a server that never answers, naming it but not the password', async () => {
    const silent = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    const address = `127.0.0.1:${silent.address().port}/prod`;
    const error = await open(`postgres://ada:hunter2@${address}`, 100)
      .check()
      .catch((e) => e);
    silent.close();
    expect(error).toBeInstanceOf(LogUnavailable);
    expect(error.message).toContain(address);
    expect(inspect(error)).not.toContain('hunter2');
  });

  it('gives up on an append that is stuck behind another', async () => {
    await database.check();
    const stuck = new pg.Client(postgres.url);
    await stuck.connect();
    await stuck.query(`BEGIN; SELECT sluice.append('b', 0, ARRAY['{}'], NULL, NULL)`);
    await expect(note('a', 0)).rejects.toThrow(LogUnavailable);
    await stuck.end();
    await note('a', 0);
  });
});

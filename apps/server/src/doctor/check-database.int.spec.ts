import { Database } from '@sluice/event-store';
import { makeTempFolder } from '@sluice/lab-real';
import { startLocalPostgres } from '@sluice/local-postgres';
import pg from 'pg';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { checkDatabase } from './check-database';
import { ReadOnlyDatabase } from './read-only-database';

const folder = makeTempFolder('sluice-doctor');
let postgres, admin, known;
beforeAll(async () => {
  postgres = await startLocalPostgres({ dataDir: folder.path, engine: 'postgres' });
  admin = new Database(postgres.url, 60_000);
  [{ known }] = await admin.query('SELECT max(version)::int AS known FROM sluice.schema_version');
  // It cannot be part of a transaction, as each of a Database's queries is.
  const client = new pg.Client(postgres.url);
  await client.connect();
  await client.query('CREATE DATABASE empty').finally(() => client.end());
  await admin.query('CREATE ROLE guest LOGIN');
});
afterAll(async () => {
  await admin.close();
  await postgres.stop();
  folder.remove();
});

function open(user = 'postgres', name = 'postgres') {
  const url = postgres.url.replace('postgres@', `${user}@`).replace('/postgres?', `/${name}?`);
  const database = new ReadOnlyDatabase(url);
  onTestFinished(() => database.close());
  return database;
}

async function troubles(database, version = known) {
  const { findings, hasLog } = await checkDatabase(database, version);
  const told = findings.filter(({ result }) => result !== 'ok');
  return [hasLog, ...told.map(({ result, message }) => `${result}: ${message}`)].join('; ');
}

it('compares the schema with the code', async () => {
  expect(await troubles(open())).toBe('true');
  expect(await troubles(open(), known + 1)).toMatch(/^true; warning: the schema is at version/);
  expect(await troubles(open(), known - 1)).toMatch(/^false; failure: .* knows only/);
});

it('leaves an empty database empty, and could not write if it tried', async () => {
  const database = open('postgres', 'empty');
  expect(await troubles(database)).toBe('false; warning: there is no schema yet');
  await expect(database.query('CREATE SCHEMA sluice')).rejects.toThrow('read-only transaction');
  expect(await database.query("SELECT FROM pg_namespace WHERE nspname = 'sluice'")).toEqual([]);
});

it("finds what a user's rights and settings lack", async () => {
  expect(await troubles(open('guest'))).toMatch(/^false; failure: .*permission denied/);
  await admin.query('ALTER ROLE guest SET default_transaction_read_only = on');
  await admin.query('ALTER ROLE guest SET synchronous_commit = off');
  expect(await troubles(open('guest', 'empty'))).toMatch(
    /is read-only; failure: .* may not create one; failure: synchronous_commit is off/,
  );
});

it('says why it cannot connect, without the password', async () => {
  const told = await troubles(open('nobody:hunter2'));
  expect(told).toMatch(/^false; failure: .*role "nobody" does not exist/);
  expect(told).not.toContain('hunter2');
});

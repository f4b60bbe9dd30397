import { buildSync } from 'esbuild';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { startLocalPostgres } from './local-postgres';

let root, dataDir, started;
beforeEach(() => {
  // Mode 0700, so as root the server's account cannot pass through it.
  root = mkdtempSync(join(tmpdir(), 'sluice-pg-'));
  dataDir = join(root, 'my data');
  started = [];
});
afterEach(async () => {
  vi.unstubAllEnvs();
  for (const database of started) await database.stop();
  rmSync(root, { recursive: true, force: true, maxRetries: 10 });
});

async function start(options = {}) {
  const database = await startLocalPostgres({ dataDir, ...options });
  started.push(database);
  return database;
}

async function sql({ url }, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

describe('a private Postgres', () => {
  it('keeps its address and data across a stop, and can be restored from a copy', async () => {
    const database = await start();
    expect(database.engine).toBe('postgres');
    await sql(database, 'CREATE TABLE t AS SELECT 1 AS n');
    await database.stop();
    await expect(sql(database, 'SELECT 1')).rejects.toThrow();
    cpSync(dataDir, join(root, 'backup'), { recursive: true });
    await database.start();
    expect(await sql(database, 'UPDATE t SET n = n + 1 RETURNING n')).toEqual([{ n: 2 }]);
    await database.stop();
    rmSync(dataDir, { recursive: true });
    cpSync(join(root, 'backup'), dataDir, { recursive: true });
    await database.start();
    expect(await sql(database, 'TABLE t')).toEqual([{ n: 1 }]);
    const dump = execFileSync(join(database.binDir!, 'pg_dump'), [database.url]);
    expect(String(dump)).toContain('CREATE TABLE public.t');
  });

  it('is closed to the network, other users and a second owner, however long its path', async () => {
    dataDir = join(root, 'long'.repeat(30));
    const database = await start();
    expect(await sql(database, 'SHOW listen_addresses')).toEqual([{ listen_addresses: '' }]);
    expect(statSync(dataDir).mode & 0o777).toBe(0o700);
    await expect(start()).rejects.toThrow('in use by another process');
  });

  it('runs as an ordinary user, and starts again after its parent is killed', async () => {
    const script = join(root, 'parent.mjs');
    const contents = `import { startLocalPostgres } from './index';
      console.log((await startLocalPostgres({ dataDir: ${JSON.stringify(dataDir)} })).url)`;
    const stdin = { contents, resolveDir: import.meta.dirname };
    buildSync({ stdin, outfile: script, bundle: true, format: 'esm', packages: 'external' });
    chmodSync(root, 0o777);
    const user = process.getuid!() === 0 ? { uid: 65534, gid: 65534 } : {};
    const launch = async () => {
      const child = spawn(process.execPath, [script], { ...user, stdio: [0, 'pipe', 2] });
      started.push({ stop: () => child.kill('SIGKILL') });
      return { child, url: String(await once(child.stdout!, 'data')).trim() };
    };
    const first = await launch();
    await sql(first, 'CREATE TABLE t AS SELECT 1 AS n');
    first.child.kill('SIGKILL');
    await once(first.child, 'exit');
    expect(await sql(await launch(), 'TABLE t')).toEqual([{ n: 1 }]);
  });

  it('sees through an initdb that has no server beside it', async () => {
    const binDir = join(root, 'bin');
    mkdirSync(binDir);
    chmodSync(root, 0o755);
    writeFileSync(join(binDir, 'initdb'), '#!/bin/sh\necho VERSION=16.1 >&2', { mode: 0o755 });
    await expect(start({ binDir })).rejects.toThrow('no full installation of Postgres');
    vi.stubEnv('PATH', `${binDir}:${process.env.PATH}`);
    expect(await start()).toMatchObject({ engine: 'postgres' });
  });
});

describe('PGlite', () => {
  it('keeps connections apart, passes notifications on, and keeps its data', async () => {
    const database = await start({ engine: 'pglite' });
    await sql(database, 'CREATE TABLE t (n int)');
    const pool = new pg.Pool({ connectionString: database.url });
    const [listener, quitter] = [await pool.connect(), await pool.connect()];
    await listener.query('LISTEN news');
    const heard = once(listener, 'notification');
    await quitter.query('BEGIN; INSERT INTO t VALUES (1000)');
    const inserts = Array.from({ length: 20 }, (_, n) =>
      pool.query(`INSERT INTO t VALUES ($1::int + ${n}) RETURNING n`, [n]),
    );
    quitter.release(true);
    (await Promise.all(inserts)).forEach(({ rows }, n) => expect(rows).toEqual([{ n: 2 * n }]));
    await expect(pool.query('SELECT 1 / $1::int', [0])).rejects.toThrow('division by zero');
    await pool.query("NOTIFY news, 'hello'");
    expect(await heard).toMatchObject([{ payload: 'hello' }]);
    listener.release();
    await pool.end();
    await database.stop();

    const again = await start();
    expect(again.engine).toBe('pglite');
    expect(await sql(again, 'SELECT sum(n)::int FROM t')).toEqual([{ sum: 380 }]);
  });
});

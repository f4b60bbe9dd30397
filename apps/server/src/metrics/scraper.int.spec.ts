import { Database, PostgresSharedCache } from '@sluice/event-store';
import { makeTempFolder } from '@sluice/lab-real';
import { startLocalPostgres } from '@sluice/local-postgres';
import pg from 'pg';
import { Registry } from 'prom-client';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Scraper } from './scraper';

const folder = makeTempFolder('sluice-metrics');
let postgres, database, scraper;
beforeAll(async () => {
  postgres = await startLocalPostgres({ dataDir: folder.path, engine: 'postgres' });
  database = new Database(postgres.url, 60_000);
  scraper = new Scraper(new Registry(), database);
});
afterAll(async () => {
  await database.close();
  await postgres.stop();
  folder.remove();
});

/** The samples that are not 0. */
async function scrape() {
  const samples = (await scraper.scrape()).matchAll(/^sluice_(\S+) (.+)/gm);
  return Object.fromEntries([...samples].filter(([, , n]) => +n).map(([, name, n]) => [name, +n]));
}

it('counts what is due, what waits and what is stuck, whatever a reason holds', async () => {
  const cache = new PostgresSharedCache(database);
  const note = await cache.look('elbv2 budget');
  const { now } = note;
  const hour = 3_600_000;
  const line = [now + hour, now + hour, now - hour].map((backAt) => ({ backAt }));
  await cache.post('elbv2 budget', note, { calls: [], line });

  const reason = 'NUL \0, half \ud800, \\u0000 and "isTimed":true';
  const waiting = (step, since, isTimed) => ({
    report: { wait: { step, reason, since }, isTimed },
  });
  const streams = [
    { report: { phase: 'Healthy' } },
    { dueAt: now - hour },
    { dueAt: now - 2 * hour, leasedUntil: now + hour },
    { dueAt: now - 1000, leasedUntil: now - 1 },
    waiting('verify', now - hour),
    waiting('verify', now),
    waiting('drain', now - hour, true),
    waiting('analysis', now - hour),
  ];
  for (const [n, { report, dueAt = now + hour, leasedUntil }] of streams.entries()) {
    await database.query(
      `INSERT INTO sluice.streams (name, version, hash, due_at, leased_until, report)
       VALUES ($1, 1, '', $2, $3, $4)`,
      [`n/${n}`, dueAt, leasedUntil, JSON.stringify(report)],
    );
  }
  expect(await scrape()).toEqual({
    database_up: 1,
    queue_depth: 2,
    queue_delay_seconds: expect.toSatisfy((seconds) => seconds >= 3600 && seconds < 7200),
    aws_waiting: 2,
    'rollouts_waiting{step="verify"}': 2,
    'rollouts_waiting{step="drain"}': 1,
    'rollouts_waiting{step="analysis"}': 1,
    'rollouts_stuck{step="verify"}': 1,
  });
});

it('answers while the database hangs, with one query for all who ask', async () => {
  await database.check();
  const blocker = new pg.Client(postgres.url);
  await blocker.connect();
  await blocker.query('BEGIN; LOCK sluice.streams');
  for (const text of await Promise.all([scraper.scrape(), scraper.scrape(), scraper.scrape()])) {
    expect(text.match(/^sluice_.*/gm)).toEqual(['sluice_database_up 0']);
    expect(text).toMatch(/^process_cpu_seconds_total \d/m);
  }
  expect((await blocker.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount).toBe(1);
  await blocker.end();
  await expect.poll(scrape, { timeout: 60_000 }).toMatchObject({ database_up: 1 });
});

import { startValkey } from '@sluice/lab-real';
import { startLocalPostgres } from '@sluice/local-postgres';
import { createPostgresBackend, Queue } from 'bullmq';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { BullQueue } from './job-queue';
import { postgresBackend, redisBackend } from './queue-backends';

const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });

async function onPostgres() {
  const dataDir = mkdtempSync(join(tmpdir(), 'sluice-queue-'));
  const { url, start, stop } = await startLocalPostgres({ dataDir, engine: 'postgres' });
  onTestFinished(() => stop().then(() => rmSync(dataDir, { recursive: true })));
  const inspect = () => new Queue('sluice', { connection: url }, createPostgresBackend);
  return { connect: postgresBackend(url), start, stop, inspect };
}

async function onValkey() {
  const { url, start, stop } = await startValkey();
  onTestFinished(stop);
  const inspect = () => new Queue('sluice', { connection: { url } });
  return { connect: redisBackend(url), start, stop, inspect };
}

async function open(backend, handle?, mayBegin = Promise.resolve()) {
  const queue = new BullQueue(backend.connect, { note() {}, clear() {} });
  onTestFinished(() => queue.close());
  await queue.open(handle && { handle, mayBegin });
  return queue;
}

async function jobsIn(backend) {
  const queue = backend.inspect();
  const counts = await queue.getJobCounts().finally(() => queue.close());
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== 0));
}

describe.each([
  ['Postgres', onPostgres],
  ['Valkey', onValkey],
])('BullMQ on %s', (_, startBackend) => {
  it('holds one swept and one delayed job a stream, and none finished', async () => {
    const backend = await startBackend();
    const queue = await open(backend);
    for (let n = 0; n < 5; n++)
      await Promise.all([queue.addOnce('n/a'), queue.add('n/b', 3_600_000)]);
    expect(await jobsIn(backend)).toEqual({ waiting: 1, delayed: 1 });

    const handled = [];
    await open(backend, async (stream) => {
      handled.push(stream);
      await sleep(10);
      if (stream === 'n/b' && handled.length < 4) await queue.add(stream, 20);
    });
    await queue.add('n/b', 20);
    await eventually(() => expect(handled).toEqual(['n/a', 'n/b', 'n/b', 'n/b']));
    await eventually(async () => expect(await jobsIn(backend)).toEqual({}));
  });

  it('takes no job until it may begin', async () => {
    const backend = await startBackend();
    const handled = [];
    let begin;
    const mayBegin = new Promise((resolve) => (begin = resolve));
    const queue = await open(backend, async (stream) => void handled.push(stream), mayBegin);
    await queue.add('n/a', 0);
    await sleep(300);
    expect([handled, await jobsIn(backend)]).toEqual([[], { waiting: 1 }]);
    begin();
    await eventually(() => expect(handled).toEqual(['n/a']));
  });

  it('says no while away, at the start or later, and comes back unaided', async () => {
    const backend = await startBackend();
    const handled = [];
    await backend.stop();
    const queue = await open(backend, async (stream) => void handled.push(stream));
    for (const stream of ['n/first', 'n/second']) {
      expect(await queue.add(stream, 0)).toBe(false);
      await backend.start();
      await eventually(async () => expect(await queue.add(stream, 0)).toBe(true));
      await eventually(() => expect(handled).toContain(stream));
      await backend.stop();
    }
  });
});

import { startLocalPostgres } from '@sluice/local-postgres';
import { createPostgresBackend, Queue } from 'bullmq';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { BullQueue } from './job-queue';

const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });
const redisProgram = ['valkey-server', 'redis-server'].find(
  (name) => spawnSync(name, ['--version']).status === 0,
);

async function postgresBackend() {
  const dataDir = mkdtempSync(join(tmpdir(), 'sluice-queue-'));
  const { url, start, stop } = await startLocalPostgres({ dataDir, engine: 'postgres' });
  onTestFinished(() => stop().then(() => rmSync(dataDir, { recursive: true })));
  const inspect = () => new Queue('sluice', { connection: url }, createPostgresBackend);
  return { settings: { DATABASE_URL: url }, start, stop, inspect };
}

async function redisBackend() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  let child;
  const start = async () => {
    child = spawn(redisProgram!, ['--bind', '127.0.0.1', '--port', String(port), '--save', '']);
    let output = '';
    child.stdout.on('data', (text) => (output += text));
    await eventually(() => expect(output).toContain('Ready to accept connections'));
  };
  const stop = async () => void (child.kill('SIGKILL') && (await once(child, 'exit')));
  await start();
  onTestFinished(stop);
  const url = `redis://127.0.0.1:${port}`;
  const inspect = () => new Queue('sluice', { connection: { url } });
  return { settings: { REDIS_URL: url }, start, stop, inspect };
}

async function open(backend, handler?) {
  const queue = new BullQueue(backend.settings, { note() {}, clear() {} });
  onTestFinished(() => queue.close());
  await queue.open(handler);
  return queue;
}

async function jobsIn(backend) {
  const queue = backend.inspect();
  const counts = await queue.getJobCounts().finally(() => queue.close());
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count !== 0));
}

describe.each([
  ['Postgres', postgresBackend, true],
  ['Redis or Valkey', redisBackend, redisProgram !== undefined],
])('BullMQ on %s', (_, startBackend, installed) => {
  it.runIf(installed)(
    'holds one swept and one delayed job a stream, and none finished',
    async () => {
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
    },
  );

  it.runIf(installed)(
    'says no while away, at the start or later, and comes back unaided',
    async () => {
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
    },
  );
});

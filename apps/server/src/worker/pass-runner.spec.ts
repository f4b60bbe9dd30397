import { Shard } from '@sluice/saga';
import { setImmediate as turn } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Jobs } from '../queue/jobs';
import { PassRunner } from './pass-runner';

vi.mock('../pause', () => ({ pause: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) }));

function setUp(work, queueIsUp = true, due = ['n/lost'], shard = new Shard()) {
  const [add, addOnce, addAll] = [1, 2, 3].map(() => vi.fn(async () => queueIsUp));
  const queue = { add, addOnce, addAll };
  const jobs = new Jobs(queue, shard);
  const schedule = { due: async () => due };
  const outage = { note() {}, clear() {} };
  const passes = new PassRunner({ work }, schedule, jobs, shard, outage, { pass() {} });
  return { queue, jobs, passes };
}

it('follows a pass with a job for when the stream is next due, if it ran', async () => {
  const dueInMs = { 'n/now': 0, 'n/later': 1000 };
  const { queue, passes } = setUp(async (stream) => dueInMs[stream]);
  for (const stream of ['n/now', 'n/leased', 'n/later']) await passes.run(stream);
  expect(queue.add.mock.calls).toEqual([
    ['n/now', 0],
    ['n/later', 1005],
  ]);
});

it.each([true, false])(
  'works from the sweep itself only if the queue is away (up: %s)',
  async (up) => {
    const work = vi.fn(async () => undefined);
    const { queue, passes } = setUp(work, up);
    void passes.sweepUntilStopped();
    await turn();
    passes.onModuleDestroy();
    await passes.onApplicationShutdown();
    expect(queue.addOnce).toHaveBeenCalledWith('n/lost');
    expect(work.mock.calls).toEqual(up ? [] : [['n/lost']]);
  },
);

it('stops only once the pass under way has finished, and starts no other', async () => {
  let finish;
  const work = vi.fn(() => new Promise((resolve) => (finish = resolve)));
  const { passes } = setUp(work);
  void passes.run('n/a');
  passes.onModuleDestroy();
  const stopped = passes.onApplicationShutdown().then(() => 'stopped');
  await passes.run('n/b');
  expect(await Promise.race([stopped, turn('waiting')])).toBe('waiting');
  finish(0);
  await stopped;
  expect(work.mock.calls).toEqual([['n/a']]);
});

it('gives a cluster that hangs no more than its share of the jobs, and its abort the next turn', async () => {
  const hanging = new Map();
  const work = vi.fn(async (stream) =>
    stream.startsWith('eu:') ? new Promise((resolve) => hanging.set(stream, resolve)) : undefined,
  );
  const { passes } = setUp(work);
  let held = 0;
  for (let n = 0; n < 1000; n++, held++) void passes.run(`eu:n/${n % 500}`).then(() => held--);
  await turn();
  expect([held, hanging.size]).toEqual([16, 16]);

  await Promise.all(['n/web', 'us:n/web', '@train/a'].map((stream) => passes.run(stream)));
  expect(work.mock.calls.slice(16).flat()).toEqual(['n/web', 'us:n/web', '@train/a']);

  await passes.run('eu:n/499', true);
  hanging.get('eu:n/0')();
  await turn();
  expect([...hanging.keys()].slice(16)).toEqual(['eu:n/499']);
});

it('runs a stream of no cluster from the sweep, since every job may be held by a cluster', async () => {
  const work = vi.fn(async () => undefined);
  const { passes } = setUp(work, true, ['n/web', '@AnalysisRun/eu:n/check/1', '@train/a']);
  void passes.sweepUntilStopped();
  await turn();
  passes.onModuleDestroy();
  expect(work.mock.calls).toEqual([['@train/a']]);
});

describe('in a fleet that is shared out', () => {
  const shard = new Shard('a');
  shard.setPeers(['b', 'c', 'd']);
  const streams = Array.from({ length: 20 }, (_, n) => `team-${n}/shop`);
  const own = streams.find((stream) => shard.hasStream(stream));
  const foreign = streams.find((stream) => !shard.hasStream(stream));

  it("runs its own shard's passes itself, and queues the others", async () => {
    const work = vi.fn(async () => undefined);
    const { queue, jobs } = setUp(work, true, [], shard);
    await jobs.addAll([own, foreign, '@caps']);
    expect(work.mock.calls).toEqual([[own]]);
    expect(queue.addAll.mock.calls).toEqual([[[foreign, '@caps']]]);
  });

  it('follows up its own with one timer each, and hands any other on', async () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const work = vi.fn(async () => 1000);
    const { queue, passes } = setUp(work, true, [], shard);
    for (const stream of [own, own, foreign]) await passes.run(stream);
    work.mockClear().mockResolvedValue(undefined);
    await vi.advanceTimersByTimeAsync(5000);
    expect(work.mock.calls).toEqual([[own]]);
    expect(queue.add.mock.calls).toEqual([[foreign, 250]]);
  });

  it("sweeps for its own shard's streams alone", async () => {
    const work = vi.fn(async () => undefined);
    const { queue, passes } = setUp(work, true, [own, foreign], shard);
    void passes.sweepUntilStopped();
    await turn();
    passes.onModuleDestroy();
    expect(work.mock.calls).toEqual([[own]]);
    expect(queue.addOnce).not.toHaveBeenCalled();
  });
});

it('sweeps for few streams after a start, and for twice as many each second', async () => {
  const due = vi.fn(async () => []);
  const outage = { note() {}, clear() {} };
  const passes = new PassRunner({}, { due }, new Jobs({}, new Shard()), new Shard(), outage, {});
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  void passes.sweepUntilStopped();
  await vi.advanceTimersByTimeAsync(7000);
  passes.onModuleDestroy();
  expect(due.mock.calls.flat()).toEqual([4, 8, 16, 32, 64, 128, 200, 200]);
});

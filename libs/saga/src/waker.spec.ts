import { setImmediate as turn } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { Waker } from './waker';

function setUp(done = undefined) {
  const schedule = { wake: vi.fn(async (streams) => streams.filter((s) => s !== 'n/unknown')) };
  const [jobs, sleeps, sleepers] = [[], [], []];
  const { wake } = new Waker({
    schedule,
    addJobs: async (streams) => (jobs.push(streams), done),
    sleep: (ms) => (sleeps.push(ms), new Promise((resolve) => sleepers.push(resolve))),
    onError() {},
  });
  const pass = async (count) => {
    for (await turn(); count-- > 0; await turn()) sleepers.shift()?.();
  };
  return { schedule, jobs, sleeps, wake, pass };
}

it('wakes at once, then once more for a whole burst', async () => {
  const { jobs, wake, pass } = setUp();
  for (let n = 0; n < 100; n++) wake('n/a');
  wake('n/b');
  wake('n/unknown');
  await pass(3);
  expect(jobs).toEqual([['n/a'], ['n/a', 'n/b']]);
});

it('keeps a wake until the database is back', async () => {
  const { schedule, jobs, wake, pass } = setUp();
  schedule.wake.mockRejectedValueOnce(new Error('away'));
  wake('n/a');
  await pass(3);
  expect(jobs).toEqual([['n/a']]);
});

it('lets a flood through slowly and whole, and a later change ahead of it', async () => {
  const { jobs, wake, pass } = setUp();
  for (let n = 0; n < 300; n++) wake(`n/${n}`);
  await pass(1);
  wake('n/299');
  await pass(1);
  expect(jobs.at(-1)).toEqual(['n/299', 'n/4', 'n/5', 'n/6']);
  await pass(100);
  expect([jobs.flat().length, new Set(jobs.flat()).size]).toEqual([300, 300]);
});

it('holds the rest of a flood while its passes are under way, and no later change', async () => {
  let finish;
  const { jobs, wake, pass } = setUp(new Promise((resolve) => (finish = resolve)));
  for (let n = 0; n < 300; n++) wake(`n/${n}`);
  await pass(5);
  wake('n/299');
  await pass(5);
  expect(jobs).toEqual([['n/0'], ['n/1', 'n/2', 'n/3'], ['n/299']]);
  finish();
  await pass(110);
  expect(new Set(jobs.flat()).size).toBe(300);
});

it('says how long a flood has waited at least, since another worker may have looked meanwhile', async () => {
  const { schedule, wake, pass } = setUp();
  for (let n = 0; n < 400; n++) wake(`n/${n}`);
  await pass(110);
  wake('n/399');
  await pass(1);
  expect(schedule.wake).toHaveBeenLastCalledWith(expect.any(Array), [0, 500, 500, 500]);
});

it('lets what comes in bulk through late and slowly, however few come at a time', async () => {
  const { jobs, sleeps, wake, pass } = setUp();
  for (let n = 0; n < 8; n++) wake(`n/${n}`, true);
  wake('n/news');
  await pass(4);
  expect(sleeps[0]).toBe(3000);
  expect(jobs).toEqual([
    ['n/news', 'n/0', 'n/1', 'n/2'],
    ['n/3', 'n/4', 'n/5'],
    ['n/6', 'n/7'],
  ]);
});

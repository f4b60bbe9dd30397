import { setImmediate as turn } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { LineWatcher } from './line-watcher';

function setUp() {
  const [slept, wake] = [[], vi.fn()];
  const line = new LineWatcher(async (ms) => void slept.push(ms));
  return { line, slept, wake, stop: line.start(wake) };
}

it('follows a place in line with no pass, and wakes the rollout once', async () => {
  const { line, slept, wake } = setUp();
  const answers = [400, 100, 0];
  expect(line.watch('n/a', 900, { nextWaitMs: async () => answers.shift() })).toBe(15_000);
  await turn();
  expect([slept, wake.mock.calls]).toEqual([[900, 400, 100], [['n/a']]]);
});

it("wakes the rollout as soon as another's reading has answered it", async () => {
  const { line, slept, wake } = setUp();
  const nextWaitMs = vi.fn();
  line.watch('n/a', 30_000, { nextWaitMs, isAnswered: async () => slept.length === 2 });
  await turn();
  expect([slept, wake.mock.calls, nextWaitMs.mock.calls]).toEqual([[2000, 2000], [['n/a']], []]);
});

it('wakes a rollout with two questions for the first of them', async () => {
  const { line, wake } = setUp();
  line.watch('n/a', 600, { nextWaitMs: async () => 0 });
  line.watch('n/a', 9000, { nextWaitMs: () => new Promise(() => undefined) });
  await turn();
  expect(wake).toHaveBeenCalledOnce();
});

it('wakes the rollout if it cannot see the line', async () => {
  const { line, wake } = setUp();
  line.watch('n/a', 900, { nextWaitMs: () => Promise.reject(new Error('away')) });
  await turn();
  expect(wake).toHaveBeenCalledOnce();
});

it('gives up a place whose rollout has come, and leaves it to the rollout once stopped', async () => {
  const { line, wake, stop } = setUp();
  const nextWaitMs = vi.fn(async () => 0);
  line.watch('n/a', 900, { nextWaitMs });
  line.forget('n/a');
  stop();
  expect(line.watch('n/b', 900, { nextWaitMs })).toBe(900);
  await turn();
  expect([nextWaitMs.mock.calls, wake.mock.calls]).toEqual([[], []]);
});

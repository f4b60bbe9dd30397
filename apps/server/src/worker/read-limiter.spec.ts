import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { ReadLimiter } from './read-limiter';

vi.mock('../pause', () => ({ pause: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) }));
beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

/** The most that were under way at once. */
async function mostAtOnce(limiter, ms) {
  let [now, most] = [0, 0];
  const read = async () => {
    most = Math.max(most, ++now);
    await new Promise((resolve) => setTimeout(resolve, ms));
    now--;
  };
  const all = Promise.all(Array.from({ length: 40 }, () => limiter.inTurn(read)));
  await vi.runAllTimersAsync();
  await all;
  return most;
}

it('lets few read a cluster nearby, even once it is slow, and many a distant one', async () => {
  const nearby = new ReadLimiter();
  expect([await mostAtOnce(nearby, 10), await mostAtOnce(nearby, 90)]).toEqual([2, 2]);
  expect(await mostAtOnce(new ReadLimiter(), 300)).toBe(14);
});

it('passes a failure on, and does not wait for reads that hang', async () => {
  const { inTurn } = new ReadLimiter();
  for (let n = 0; n < 2; n++) void inTurn(() => new Promise(() => undefined));
  const failing = inTurn(() => Promise.reject(new Error('away'))).catch(({ message }) => message);
  await vi.advanceTimersByTimeAsync(2000);
  expect(await failing).toBe('away');
});

import { afterEach, expect, it, vi } from 'vitest';
import { Batcher } from './batcher';

afterEach(() => vi.useRealTimers());

function batcherOf(answer) {
  const batches = [];
  const batcher = new Batcher({
    width: 1,
    patienceMs: 1000,
    tooLate: () => new Error('too late'),
    run: (items) => (batches.push(items), answer(items)),
  });
  return { batches, call: (item) => batcher.call(item).catch(String) };
}

it('sends calls that come at once together, each with its own answer', async () => {
  const { batches, call } = batcherOf(async (items) =>
    items.map((n) => (n === 2 ? new Error('refused') : -n)),
  );
  expect(await Promise.all([1, 2, 3].map(call))).toEqual([-1, 'Error: refused', -3]);
  expect(batches).toEqual([[1, 2, 3]]);
});

it('does not let a backlog wait out one timeout after another', async () => {
  vi.useFakeTimers();
  const { batches, call } = batcherOf(
    () => new Promise((_, reject) => setTimeout(reject, 1200, new Error('timed out'))),
  );
  const backlog = Promise.all(Array.from({ length: 500 }, (_, n) => call(n)));
  await vi.advanceTimersByTimeAsync(1100);
  const recent = call('recent');
  await vi.advanceTimersByTimeAsync(1400);
  expect(await backlog).toEqual([
    ...Array(100).fill('Error: timed out'),
    ...Array(400).fill('Error: too late'),
  ]);
  expect(await recent).toBe('Error: timed out');
  expect(batches.map(({ length }) => length)).toEqual([100, 1]);
});

import { expect, it, vi } from 'vitest';
import { watchDatabase } from './database-watch';

const ticks = vi.hoisted(() => ({ next: () => {} }));
vi.mock('node:timers/promises', () => ({ setTimeout: async () => ticks.next() }));

/** What is told, where the database answers in the ticks that have a 1. */
async function toldOf(pattern) {
  const [told, stopping, left] = [[], new AbortController(), [...pattern]];
  const database = { answers: 0, check: () => new Promise(() => {}) };
  ticks.next = () => (left.length > 0 ? (database.answers += +left.shift()) : stopping.abort());
  await watchDatabase(
    database,
    (state) => told.at(-1) === state || told.push(state),
    stopping.signal,
  );
  return told;
}

it('waits out a short gap, and takes a long silence for an outage though no call has failed', async () => {
  expect(await toldOf('1000000010')).toEqual(['up']);
  expect(await toldOf('1000000001')).toEqual(['up', 'away', 'up']);
  expect(await toldOf('0000000')).toEqual(['away']);
});

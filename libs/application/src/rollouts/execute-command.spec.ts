import { RolloutRepository } from '@sluice/saga';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Contended } from '../errors';
import { executeCommand } from './execute-command';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Sends the commands together to a log whose reads take `readMs`, and says what became of each. */
async function sendAll(types, readMs) {
  const empty = { events: [], version: 0, now: 0 };
  const repository = new RolloutRepository({
    read: () => new Promise((ok) => setTimeout(ok, readMs, empty)),
  });
  const ends = types.map((type) =>
    executeCommand(repository, { namespace: 'shop', name: 'web' }, { type }, {}).then(
      () => 'decided',
      (error) => (error instanceof Contended ? 'turned away' : error),
    ),
  );
  await vi.runAllTimersAsync();
  return Promise.all(ends);
}

it('turns away a command that has waited 10 s for its turn, unless it is an abort', async () => {
  const ends = await sendAll(['pause', 'pause', 'pause', 'pause', 'abort'], 4000);
  expect(ends).toEqual(['decided', 'decided', 'decided', 'turned away', 'decided']);
});

it('turns away a command that has 1,000 ahead of it, unless it is an abort', async () => {
  const ends = await sendAll([...Array(1001).fill('pause'), 'abort'], 1);
  expect(ends).toEqual([...Array(1000).fill('decided'), 'turned away', 'decided']);
});

import { expect, it } from 'vitest';
import { StreamReader } from './stream-reader';

function logOf(length) {
  const log = {
    events: Array.from({ length }, (_, n) => ({ version: n + 1, hash: `a${n}` })),
    asked: [],
    async read(_stream, after) {
      log.asked.push(after);
      return { events: log.events.slice(after), baseHash: log.events[after - 1]?.hash };
    },
  };
  return [log, new StreamReader(log)];
}

it('shares one reading of a long stream, and misses no event that has come since', async () => {
  const [log, reader] = logOf(1000);
  const first = reader.read('a/b');
  log.events.push({ version: 1001, hash: 'new' });
  expect((await reader.read('a/b')).events).toEqual(log.events);
  expect((await first).events).toHaveLength(1000);
  expect(log.asked).toEqual([0, 1000]);
});

it('reads afresh after a restore, and a short stream every time', async () => {
  const [log, reader] = logOf(1000);
  await reader.read('a/b');
  log.events = [{ version: 1, hash: 'other' }];
  expect((await reader.read('a/b')).events).toEqual(log.events);
  await reader.read('a/b');
  expect(log.asked).toEqual([0, 1000, 0, 0]);
});

import { LogUnavailable } from '@sluice/event-store';
import { setImmediate as tick } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { StreamMutex } from './stream-mutex';

it('takes one stream in order, while another goes its own way', async () => {
  const mutex = new StreamMutex();
  const seen = [];
  const work = (name) => async () => {
    seen.push(`${name} begins`);
    await tick();
    seen.push(`${name} ends`);
    return name;
  };
  const all = ['a1', 'a2', 'b1'].map((name) => mutex.take(name[0], work(name)));
  expect(mutex.waitingAt('a')).toBe(2);
  expect(await Promise.all(all)).toEqual(['a1', 'a2', 'b1']);
  expect(seen.slice(0, 2)).toEqual(['a1 begins', 'b1 begins']);
  expect(seen.indexOf('a2 begins')).toBeGreaterThan(seen.indexOf('a1 ends'));
  expect(mutex.waitingAt('a')).toBe(0);
});

it('keeps the failure of one from the next', async () => {
  const mutex = new StreamMutex();
  const first = mutex.take('a', () => Promise.reject(new Error('its own')));
  const second = mutex.take('a', async () => 'done');
  await expect(first).rejects.toThrow('its own');
  expect(await second).toBe('done');
});

it('tells the whole line when the log is away, and then begins afresh', async () => {
  const mutex = new StreamMutex();
  let tries = 0;
  const work = async () => {
    tries++;
    throw new LogUnavailable('away');
  };
  const errors = await Promise.all([1, 2, 3].map(() => mutex.take('a', work).catch(String)));
  expect(errors).toEqual(Array(3).fill('Error: away'));
  expect(tries).toBe(1);
  expect(await mutex.take('a', async () => 'done')).toBe('done');
});

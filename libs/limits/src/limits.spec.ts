import { setImmediate } from 'node:timers/promises';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { FairQueue, isWithin, Overloaded, OverQuota, Quota } from './index';

afterEach(() => void vi.restoreAllMocks());

describe('a quota', () => {
  const quota = () => new Quota({ perCaller: 2, total: 3 }, (n) => `${n} streams open`);

  it("refuses past a caller's limit, and past that of all", () => {
    const streams = quota();
    for (const caller of ['a', 'a', 'b']) streams.take(caller);
    expect(() => streams.take('a')).toThrow(new OverQuota('a caller may have 2 streams open'));
    expect(() => streams.take('b')).toThrow(Overloaded);
  });

  it('lets one amount pass the limit, and gives it back only once', () => {
    const streams = quota();
    const release = streams.take('a', 50);
    expect(() => streams.take('b')).toThrow(Overloaded);
    release();
    release();
    streams.take('a', 2);
    expect(() => streams.take('a')).toThrow(OverQuota);
  });
});

describe('a fair queue', () => {
  it("does not keep a caller behind another's backlog", async () => {
    const queue = new FairQueue({ perCaller: 1, total: 1 });
    const order = [];
    await Promise.all([...'aaaab'].map((caller) => queue.run(caller, () => order.push(caller))));
    expect(order.join('')).toBe('abaaa');
  });

  it('runs no more at once than its limit, and goes on after a failure', async () => {
    const queue = new FairQueue({ perCaller: 2, total: 3 });
    let [running, most] = [0, 0];
    const task = async () => {
      most = Math.max(most, ++running);
      await setImmediate();
      running--;
      throw new Error('failed');
    };
    const results = await Promise.allSettled([...'aaabbbccc'].map((each) => queue.run(each, task)));
    expect(results.map(({ reason }) => reason.message)).toEqual(Array(9).fill('failed'));
    expect(most).toBe(3);
  });

  it('does not begin what has waited too long', async () => {
    const now = vi.spyOn(performance, 'now').mockReturnValue(0);
    const [queue, late] = [new FairQueue({ perCaller: 1, total: 1 }), vi.fn()];
    void queue.run('a', () => void now.mockReturnValue(20_001));
    await expect(queue.run('b', late)).rejects.toThrow('waited over 20 s behind others');
    expect(late).not.toHaveBeenCalled();
  });
});

it('a size counts each repeat of a part, and stops at the limit', () => {
  let huge = ['x'];
  for (let n = 0; n < 60; n++) huge = [huge, huge];
  expect([isWithin(huge, { values: 1000 }), isWithin(huge, { bytes: 1000 })]).toEqual([
    false,
    false,
  ]);
  expect([3, 4].map((values) => isWithin({ a: [1, 2] }, { values }))).toEqual([false, true]);
  expect(isWithin({ ['k'.repeat(1000)]: 1 }, { bytes: 1000 })).toBe(false);
});

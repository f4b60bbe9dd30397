import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { ListPacer } from './list-pacer';

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
vi.mock('node:timers/promises', () => ({ setTimeout: (ms) => sleep(ms) }));
beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

it('reads one list after another, and rests after each page for as long as it took', async () => {
  const [pacer, began, start] = [new ListPacer(), [], performance.now()];
  const list = async (name) => {
    const inTurn = pacer.beginList();
    for (const page of [1, 2])
      await inTurn(() => (began.push(`${name}${page} at ${performance.now() - start}`), sleep(40)));
  };
  const lists = Promise.all([list('a'), list('b')]);
  await vi.runAllTimersAsync();
  await lists;
  expect(began).toEqual(['a1 at 0', 'a2 at 80', 'b1 at 160', 'b2 at 240']);
});

it('passes a failure on, and goes on a second after a page that timed out', async () => {
  const pacer = new ListPacer();
  const failed = pacer.beginList()(() =>
    sleep(10_000).then(() => Promise.reject(new Error('late'))),
  );
  const refusal = expect(failed).rejects.toThrow('late');
  const next = vi.fn(async () => 'page');
  void pacer.beginList()(next);
  await vi.advanceTimersByTimeAsync(10_999);
  await refusal;
  expect(next).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(next).toHaveBeenCalledOnce();
});

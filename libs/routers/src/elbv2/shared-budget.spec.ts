import { LocalCache } from '@sluice/saga';
import { expect, it, vi } from 'vitest';
import { takeTurn } from './budget';
import { SharedBudget } from './shared-budget';

const ask = (budget, n) =>
  budget.change((found, now) => takeTurn(found, { stream: `n/${n}`, urgent: false }, now));

it("takes a crowd's turns in a few writes, and shares five calls between workers", async () => {
  const cache = new LocalCache(async () => 1000);
  const post = vi.spyOn(cache, 'post');
  const workers = [1, 2].map(() => new SharedBudget(cache));
  const all = await Promise.all(Array.from({ length: 200 }, (_, n) => ask(workers[n % 2], n)));
  expect(all.filter(({ turn }) => 'callAt' in turn)).toHaveLength(5);
  expect(await workers[0].countWaiting()).toBe(195);
  expect(post.mock.calls.length).toBeLessThan(10);
});

it('fails those that wait when the cache does, and goes on afterwards', async () => {
  const cache = new LocalCache(async () => 1000);
  vi.spyOn(cache, 'look').mockRejectedValueOnce(new Error('away'));
  const budget = new SharedBudget(cache);
  const failed = await Promise.allSettled([ask(budget, 1), ask(budget, 2)]);
  expect(failed.map(({ reason }) => reason.message)).toEqual(['away', 'away']);
  expect((await ask(budget, 3)).turn.callAt).toBe(1000);
});

import { Outdated } from '@sluice/saga';
import { expect, it, vi } from 'vitest';
import { UnusedKinds } from './unused-kinds';

function setUp() {
  const [routes, seen] = [[], new Set()];
  const list = vi.fn(async () => [...routes]);
  const kinds = new UnusedKinds({ list }, { hasSeen: (kind) => seen.has(kind) });
  const look = async (maySkip = true) => {
    const lists = kinds.lists(maySkip);
    return { found: await lists.list('HTTPRoute', 'shop'), confirm: lists.confirm };
  };
  return { routes, seen, list, look };
}

it('skips a kind that it has found empty, until the look is confirmed', async () => {
  const { list, look } = setUp();
  await look();
  const { confirm } = await look();
  expect(list).toHaveBeenCalledTimes(1);
  await confirm();
  await confirm();
  expect(list).toHaveBeenCalledTimes(2);
  await look(false);
  expect(list).toHaveBeenCalledTimes(3);
});

it('refuses to confirm a look that has missed a route, and skips that kind no more', async () => {
  const { routes, look } = setUp();
  await look();
  routes.push({ metadata: { name: 'new' } });
  const { found, confirm } = await look();
  expect(found).toEqual([]);
  await expect(confirm()).rejects.toBeInstanceOf(Outdated);
  expect((await look()).found).toEqual(routes);
});

it('lists a kind once a watch has told of one', async () => {
  const { routes, seen, look } = setUp();
  await look();
  routes.push({ metadata: { name: 'new' } });
  seen.add('HTTPRoute');
  expect((await look()).found).toEqual(routes);
});

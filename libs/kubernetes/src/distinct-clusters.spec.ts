import { setImmediate as turn } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { DistinctClusters } from './distinct-clusters';

const service = (uid) => [{ metadata: { name: 'kubernetes', uid } }];
const client = (cluster, list) => ({ cluster, list, now: async () => 1, watch: vi.fn() });
const never = () => new Promise(() => undefined);

it.each([
  ['one cluster', 'a', ['shop', 'pay'], false],
  ['one cluster, with all its namespaces', 'a', undefined, false],
  ['one cluster, and share no namespace', 'a', ['pay'], true],
  ['two clusters', 'b', ['shop'], true],
])(
  'serves the later of two entries that lead to %s, or not',
  async (_, uid, namespaces, isServed) => {
    const distinct = new DistinctClusters(never);
    const first = distinct.add(
      client(undefined, async () => service('a')),
      ['shop'],
    );
    const direct = client('eu', async () => service(uid));
    const second = distinct.add(direct, namespaces);
    second.watch('Pod', {}, () => undefined);
    expect(await first.now()).toBe(1);
    expect(await second.now().catch(({ message }) => message)).toEqual(
      isServed ? 1 : expect.stringContaining('the clusters default and eu are one cluster'),
    );
    await turn();
    expect(direct.watch).toHaveBeenCalledTimes(Number(isServed));
  },
);

it('goes on without a cluster that does not answer, and stops if that turns out to be the same', async () => {
  let answer;
  const distinct = new DistinctClusters(turn);
  distinct.add(
    client(undefined, () => new Promise((resolve) => (answer = resolve))),
    undefined,
  );
  const direct = client('eu', async () => service('a'));
  const second = distinct.add(direct, undefined);
  const listener = vi.fn();
  second.watch('Pod', {}, listener);
  expect(await second.now()).toBe(1);
  const [, , tell] = direct.watch.mock.calls[0];
  tell('upserted');
  answer(service('a'));
  await turn();
  tell('deleted');
  expect(listener.mock.calls).toEqual([['upserted']]);
  await expect(second.now()).rejects.toThrow('are one cluster');
});

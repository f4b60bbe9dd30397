import { expect, it, vi } from 'vitest';
import { FEW, Neighbours } from './neighbours';

const service = (name, resourceVersion = '1') => ({
  metadata: { namespace: 'shop', name, resourceVersion },
  spec: { selector: { app: name } },
});

/** A namespace with `count` Services, and a watch that tells only what a test has it tell. */
async function watched(count) {
  const all = Array.from({ length: count }, (_, n) => service(`app-${n}`));
  const live = new Map(all.map((each) => [each.metadata.name, each]));
  const watch = {};
  const kube = {
    get: vi.fn(async (_kind, _namespace, name) => live.get(name)),
    list: vi.fn(async () => [...live.values()]),
    watch(_kind, { onLapse }, tell) {
      Object.assign(watch, { onLapse, tell });
      for (const each of all) tell('upserted', each);
      onLapse(undefined);
      return () => undefined;
    },
  };
  const neighbours = new Neighbours(kube, 'Service');
  const stop = neighbours.watch();
  const isNeeded = ({ spec }) => spec.selector.app === 'app-1';
  const list = (names = []) => neighbours.list('shop', () => ({ names, isNeeded }));
  await list();
  kube.list.mockClear();
  return { kube, live, watch, list, stop };
}

it('a crowded namespace is listed from the watch, and only what is needed is read', async () => {
  const { kube, live, list } = await watched(FEW + 1);
  const found = await list(['app-2', 'absent']);
  expect(found).toHaveLength(FEW + 1);
  expect(found).toContain(live.get('app-1'));
  expect(kube.get.mock.calls.map(([, , name]) => name)).toEqual(['app-2', 'absent', 'app-1']);
  expect(kube.list).not.toHaveBeenCalled();
});

it('a neighbour that comes to matter is read from then on, and one that goes is gone', async () => {
  const { kube, live, watch, list } = await watched(FEW + 2);
  live.set('app-5', { ...service('app-5', '2'), spec: { selector: { app: 'app-1' } } });
  watch.tell('upserted', live.get('app-5'));
  watch.tell('deleted', service('app-6'));
  const found = await list();
  expect(found).toContain(live.get('app-5'));
  expect(found.map(({ metadata }) => metadata.name)).not.toContain('app-6');
  expect(kube.list).not.toHaveBeenCalled();
});

it.each([
  ['the namespace has few', FEW, () => undefined],
  ['the watch is down', 30, ({ watch }) => watch.onLapse('refused')],
  ['the watch is stopped', 30, ({ stop }) => stop()],
  ['it has missed an edit', 30, ({ live }) => live.set('app-1', service('app-1', '2'))],
  ['it has missed a deletion', 30, ({ live }) => live.delete('app-1')],
  ['it has missed a new one', 30, ({ live }) => live.set('named', service('named'))],
])('all are read from the API server when %s', async (_, count, disturb) => {
  const cluster = await watched(count);
  disturb(cluster);
  cluster.live.set('untold', service('untold'));
  expect(await cluster.list(['named'])).toEqual([...cluster.live.values()]);
});

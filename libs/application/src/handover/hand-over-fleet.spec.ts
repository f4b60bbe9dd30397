import { afterEach, expect, it, vi } from 'vitest';
import { Access } from '../access/access';
import { Clusters } from '../clusters';
import { Conflict } from '../errors';
import { HandOverFleetHandler } from './hand-over-fleet.handler';
import { NeedsCommit } from './handover';
import { HandoverService } from './handover.service';

afterEach(() => void vi.restoreAllMocks());

/** Objects by `namespace/name`. One named `busy` is in mid-release, and Argo CD tracks one named `git`. */
function fleet(names: string[], grants = [{ role: 'admin', namespace: '*' }], onAdopt = () => {}) {
  const [adopted, events] = [new Set(), []];
  const load = { now: 0, most: 0 };
  const handover = {
    list: async (only) =>
      names
        .map((each) => each.split('/'))
        .filter(([namespace]) => namespace === (only ?? namespace))
        .map(([namespace, name]) => ({ id: { namespace, name }, labels: { name } })),
    review: async ({ name }) => ({ differences: [], files: [{ name }], isTracked: name === 'git' }),
    async adopt({ namespace, name }, dryRun) {
      if (name === 'busy') throw new Conflict('it is in mid-release');
      if (dryRun) return !adopted.has(`${namespace}/${name}`);
      if (name === 'git') throw new NeedsCommit('commit it');
      load.most = Math.max(load.most, ++load.now);
      await new Promise((resolve) => setImmediate(resolve));
      load.now--;
      onAdopt();
      return !!adopted.add(`${namespace}/${name}`);
    },
  };
  const log = { read: async () => ({ version: 0 }), append: async (each) => events.push(each) };
  const access = new Access(new Clusters([{ name: 'default' }]));
  const adapters = { of: () => ({ handover }) };
  const handler = new HandOverFleetHandler(
    access,
    adapters,
    new HandoverService(access, log, adapters),
  );
  const caller = { principal: { name: 'kim', grants }, source: 'cli' };
  const page = (input = {}) =>
    handler.execute({ input: { direction: 'adopt', dryRun: false, limit: 100, ...input }, caller });
  const results = async (input = {}) =>
    (await page(input)).items.map(
      ({ namespace, name, result }) => `${namespace}/${name} ${result}`,
    );
  return { page, results, adopted, events, load };
}

it('goes on past an object that cannot move, and a second run moves nothing twice', async () => {
  const { results } = fleet(['b/web', 'a/git', 'a/busy', 'a/web']);
  const stuck = ['a/busy blocked', 'a/git needs-commit'];
  expect(await results()).toEqual([...stuck, 'a/web accepted', 'b/web accepted']);
  expect(await results()).toEqual([...stuck, 'a/web unchanged', 'b/web unchanged']);
});

it('changes and records nothing in a dry run', async () => {
  const { results, adopted, events } = fleet(['a/git', 'a/web']);
  expect(await results({ dryRun: true })).toEqual(['a/git needs-commit', 'a/web accepted']);
  expect([adopted.size, events]).toEqual([0, []]);
});

it('moves where the caller is an admin, and names nothing that the caller may not see', async () => {
  const [admin, view] = [
    { role: 'admin', namespace: 'a' },
    { role: 'view', namespace: 'b' },
  ];
  const names = ['a/web', 'b/web', 'c/web'];
  expect(await fleet(names, [admin, view]).results()).toEqual(['a/web accepted', 'b/web blocked']);
  await expect(fleet(names, [admin, view]).page({ namespace: 'c' })).rejects.toThrow('role admin');
  await expect(fleet(names, [view]).page()).rejects.toThrow('role admin');
});

it('ends a page when its time is up, and the next goes on from there, ten at a time', async () => {
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  const names = Array.from({ length: 60 }, (_, n) => `a/web-${n}`);
  const { page, load } = fleet(names, undefined, () => (now += 1000));
  const pages = [await page()];
  while (pages.at(-1).nextCursor) pages.push(await page({ cursor: pages.at(-1).nextCursor }));
  expect(pages.length).toBeGreaterThan(2);
  expect(pages.flatMap(({ items }) => items.map(({ name }) => `a/${name}`))).toEqual(names.sort());
  expect(load.most).toBe(10);
});

it('takes only what the selector matches', async () => {
  expect(await fleet(['a/x', 'a/y']).results({ selector: 'name!=x' })).toEqual(['a/y accepted']);
});

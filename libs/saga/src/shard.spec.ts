import { expect, it, vi } from 'vitest';
import { Shard } from './shard';

const places = Array.from({ length: 3000 }, (_, n) => ({ namespace: `team-${n}` }));

function workersOf(place, ids) {
  return ids.filter((id) => {
    const shard = new Shard(id);
    shard.setPeers(ids.filter((other) => other !== id));
    return shard.has(place);
  });
}

const named = (count) => Array.from({ length: count }, (_, n) => `worker ${n}`);

it.each([1, 2, 3, 4, 9])('gives each namespace to two of %i workers, evenly', (count) => {
  const ids = named(count);
  const chosen = places.map((place) => workersOf(place, ids));
  const each = Math.min(2, count);
  expect(new Set(chosen.map(({ length }) => length))).toEqual(new Set([each]));
  for (const id of ids) {
    const share = chosen.filter((workers) => workers.includes(id)).length / places.length;
    expect(share / (each / count)).toBeCloseTo(1, 0.6);
  }
  // Any two share some, so the namespaces of one that dies are spread over all the others.
  expect(new Set(chosen.map(String)).size).toBe(Math.max(1, (count * (count - 1)) / 2));
});

it('takes no namespace from a worker when another dies', () => {
  const ids = named(5);
  for (const place of places) {
    const survivors = workersOf(place, ids).filter((id) => id !== ids[0]);
    expect(workersOf(place, ids.slice(1))).toEqual(expect.arrayContaining(survivors));
  }
});

it('goes by cluster and namespace, and leaves a stream of neither to every worker', () => {
  const shard = new Shard('a');
  shard.setPeers(['b', 'c', 'd']);
  for (const { namespace } of places.slice(0, 50)) {
    const has = shard.has({ cluster: 'eu', namespace });
    expect(shard.hasStream(`eu:${namespace}/shop`)).toBe(has);
    expect(shard.hasStream(`@Experiment/eu:${namespace}/try/uid-1`)).toBe(has);
  }
  expect(['@caps', '@train/nightly'].map((each) => shard.hasStream(each))).toEqual([true, true]);
});

it('tells of a change only if its namespaces may be others', () => {
  const [shard, listener] = [new Shard('a'), vi.fn()];
  shard.onChange(listener);
  for (const peers of [['b'], ['c'], [], ['b', 'c'], ['b', 'c'], ['b']]) shard.setPeers(peers);
  expect(listener).toHaveBeenCalledTimes(2);
});

it('says that it has grown whenever it has gained a namespace, and not when a worker comes', () => {
  const [shard, grown] = [new Shard('a'), []];
  const own = () => [...Array(200).keys()].filter((n) => shard.has({ namespace: `team-${n}` }));
  shard.onChange((hasGrown) => grown.push(hasGrown));
  const gained = ['bc', 'bcd', 'bde', 'be', 'b'].map((peers) => {
    const before = own();
    shard.setPeers([...peers]);
    return own().some((n) => !before.includes(n));
  });
  expect(gained).toEqual([false, false, true, true, true]);
  expect(grown).toEqual(gained);
});

// Snapshots are a cache. Whatever becomes of them, a rollout's state and history are those of a full fold.
import { encodeEvent } from '@sluice/domain';
import { foldOne, RolloutRepository, SNAPSHOT_EVERY } from '@sluice/saga';
import { afterAll, beforeAll, beforeEach, expect, it, vi } from 'vitest';
import { TestApi } from './testing/test-api';

let api, id, stream, whole;
let tests = 0;
beforeAll(async () => void (api = await TestApi.start()));
afterAll(() => api.stop());

const versionsKept = async () =>
  (
    await api.database.query('SELECT version FROM sluice.snapshots WHERE stream = $1 ORDER BY 1', [
      stream,
    ])
  ).map(({ version }) => version);

/** As a process that has just started would. `from` is where its reading of the log began. */
async function load(code?) {
  const read = vi.fn((...args) => api.log.read(...args));
  const { state } = await new RolloutRepository(
    { read },
    undefined,
    undefined,
    [],
    api.snapshots(code),
  ).load(id);
  return { state, from: read.mock.calls[0][1] };
}

beforeEach(async () => {
  id = await api.serving(`team-${++tests}`);
  stream = `${id.namespace}/shop`;
  const { version } = await api.log.read(stream, 0);
  const events = Array.from({ length: 600 - version }, (_, n) =>
    encodeEvent(n % 50 ? { type: 'ReplicasSet', replicas: n } : { type: 'RolloutPaused' }),
  );
  const origin = { actor: 'ada', source: 'cli' };
  await api.log.append({ stream, expectedVersion: version, events, origin });
  whole = (await api.log.read(stream, 0)).events.reduce(foldOne, undefined);
  expect(await load()).toEqual({ state: whole, from: 0 });
  await expect.poll(versionsKept).toEqual([SNAPSHOT_EVERY, 2 * SNAPSHOT_EVERY]);
});

it('a load begins at the newest one', async () => {
  expect(await load()).toStrictEqual({ state: whole, from: 2 * SNAPSHOT_EVERY });
});

it.each([
  ['is deleted', 'DELETE FROM sluice.snapshots'],
  ['is damaged', 'UPDATE sluice.snapshots SET body = substring(body FOR 100)'],
  ['is of a history that a restore has replaced', "UPDATE sluice.snapshots SET hash = 'lost'"],
  ['is from another build', "UPDATE sluice.snapshots SET format = 'older'"],
])('one that %s is passed over, and made again', async (_, change) => {
  await api.database.query(`${change} WHERE stream = $1 AND version = 500`, [stream]);
  expect(await load()).toStrictEqual({ state: whole, from: SNAPSHOT_EVERY });
  await expect.poll(load).toStrictEqual({ state: whole, from: 2 * SNAPSHOT_EVERY });
});

it('a page of the history is the same wherever it begins, for a viewer too', async () => {
  const viewer = await api.token({ role: 'view', namespace: id.namespace });
  for (const client of [api.client(), api.client(viewer)]) {
    const after = async (version) => {
      const entries = [];
      for await (const entry of client.history(id, version)) entries.push(entry);
      return entries;
    };
    const all = await after(0);
    expect(all).toHaveLength(600);
    for (const version of [249, 250, 251, 599, 600, 700])
      expect(await after(version)).toEqual(all.slice(version));
  }
});

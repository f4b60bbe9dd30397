// What the saga does when its log is not as it left it. The simulator covers the rest.
import { CorruptStream } from '@sluice/event-store';
import { MemoryStore } from '@sluice/lab-rehearsal';
import { RolloutRepository, Saga, Shard, Unavailable } from '@sluice/saga';
import { describe, expect, it, vi } from 'vitest';

const id = { namespace: 'lab', name: 'shop' };
const origin = { actor: 'test', source: 'test' };
const config = { wiring: { kind: 'basic' }, steps: [], settings: {} };
const created = { type: 'SpecApplied', id, config } as never;

async function logWith(...replicas: number[]) {
  const store = new MemoryStore({ now: () => replicas[0] ?? 0 });
  const repository = new RolloutRepository(store);
  const scalings = replicas.map((count) => ({ type: 'ReplicasSet', replicas: count }) as const);
  await repository.append(id, await repository.load(id), [created, ...scalings], origin);
  return store;
}

function sagaOn(store: MemoryStore) {
  const port = {
    observe: () => Promise.reject(new Unavailable('no answer')),
    watch: () => () => {},
  };
  const onError = vi.fn();
  const repository = new RolloutRepository(store);
  return {
    onError,
    saga: new Saga({
      repository,
      schedule: store,
      cluster: port,
      routing: port,
      analyst: {} as never,
      shard: new Shard(),
      countRollouts: () => 1,
      onError,
    }),
  };
}

describe('the repository', () => {
  it('folds afresh when the database has been replaced by one with another history', async () => {
    let store = await logWith(2, 3);
    const repository = new RolloutRepository({
      read: (stream, after) => store.read(stream, after),
    } as MemoryStore);
    expect((await repository.load(id)).state?.replicas).toBe(3);
    store = await logWith(5, 6);
    expect((await repository.load(id)).state?.replicas).toBe(6);
  });

  it('appends no event that could not be folded', async () => {
    const store = await logWith();
    const repository = new RolloutRepository(store);
    const senseless = repository.append(
      id,
      await repository.load(id),
      [{ type: 'TrafficWritten' }],
      origin,
    );
    await expect(senseless).rejects.toThrow('no router');
    expect(store.events).toHaveLength(1);
  });

  it('neither appends nor loads a state that breaks an invariant', async () => {
    const store = await logWith();
    const repository = new RolloutRepository(store);
    const data = { revision: 'lost', replicas: 1, compensation: false };
    const appending = repository.append(
      id,
      await repository.load(id),
      [{ type: 'ScaledUp', ...data }],
      origin,
    );
    await expect(appending).rejects.toThrow('revision lost is not in the rollout');
    expect(store.events).toHaveLength(1);

    const events = [{ type: 'ScaledUp', schemaVersion: 1, data }];
    await store.append({ stream: 'lab/shop', expectedVersion: 1, events, origin });
    await expect(repository.load(id)).rejects.toThrow(CorruptStream);
  });
});

describe('a pass', () => {
  it('halts a rollout with an event from a newer Sluice', async () => {
    const store = await logWith();
    const events = [{ type: 'ReplicasSet', schemaVersion: 2, data: {} }];
    await store.append({ stream: 'lab/shop', expectedVersion: 1, events, origin });
    const { saga, onError } = sagaOn(store);
    await saga.work('lab/shop');
    expect(onError).toHaveBeenCalledWith('lab/shop', expect.any(CorruptStream));
    const wait = { step: 'halted', reason: expect.stringMatching('needs a newer Sluice') };
    expect(await store.report('lab/shop')).toMatchObject({ phase: 'Degraded', wait });
  });

  it('says that the cluster cannot be read, and tries again soon', async () => {
    const store = await logWith();
    expect(await sagaOn(store).saga.work('lab/shop')).toBe(250);
    expect(await store.report('lab/shop')).toMatchObject({ wait: { reason: 'no answer' } });
  });
});

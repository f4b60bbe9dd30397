import { LogUnavailable } from '@sluice/event-store';
import { storeContract } from '@sluice/event-store/testing';
import { describe, expect, it } from 'vitest';
import { MemoryStore } from './memory-store';

describe('MemoryStore', () => {
  it.each(Object.entries(storeContract))('%s', async (_title, check) => {
    let now = 1000;
    const store = new MemoryStore({ now: () => now });
    await check({
      log: store,
      schedule: store,
      cache: store,
      pass: async (ms) => void (now += ms),
    });
  });

  it('rejects while the database is away', async () => {
    const store = new MemoryStore({ now: () => 0 });
    store.available = false;
    await expect(store.read('a', 0)).rejects.toBeInstanceOf(LogUnavailable);
    await expect(store.claim('a', 1)).rejects.toBeInstanceOf(LogUnavailable);
  });
});

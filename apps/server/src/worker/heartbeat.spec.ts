import { Shard } from '@sluice/saga';
import { expect, it, vi } from 'vitest';
import { Heartbeat } from './heartbeat';

vi.mock('node:timers/promises', () => ({ setTimeout: () => new Promise(setImmediate) }));

it('gives its shard up while it cannot reach a cluster, and when it stops', async () => {
  const membership = { renew: async () => ['b', 'c'], leave: vi.fn(async () => undefined) };
  const [shard, now, stopping] = [new Shard('a'), vi.fn(async () => 0), new AbortController()];
  const heartbeat = new Heartbeat(membership, shard, { all: [{ kube: { now } }] });
  heartbeat.start(stopping.signal);
  await expect.poll(() => shard.isWhole).toBe(false);
  expect(membership.leave).not.toHaveBeenCalled();

  now.mockRejectedValue(new Error('no reply'));
  await expect.poll(() => shard.isWhole).toBe(true);
  expect(membership.leave).toHaveBeenCalled();
  now.mockResolvedValue(0);
  await expect.poll(() => shard.isWhole).toBe(false);

  membership.leave.mockClear();
  stopping.abort();
  await heartbeat.onApplicationShutdown();
  expect(membership.leave).toHaveBeenCalledOnce();
});

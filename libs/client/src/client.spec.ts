import { expect, it, onTestFinished, vi } from 'vitest';
import { SluiceClient } from './client';

it('waits longer for an apply than for other calls, unless it is given a limit', async () => {
  const timeout = vi.spyOn(AbortSignal, 'timeout');
  vi.spyOn(globalThis, 'fetch').mockImplementation(async () => Response.json({}));
  onTestFinished(() => void vi.restoreAllMocks());
  const server = 'http://127.0.0.1';
  await new SluiceClient({ server }).whoami();
  await new SluiceClient({ server }).apply({ manifests: [] });
  await new SluiceClient({ server, timeoutMs: 5000 }).apply({ manifests: [] });
  expect(timeout.mock.calls.flat()).toEqual([60_000, 600_000, 5000]);
});

import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { connectKubernetes } from './api-client';

it.each([
  ['says nothing', () => undefined],
  ['stops in mid-reply', (_request, response) => response.write('{')],
])('gives up after 10 s, within a lease, on an API server that %s', async (_how, answer) => {
  const listener = createServer(answer);
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const server = `http://127.0.0.1:${listener.address().port}`;
  const folder = mkdtempSync(join(tmpdir(), 'sluice-kube-'));
  onTestFinished(() => {
    vi.useRealTimers();
    listener.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  const kubeconfig = {
    clusters: [{ name: 'c', cluster: { server, 'insecure-skip-tls-verify': true } }],
    contexts: [{ name: 'x', context: { cluster: 'c' } }],
    'current-context': 'x',
  };
  writeFileSync(join(folder, 'config'), JSON.stringify(kubeconfig));
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });

  const call = connectKubernetes(join(folder, 'config')).patch('Service', 'team', 'shop', {});
  await once(listener, 'request');
  await new Promise(setImmediate).then(() => new Promise(setImmediate));
  vi.advanceTimersByTime(10_000);
  await expect(call).rejects.toMatchObject({
    status: 0,
    message: `cannot reach Kubernetes at ${server}: no reply in 10000 ms`,
  });
});

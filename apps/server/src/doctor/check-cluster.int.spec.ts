import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { checkDefinitions } from './check-cluster';

it.for([
  [['rollouts', 'analysisruns', 'experiments'], []],
  [['rollouts', 'analysisruns'], ['Experiment']],
  [['rollouts'], ['AnalysisRun', 'Experiment']],
  [[], []],
])('with the CRDs %j, doctor misses %j', async ([plurals, missed]) => {
  const listener = createServer((_request, response) => {
    if (plurals.length === 0) response.writeHead(404).end('404 page not found');
    else response.end(JSON.stringify({ resources: plurals.map((name) => ({ name })) }));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const folder = mkdtempSync(join(tmpdir(), 'sluice-kube-'));
  onTestFinished(() => {
    listener.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  const server = `http://127.0.0.1:${listener.address().port}`;
  const KUBECONFIG = join(folder, 'config');
  const kubeconfig = {
    clusters: [{ name: 'c', cluster: { server, 'insecure-skip-tls-verify': true } }],
    contexts: [{ name: 'x', context: { cluster: 'c' } }],
    'current-context': 'x',
  };
  writeFileSync(KUBECONFIG, JSON.stringify(kubeconfig));

  expect((await checkDefinitions(KUBECONFIG)).map(({ message }) => message)).toEqual(
    missed.map((kind) => expect.stringContaining(`no CRD for ${kind}`)),
  );
});

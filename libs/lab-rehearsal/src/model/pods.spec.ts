// The life of pods on the model: the kubelet, endpoints and quotas.
import { endpointsOf, isReady, sleep } from '@sluice/lab-world';
import { describe, expect, it } from 'vitest';
import { buildModel } from './model-stage';

const namespace = 'lab';
const app = { name: 'app', image: 'app:v1', ports: [{ name: 'http', containerPort: 8080 }] };
const sleeping = (seconds: number) => ({ lifecycle: { preStop: { sleep: { seconds } } } });

function cluster() {
  const { api, clock, world } = buildModel();
  api.create('Service', {
    metadata: { namespace, name: 'shop' },
    spec: { selector: { app: 'shop' }, ports: [{ port: 80, targetPort: 'http' }] },
  });
  const start = (name: string, containers: object[], replicas = 1) => {
    const labels = { app: 'shop', name };
    const template = { metadata: { labels }, spec: { containers } };
    api.create('ReplicaSet', {
      metadata: { namespace, name },
      spec: { replicas, selector: { matchLabels: labels }, template },
    });
  };
  const scale = (name: string, replicas: number) =>
    api.patch('ReplicaSet', namespace, name, { spec: { replicas } });
  const after = async (ms: number) => {
    await clock.run(sleep(clock, ms));
    const pods = api.list('Pod', namespace);
    const state = world.kubelet.everRan()[0]?.state;
    return { pods: pods.length, ready: pods.filter(isReady).length, state };
  };
  return { api, world, start, scale, after };
}

describe('the kubelet', () => {
  const sidecar = { name: 'logs', image: 'logs:v1' };

  it.each([
    ['no probe', [app], 1, 1],
    ['a probe of a sidecar only', [{ ...sidecar, readinessProbe: { exec: {} } }, app], 1, 1],
    ['a readiness probe', [{ ...app, readinessProbe: { tcpSocket: { port: 8080 } } }], 0, 1],
    ['a startup probe', [{ ...app, startupProbe: { httpGet: { port: 'http' } } }], 0, 1],
    ['a probe of a closed port', [{ ...app, readinessProbe: { tcpSocket: { port: 80 } } }], 0, 0],
    ['a probe and no ports', [{ ...sidecar, readinessProbe: { tcpSocket: { port: 80 } } }], 0, 1],
  ])('reports on a pod with %s', async (_what, containers, early, late) => {
    const { start, after } = cluster();
    start('one', containers);
    expect(await after(500)).toMatchObject({ ready: early, state: 'starting' });
    expect(await after(1000)).toMatchObject({ ready: late, state: 'answering' });
  });

  it('never reports a faulty version Ready, probe or no probe', async () => {
    const { world, start, after } = cluster();
    world.configure({ images: { v1: { neverReady: true } } });
    start('one', [app]);
    expect([await after(500), await after(1000)]).toMatchObject([{ ready: 0 }, { ready: 0 }]);
  });

  it('lets a deleted pod answer while its serving container sleeps, and stay while any does', async () => {
    const { start, scale, after } = cluster();
    start('one', [
      { ...sidecar, ...sleeping(60) },
      { ...app, ...sleeping(5) },
    ]);
    await after(2000);
    scale('one', 0);
    expect(await after(4000)).toMatchObject({ pods: 1, state: 'answering' });
    expect(await after(25_000)).toMatchObject({ pods: 1, state: 'ended' });
    expect(await after(2000)).toMatchObject({ pods: 0 });
  });
});

it('shows every selector of a Service in its endpoints, however soon it is replaced', async () => {
  const { api, world, start, after } = cluster();
  const select = (name: string | null) =>
    api.patch('Service', namespace, 'shop', { spec: { selector: { name } } });
  for (const name of ['one', 'two']) start(name, [app]);
  select('one');
  await after(2000);
  const shown: string[][] = [];
  world.mirror.on('EndpointSlice', () =>
    shown.push(endpointsOf(world.mirror, 'shop').map(({ pod }) => pod.slice(0, 3))),
  );
  select(null);
  select('two');
  await after(100);
  expect(shown).toEqual([['one', 'two'], ['two']]);
});

describe('a ResourceQuota', () => {
  const resources = { requests: { cpu: '100m' }, limits: { cpu: 1, memory: '512Mi' } };

  it.each([
    { pods: '3' },
    { 'count/pods': 3 },
    { cpu: '0.3' },
    { 'limits.cpu': '3500m' },
    { 'requests.memory': '1.5Gi' },
  ])('of %o refuses a pod until a terminating one is gone', async (hard) => {
    const { api, world, start, scale, after } = cluster();
    const conditions = () => api.get('ReplicaSet', namespace, 'two')?.status?.conditions;
    api.create('ResourceQuota', { metadata: { namespace, name: 'team' }, spec: { hard } });
    for (const name of ['one', 'two']) start(name, [{ ...app, resources, ...sleeping(5) }], 2);
    expect(await after(2000)).toMatchObject({ ready: 3 });
    expect(world.settled).toBe(true);
    const failure = conditions();
    expect(failure).toMatchObject([
      {
        type: 'ReplicaFailure',
        message: expect.stringContaining('exceeded quota: team'),
        lastTransitionTime: expect.any(String),
      },
    ]);
    scale('one', 1);
    expect(await after(4000)).toMatchObject({ pods: 3, ready: 2 });
    expect(conditions()).toEqual(failure);
    expect(await after(3000)).toMatchObject({ pods: 3, ready: 3 });
    expect(conditions()).toBeUndefined();
  });

  it('refuses a pod that does not say what it needs, until it is lifted', async () => {
    const { api, start, after } = cluster();
    const metadata = { namespace, name: 'team' };
    api.create('ResourceQuota', { metadata, spec: { hard: { memory: '1Gi' } } });
    start('one', [app]);
    expect(await after(2000)).toMatchObject({ pods: 0 });
    api.delete('ResourceQuota', namespace, 'team');
    expect(await after(2000)).toMatchObject({ ready: 1 });
  });
});

// Requests and roles where there are several clusters. Each has a rollout shop/shop.
import { Readable } from 'node:stream';
import { ClusterAdapters } from '@sluice/application';
import { RolloutRepository } from '@sluice/saga';
import { ShadowStore } from '@sluice/shadow';
import { releaseRecord } from '@sluice/shadow/testing';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { ADMIN_TOKEN, SHOP, TestApi, WEBHOOK_SECRET } from './testing/test-api';

const clusters = [
  { name: 'eu', namespaces: ['shop', 'pay'] },
  { name: 'us', sharedWebhookSecrets: true },
];
const FOLLOWING = SHOP.replace(
  '  annotations:\n',
  '  annotations:\n    sluice/image-repository: registry.example/shop\n    sluice/image-semver: ">=1"\n',
);
let api, admin, home, eu, us, replica;
beforeAll(async () => {
  // A token's first check has a time limit, which loading this would use up on a busy machine.
  await import('@kubernetes/client-node');
  api = await TestApi.start({ clusters });
  replica = await api.replica({ clusters });
  admin = api.client();
  [home, eu, us] = await Promise.all(
    ['default', 'eu', 'us'].map((name) => api.serving('shop', FOLLOWING, name)),
  );
});
afterAll(() => api.stop());

const all = (items) => Readable.from(items).toArray();
const as = async (...grants) => api.client(await api.token(...grants));
const clustersOf = (items) => [...new Set(items.map(({ cluster = 'default' }) => cluster))].sort();
async function post(path, body, token = ADMIN_TOKEN) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  return (
    await fetch(replica.url + path, { method: 'POST', headers, body: JSON.stringify(body) })
  ).json();
}

it('means the default cluster where none is named, and takes one in a body, a URL or GraphQL', async () => {
  expect(await admin.command(eu, 'scale', { replicas: 5 })).toMatchObject({ cluster: 'eu' });
  await post('/v1/namespaces/shop/rollouts/shop/scale?cluster=us', { replicas: 6 });
  const query = '{ rollouts(cluster: "*") { items { cluster replicas } } }';
  expect((await post('/graphql', { query })).data.rollouts.items).toEqual([
    { cluster: 'eu', replicas: 5 },
    { cluster: null, replicas: 4 },
    { cluster: 'us', replicas: 6 },
  ]);
  expect(await admin.status({ ...home, cluster: 'default' })).toEqual(await admin.status(home));
  expect(await admin.status(home)).not.toHaveProperty('cluster');
  for (const cluster of [undefined, 'eu']) {
    const lists = [
      await admin.list({ cluster }),
      (await admin.fleet({ cluster })).items,
      (await admin.audit({ cluster })).items,
      await admin.delivery({ cluster }),
      await all(admin.history({ ...home, cluster })),
    ];
    expect(lists.map(clustersOf)).toEqual(lists.map(() => [cluster ?? 'default']));
  }
});

it('refuses an unknown cluster by name, and a namespace that its cluster does not list', async () => {
  const manifests = [{ file: 'shop.yaml', text: SHOP }];
  for (const attempt of [
    () => admin.status({ ...eu, cluster: 'ue' }),
    () => admin.list({ cluster: 'ue' }),
    () => admin.audit({ cluster: 'ue' }),
    () => admin.apply({ cluster: 'ue', manifests }),
    () => admin.handOverFleet('adopt', { cluster: 'ue' }),
    () => api.token({ role: 'view', cluster: 'ue', namespace: '*' }),
  ])
    await expect(attempt()).rejects.toThrow('there is no cluster ue');
  await expect(admin.command({ ...eu, cluster: '*' }, 'abort', {})).rejects.toThrow(
    'cluster: must',
  );
  await expect(admin.apply({ cluster: 'eu', namespace: 'other', manifests })).rejects.toThrow(
    'namespace other is not in the namespaces of cluster eu',
  );
});

it('gives a grant that names no cluster nothing in another', async () => {
  const old = await as({ role: 'admin', namespace: '*' });
  const inEu = await admin.issueToken({
    name: 'eu',
    grants: [{ role: 'view', cluster: 'eu', namespace: 'shop' }],
  });
  await expect(old.status(eu)).rejects.toThrow(
    'needs the role view in namespace shop of cluster eu',
  );
  await expect(old.command(eu, 'abort', {})).rejects.toThrow('needs the role');
  for (const cluster of ['eu', '*'])
    await expect(
      old.issueToken({ name: 'a', grants: [{ role: 'view', cluster, namespace: '*' }] }),
    ).rejects.toThrow('needs the role');
  await expect(old.revokeToken(inEu.id)).rejects.toThrow('in charge of no token');

  const everywhere = await as({ role: 'view', cluster: '*', namespace: 'shop' });
  for (const [client, seen] of [
    [old, ['default']],
    [api.client(inEu.secret), ['eu']],
    [everywhere, ['default', 'eu', 'us']],
  ]) {
    const each = { cluster: '*' };
    const exported = await (await client.exportAudit({ ...each, format: 'jsonl' })).text();
    const lists = [
      await client.list(each),
      (await client.fleet(each)).items,
      await client.delivery(each),
      exported
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
      (await client.clusters()).map(({ name }) => ({ cluster: name })),
    ];
    expect(lists.map(clustersOf)).toEqual(lists.map(() => seen));
  }
  expect((await admin.audit({ ...eu, type: 'CommandDenied' })).items).toMatchObject([eu]);
});

it("masks one cluster's values for the admin of another", async () => {
  const text = SHOP.replace(
    /( +)(- )?image: .*\n/,
    (line, indent) => `${line}${indent}env: [{name: A, value: a-secret}]\n`,
  );
  const ids = [await api.serving('pay', text), await api.serving('pay', text, 'eu')];
  const client = await as(
    { role: 'admin', namespace: '*' },
    { role: 'view', cluster: 'eu', namespace: '*' },
  );
  for (const id of ids) {
    const read = [await all(client.history(id)), await client.audit(id)];
    expect(read.map((each) => JSON.stringify(each).includes('a-secret'))).toEqual([
      !id.cluster,
      !id.cluster,
    ]);
  }
});

it("freezes one cluster's namespace", async () => {
  await admin.freezeNamespace('shop', { cluster: 'eu', reason: 'a holiday' });
  const frozen = (await admin.list({ cluster: '*' })).filter(({ freeze }) => freeze);
  expect(frozen).toMatchObject([eu]);
  expect(await admin.freezes()).toEqual([]);
  expect(await admin.freezes({ cluster: '*' })).toEqual([
    { cluster: 'eu', namespace: 'shop', reason: 'a holiday' },
  ]);
  expect(await admin.unfreezeNamespace('shop')).toMatchObject({ result: 'unchanged' });
  expect(await admin.unfreezeNamespace('shop', { cluster: 'eu' })).toMatchObject({
    result: 'accepted',
  });
});

it.each(['AnalysisTemplate', 'ClusterAnalysisTemplate'])(
  'keeps an applied %s to its cluster',
  async (kind) => {
    const spec = { metrics: [{ name: 'm', provider: { web: { url: 'http://metrics.example' } } }] };
    const text = JSON.stringify({
      apiVersion: 'argoproj.io/v1alpha1',
      kind,
      metadata: { name: 't' },
      spec,
    });
    await admin.apply({ cluster: 'eu', namespace: 'shop', manifests: [{ file: 't.json', text }] });
    const gather = (cluster) =>
      replica.app
        .get(ClusterAdapters)
        .of(cluster)
        .templates.gather('shop', [{ name: 't', clusterScope: kind !== 'AnalysisTemplate' }]);
    expect(await gather('eu')).toHaveLength(1);
    for (const other of [undefined, 'us'])
      await expect(gather(other)).rejects.toThrow('does not exist');
  },
);

const announce = (query, tag, token = WEBHOOK_SECRET) =>
  post(
    `/webhook?type=argocd${query}`,
    { kustomizeImages: [`registry.example/shop:${tag}`] },
    token,
  );

it('announces an image to the cluster that is named, and by a shared secret only where that is allowed', async () => {
  const secret = (query, tag) =>
    announce(`${query}&secret=${encodeURIComponent(WEBHOOK_SECRET)}`, tag, 'none');
  expect(clustersOf((await secret('', '2.0.0')).matches)).toEqual(['default']);
  expect(clustersOf((await secret('&cluster=*', '2.0.1')).matches)).toEqual(['default', 'us']);
  expect(await secret('&cluster=eu', '2.0.2')).toMatchObject({ code: 'forbidden' });
  expect((await announce('&cluster=eu', '2.0.3', ADMIN_TOKEN)).matches).toMatchObject([eu]);
});

it('answers queries, and releases elsewhere, while webhooks wait for a cluster', async () => {
  let answer;
  const hanging = new Promise((resolve) => (answer = resolve));
  const repository = replica.app.get(RolloutRepository);
  repository.beforeCommand = async ({ cluster }) => cluster === 'eu' && hanging;
  const deliveries = [1, 2, 3, 4].map(() => announce('&cluster=*', '3.0.0', ADMIN_TOKEN));
  const client = api.client(ADMIN_TOKEN, replica.url);
  await vi.waitFor(async () => {
    expect(repository.mutex.waitingAt('eu:shop/shop')).toBeGreaterThanOrEqual(3);
    expect((await client.status(us)).revisions[0].images).toEqual(['registry.example/shop:3.0.0']);
  }, 30_000);
  answer();
  await Promise.all(deliveries);
});

it('keeps what shadow mode has seen of each cluster apart', async () => {
  const store = new ShadowStore(api.database);
  for (const [cluster, seconds] of [
    [undefined, 1],
    ['eu', 2],
  ]) {
    const releases = [{ ...releaseRecord('shop/shop', seconds, 5), cluster }];
    const gaps = [{ from: 1, to: 2, source: 'shadow', reason: `${cluster} was away` }];
    expect(await store.of(cluster).acquire(`for ${cluster}`)).toMatchObject({ releases: [] });
    await store.of(cluster).save(`for ${cluster}`, { releases, gaps, judgedUntil: 9 });
  }
  expect(await admin.shadowReport({ cluster: 'eu' })).toMatchObject({
    items: [{ ...eu, seconds: 2 }],
    gaps: [{ reason: 'eu was away' }],
  });
  expect((await admin.shadowReleases(home)).items).toMatchObject([{ seconds: 1 }]);
});

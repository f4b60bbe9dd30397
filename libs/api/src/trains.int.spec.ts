// Who may do what with trains and gates. The train's own pass is run by hand.
import { TrainProcess } from '@sluice/application';
import { RolloutRepository } from '@sluice/saga';
import { Readable } from 'node:stream';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ADMIN_TOKEN, SHOP, TestApi } from './testing/test-api';

const trainOf = (last = 'eu:prod/shop') => `apiVersion: sluice/v1
kind: Train
metadata: { name: shop }
spec:
  images: [{ repository: registry.example/shop, semver: ^3 }]
  stages:
    - { name: staging, rollouts: [staging/shop] }
    - { name: prod, rollouts: ["${last}"], gates: [{ name: sign-off, approvals: 1 }] }`;
const V2 = { images: ['registry.example/shop:v2'] };
const [IN_STAGING, IN_PROD] = [{ namespace: 'staging' }, { cluster: 'eu', namespace: 'prod' }];

let api, admin, staging, pipeline;
const tokenOf = (name, role, ...places) =>
  admin.issueToken({ name, grants: places.map((place) => ({ role, ...place })) });
const as = async (...whose) => api.client((await tokenOf(...whose)).secret);
const apply = (text, client = admin) => client.apply({ manifests: [{ file: 'train.yaml', text }] });
const pass = () =>
  new TrainProcess({
    ...api,
    repository: new RolloutRepository(api.log),
    wake: () => undefined,
  }).pass('@train/shop');
const all = (items) => Readable.from(items).toArray();
const refusal = (call) =>
  call.then(
    () => 'accepted',
    ({ problem }) => `${problem.status} ${JSON.stringify(problem)}`,
  );

beforeAll(async () => {
  api = await TestApi.start({ clusters: [{ name: 'eu' }] });
  admin = api.client();
  staging = await api.serving('staging');
  await api.serving('prod', SHOP, 'eu');
  pipeline = await tokenOf('ci', 'deploy', IN_STAGING, IN_PROD);
});
afterAll(() => api.stop());

it('is applied by an admin of every member, once they all exist', async () => {
  expect(await refusal(apply(trainOf('eu:prod/shpo')))).toMatch(
    /^422 .*there is no rollout eu:prod\/shpo/,
  );
  expect(await refusal(apply(trainOf(), await as('team', 'admin', IN_STAGING)))).toMatch(/^403/);
  expect((await apply(trainOf())).trains).toMatchObject([{ name: 'shop', message: 'created' }]);
  expect((await apply(trainOf())).trains).toMatchObject([{ result: 'unchanged' }]);
  const own = trainOf().split('\n').slice(0, -1).join('\n');
  expect(await refusal(apply(own, await as('team', 'admin', IN_STAGING)))).toMatch(/^403 .*prod/);
});

it('is seen and run only with a role for every member, and with images that one of them runs', async () => {
  const half = await as('team', 'deploy', IN_STAGING);
  expect(await half.trains()).toEqual([]);
  for (const call of [half.train('shop'), half.run('shop', 1), half.runTrain('shop', V2)].map(
    refusal,
  ))
    expect(await call).toMatch(/^403/);
  const ci = api.client(pipeline.secret);
  expect(await refusal(ci.runTrain('shop', { images: ['registry.example/shpo:v2'] }))).toContain(
    'no rollout of the train',
  );
  expect(await refusal(ci.runTrain('shop', { images: ['registry.example/shop'] }))).toContain(
    'with a tag or a digest',
  );
  const first = await ci.runTrain('shop', V2, { idempotencyKey: 'build-7' });
  expect(first).toMatchObject({ run: 1, result: 'accepted' });
  expect(await ci.runTrain('shop', V2, { idempotencyKey: 'build-7' })).toEqual(first);
});

it('acts in the name of whoever started it, and takes an approval only from someone else', async () => {
  await pass();
  const history = await all(admin.history(staging));
  expect(history.at(-1)).toMatchObject({
    type: 'RevisionRequested',
    actor: `ci (token ${pipeline.id})`,
    source: 'train',
  });
  const ann = await as('ann', 'approve', IN_PROD);
  const approve = (client) => client.commandRun('shop', 1, 'approve', { stage: 'prod' });
  expect(await refusal(approve(ann))).toContain('is not waiting at the gates');
  await api.advance(staging, 'ReleaseStarted');
  await api.advance(staging, 'ReleasePromoted');
  await pass();
  expect(await refusal(approve(api.client(pipeline.secret)))).toMatch(/^403/);
  expect(await refusal(approve(await as('ci', 'approve', IN_PROD)))).toContain('you asked for it');
  const override = { stage: 'prod', reason: 'late', approvals: true };
  expect(await refusal(ann.commandRun('shop', 1, 'override', override))).toMatch(/^403/);
  expect((await approve(ann)).message).toBe('sign-off has 1 of 1 approval');
});

it('stops when the token that started it is revoked, and has one timeline to replay', async () => {
  await admin.revokeToken(pipeline.id);
  await pass();
  const run = await admin.run('shop', 1);
  expect(run.message).toContain('has been revoked');
  expect(run.stages.flatMap(({ members }) => members.map(({ phase }) => phase))).toEqual([
    'RolledBack',
    'Pending',
  ]);
  const reasons = (await all(admin.history(staging)))
    .filter(({ type }) => type === 'RevisionRequested')
    .map(({ reason }) => reason);
  expect(reasons.slice(-2)).toEqual([
    'run 1 of the train shop',
    `run 1 of the train shop is rolling back, as the token of ${run.by} has been revoked`,
  ]);
  const timeline = await all(admin.trainHistory('shop', 1));
  const held = timeline.find(({ type }) => type === 'StageHeld');
  expect(held.summary).toMatch(/^prod is held at the approval gate sign-off/);
  expect(await admin.run('shop', 1, String(held.version))).toMatchObject({
    phase: 'Running',
    stages: [{ phase: 'Complete' }, { phase: 'Held' }],
  });
  const { items } = await admin.audit({ type: 'RunRequested', image: 'shop:v2' });
  expect(items).toMatchObject([
    { summary: 'train shop: run 1 requested, with registry.example/shop:v2' },
  ]);
});

it('starts a run for an image that a registry announces, once, and shows it in GraphQL', async () => {
  const post = async (path, body) => {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' };
    return (
      await fetch(api.url + path, { method: 'POST', headers, body: JSON.stringify(body) })
    ).json();
  };
  const push = (...tags) =>
    post('/webhook?type=quay.io', {
      repository: 'shop',
      docker_url: 'registry.example/shop',
      updated_tags: tags,
    });
  expect((await push('3.0.0', '3.1.0')).trains).toMatchObject([
    { name: 'shop', run: 2, result: 'accepted' },
  ]);
  for (const tag of ['3.1.0', '3.0.5', '4.0.0'])
    expect((await push(tag)).trains).toMatchObject([{ result: 'unchanged' }]);
  const { data } = await post('/graphql', {
    query: '{ trainRun(train: "shop", run: 2) { phase images } }',
  });
  expect(data.trainRun).toEqual({ phase: 'Queued', images: ['registry.example/shop:3.1.0'] });
});

it("knows from the log who asked for a rollout's revision", async () => {
  const gates = "    sluice/gates: '[{name: two, approvals: 1}]'\n";
  const id = await api.serving('pay', SHOP.replace('  annotations:\n', `  annotations:\n${gates}`));
  const [ann, bob] = [
    await as('ann', 'admin', { namespace: 'pay' }),
    await as('bob', 'approve', { namespace: 'pay' }),
  ];
  const { revision } = await ann.command(id, 'set-image', { container: '*', image: V2.images[0] });
  expect(await refusal(ann.command(id, 'approve', { revision }))).toContain('you asked for it');
  expect(await refusal(bob.command(id, 'override', { reason: 'late', approvals: true }))).toMatch(
    /^403/,
  );
  expect((await bob.command(id, 'approve', { revision })).result).toBe('accepted');
  expect((await admin.fleet({ gated: false, search: 'pay' })).items).toHaveLength(1);
});

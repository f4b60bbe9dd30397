// One rollout with a secret wherever a manifest can have one, read in every way that the API has.
import { KubeAnalyst, TemplateLibrary } from '@sluice/analysis';
import { Notifier } from '@sluice/application';
import { PostgresCursors, PostgresDocuments } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { getNamedType, isObjectType } from 'graphql';
import { createClient } from 'graphql-ws';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { parse } from 'yaml';
import { SCHEMA } from './graphql/schema';
import { OPERATIONS } from './operations';
import { ADMIN_TOKEN, SHOP, TestApi } from './testing/test-api';

const SECRET = /hunter|987654/i;
const shop = { namespace: 'ours', name: 'shop' };
const TEMPLATE = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'AnalysisTemplate',
  metadata: { name: 'check' },
  spec: {
    args: [
      ...['key', 'limit', 'team'].map((name) => ({ name })),
      { name: 'fallback', value: 'hunter-by-default' },
    ],
    metrics: [
      {
        name: 'echo-{{args.team}}',
        successCondition: 'len(result) > {{args.limit}}',
        provider: { web: { url: 'http://127.0.0.1/?k={{args.key}}&f={{args.fallback}}' } },
      },
    ],
  },
};

function manifest(version) {
  const rollout = parse(SHOP);
  const container = {
    name: 'shop',
    image: `shop:${version}`,
    command: ['shop', '--password=hunter-command'],
    args: ['hunter-args'],
    env: [
      { name: 'KEY', value: `hunter-env-${version}` },
      { name: 'REF', valueFrom: { secretKeyRef: { name: 'keys', key: 'shop' } } },
    ],
  };
  const httpGet = { port: 8080, httpHeaders: [{ name: 'key', value: 'hunter-probe' }] };
  rollout.spec.template.spec = {
    containers: [{ ...container, readinessProbe: { httpGet } }],
    initContainers: [{ ...container, name: 'init' }],
  };
  const args = { key: 'Hunter key/2', limit: '987654', team: 'hunter-team' };
  const analysis = {
    templates: [{ templateName: 'check' }],
    args: Object.entries(args).map(([name, value]) => ({ name, value })),
  };
  Object.assign(rollout.spec.strategy.canary, { steps: [{ analysis }], analysis });
  return { args, text: [TEMPLATE, rollout].map((each) => JSON.stringify(each)).join('\n---\n') };
}

let api, viewer, documents, last;
const tokens = {};

/** What a worker records when the provider echoes its request, and the analysis fails. */
async function analyse(args) {
  const kube = { get: async () => undefined };
  const analyst = new KubeAnalyst({
    kube,
    documents,
    now: Date.now,
    library: new TemplateLibrary(kube, api.log, documents),
    send: async ({ url }) => ({ status: 200, body: `no such page: ${url.search}` }),
  });
  const { release } = (await new RolloutRepository(api.log).load(shop)).state;
  const { revision, steps } = release;
  const { value } = await analyst.define(shop, { analysis: steps[0], args, endless: false });
  const run = { run: 'r1', slot: 'step', revision, args, ...value };
  const [metric] = run.metrics;
  const measurement = await analyst.measure({ id: shop, run, metric });
  const reason = `the metric ${metric.name} failed 1 of 1 measurement (the last value was ${measurement.value}: ${measurement.message})`;
  for (const event of [
    { type: 'AnalysisStarted', ...run },
    { type: 'MeasurementTaken', run: 'r1', metric: metric.name, number: 1, measurement },
    { type: 'AnalysisEnded', run: 'r1', verdict: 'Failed', reason },
    { type: 'ReleaseAborted', revision, reason },
  ])
    await api.record(shop, event);
}

beforeAll(async () => {
  api = await TestApi.start({ dump: readFileSync('formats/1/dump.sql', 'utf8') });
  documents = new PostgresDocuments(api.database);
  await api.serving('ours', manifest('v1').text);
  const { args, text } = manifest('v2');
  await api.client().apply({ namespace: 'ours', manifests: [{ file: 'shop.yaml', text }] });
  await api.advance(shop, 'ReleaseStarted');
  await analyse(args);
  last = (await api.client().status(shop)).version;
  const reason = 'a policy forbids "hunter-env-v2", and Hunter key/2';
  const wait = { step: 'blocked', activity: 'writing to the cluster', reason, since: 0 };
  const report = { version: last, phase: 'Progressing', pods: {}, wait };
  await api.schedule.finish(await api.schedule.claim('ours/shop', 1000), { dueInMs: 0, report });

  const train =
    '{apiVersion: sluice/v1, kind: Train, metadata: {name: ours}, spec: {stages: [{name: one, rollouts: [ours/shop]}]}}';
  await api.client().apply({ manifests: [{ file: 'train.yaml', text: train }] });
  const [image] = (await api.client().status(shop)).revisions[0].images;
  await api.client().runTrain('ours', { images: [image] });

  const elsewhere = { role: 'admin', namespace: 'theirs' };
  for (const role of ['view', 'deploy', 'approve', 'admin'])
    tokens[role] = await api.token({ role, namespace: 'ours' }, elsewhere);
  viewer = api.client(tokens.view);
});
afterAll(() => api.stop());

describe('every query and stream', () => {
  const ours = { namespace: 'ours' };
  // With its input, and whether an admin finds a secret in its reply.
  const READERS = {
    rollouts: [ours, true],
    fleet: [{}, true],
    rollout: [shop, true],
    watchRollout: [shop, true],
    history: [shop, true],
    outcome: [{ ...shop, version: 7 }, true],
    drain: [{ ...shop, version: 7 }, false],
    events: [{ ...shop, after: '0' }, true],
    releases: [shop, true],
    outline: [shop, false],
    replay: [shop, true],
    diff: [{ ...shop, from: '1' }, true],
    audit: [ours, true],
    exportAudit: [ours, true],
    delivery: [ours, false],
    trains: [{}, false],
    train: [{ train: 'ours' }, false],
    trainRun: [{ train: 'ours', run: 1 }, false],
    trainHistory: [{ train: 'ours' }, false],
    clusters: [{}, false],
    whoami: [{}, false],
    freezes: [{}, false],
    tokens: [{}, false],
  };
  // Shadow mode's findings are not made from the log, and hold nothing of a pod template but its images.
  const readers = OPERATIONS.filter(
    ({ kind, name }) => kind !== 'command' && name !== 'verifyAudit' && !name.startsWith('shadow'),
  );
  const isWhole = (name, text) =>
    name === 'events'
      ? text.includes('"ReleaseAborted"')
      : name === 'watchRollout' && /"phase"/.test(text);

  async function viaRest({ name, path }, token) {
    const [input] = READERS[name];
    const query = Object.entries(input).filter(
      ([key]) => !path.includes(`:${key}/`) && !path.endsWith(`:${key}`),
    );
    const url = `${api.url}/v1/${path.replace(/:(\w+)/g, (_, key) => input[key])}?${new URLSearchParams(query)}`;
    const reply = await fetch(url, { headers: { authorization: `Bearer ${token}` } });
    expect(reply.status).toBe(200);
    let text = '';
    for await (const chunk of reply.body.pipeThrough(new TextDecoderStream()))
      if (isWhole(name, (text += chunk)) && text.endsWith('\n\n')) break;
    return text;
  }

  const everyField = (type) =>
    isObjectType(type)
      ? `{ ${Object.values(type.getFields()).map((field) => field.name + everyField(getNamedType(field.type)))} }`
      : '';

  async function viaGraphql({ name, kind }, token) {
    const root = kind === 'stream' ? SCHEMA.getSubscriptionType() : SCHEMA.getQueryType();
    const { type, args } = root.getFields()[name];
    const limit = args.some((arg) => arg.name === 'limit') ? { limit: 20 } : {};
    const given = Object.entries({ ...READERS[name][0], ...limit }).map(
      ([key, value]) => `${key}: ${JSON.stringify(value)}`,
    );
    const query = `${root.name.toLowerCase()} { ${name}${given.length > 0 ? `(${given})` : ''} ${everyField(getNamedType(type))} }`;
    const client = createClient({
      url: `${api.url.replace('http', 'ws')}/graphql`,
      webSocketImpl: WebSocket,
      connectionParams: { authorization: `Bearer ${token}` },
    });
    let text = '';
    for await (const { data, errors } of client.iterate({ query })) {
      expect(errors).toBeUndefined();
      if (isWhole(name, (text += JSON.stringify(data)))) break;
    }
    await client.dispose();
    return text;
  }

  it('is in the table of this test', () => {
    expect(readers.map(({ name }) => name).sort()).toEqual(Object.keys(READERS).sort());
  });

  it.for(readers)('$name shows literals only to an admin of the namespace', async (operation) => {
    for (const read of [viaRest, viaGraphql]) {
      for (const role of ['view', 'deploy', 'approve'])
        expect(await read(operation, tokens[role])).not.toMatch(SECRET);
      expect(SECRET.test(await read(operation, tokens.admin))).toBe(READERS[operation.name][1]);
    }
  });
});

const WITHDRAWN =
  'v2 withdrawn, as the metric echo-{{args.team}} failed 1 of 1 measurement (the last value was "no such page: ?k=*****&f=*****": len(result) > {{args.limit}} does not hold)';

it('keeps names, references, and why an analysis failed', async () => {
  const history = [];
  for await (const entry of viewer.history(shop)) history.push(entry);
  const { revision } = history.find(({ type }) => type === 'RevisionRequested').data;
  expect(revision.template.spec.containers[0].env).toEqual([
    { name: 'KEY', value: '*****' },
    { name: 'REF', valueFrom: { secretKeyRef: { name: 'keys', key: 'shop' } } },
  ]);
  expect(history.at(-1).summary).toBe(WITHDRAWN);
  const found = (await viewer.audit(shop)).items.toReversed();
  expect(found).toMatchObject(history);
  const { analyses, wait } = await viewer.status(shop);
  expect(analyses[0].metrics).toMatchObject([{ name: 'echo-{{args.team}}', failed: 1 }]);
  expect(wait.reason).toBe('a policy forbids "*****", and *****');
});

it('masks a CSV, and a notification', async () => {
  const csv = await (await viewer.exportAudit({ ...shop, format: 'csv' })).text();
  expect(csv).toContain('masked-cannot-be-verified');
  expect(csv).not.toMatch(SECRET);

  const sent = [];
  const target = { name: 't', url: 'http://127.0.0.1/', format: 'slack' };
  const cursors = new PostgresCursors(api.database);
  const notifier = new Notifier(
    { ...target, namespaces: ['ours'], events: ['ReleaseAborted'] },
    {
      log: api.log,
      documents,
      cursors,
      send: async ({ body }) => (sent.push(body), { status: 200 }),
    },
  );
  await notifier.step();
  await api.database.query('UPDATE sluice.cursors SET position = 0');
  while (await notifier.step());
  expect(sent).toEqual([expect.stringContaining('no such page: ?k=*****')]);
  expect(sent[0]).not.toMatch(SECRET);
});

it('confirms no guess, by a search, a hash or an echo', async () => {
  for (const guess of ['hunter-env-v2', 'hunter-team', 'wrong-guess']) {
    for (const field of ['image', 'actor', 'type', 'name'])
      expect((await viewer.audit({ namespace: 'ours', [field]: guess })).items).toEqual([]);
    expect((await viewer.fleet({ search: guess })).items).toEqual([]);
    expect(await viewer.list({ image: guess })).toEqual([]);
    await expect(viewer.command(shop, 'abort', { reason: guess })).rejects.toThrow('needs');
    expect((await viewer.audit({ ...shop, limit: 1 })).items[0].reason).toBe(guess);
  }
  expect(JSON.stringify(await viewer.audit(shop))).not.toMatch(/[0-9a-f]{64}/);
});

it('shows a viewer the same past of the rollouts in format version 1', async () => {
  const [admin, all] = [ADMIN_TOKEN, await api.token({ role: 'view', namespace: '*' })];
  for (const id of await api.client().list({ namespace: 'store' })) {
    const past = (token) =>
      Promise.all([api.client(token).replay(id), api.client(token).releases(id)]);
    const [[moment, { items }], [shown, releases]] = [await past(admin), await past(all)];
    // The model that recorded them kept no templates, so the texts of their analyses are withheld.
    const facts = ({ message, analyses, ...rest }) => rest;
    expect(facts(shown)).toEqual(facts(moment));
    expect(releases.items.map(({ traffic, outcome }) => [traffic, outcome])).toEqual(
      items.map(({ traffic, outcome }) => [traffic, outcome]),
    );
  }
});

it('shows no text of a run whose templates are lost, or of a stream that is corrupt', async () => {
  await api.database.query('DELETE FROM sluice.documents');
  const { url, app } = await api.replica();
  onTestFinished(() => app.close());
  const headers = { authorization: `Bearer ${tokens.view}` };
  const read = async () =>
    (await fetch(`${url}/v1/audit?namespace=ours&actor=sluice`, { headers })).text();
  expect(await read()).toContain('measurement 1 of metric 1: Failed with ***** (*****)');
  expect(await read()).not.toMatch(SECRET);

  await api.database.query(`ALTER TABLE sluice.events DISABLE TRIGGER append_only;
    UPDATE sluice.events SET body = body || '!' WHERE stream = 'ours/shop' AND version = ${last}`);
  expect(await read()).toContain('MeasurementTaken, in a stream that is corrupt');
  expect(await read()).not.toMatch(SECRET);
});

it('shows a viewer what became of a standalone AnalysisRun, and none of its text', async () => {
  const data = { run: 'r', verdict: 'Failed', reason: 'the last value was hunter' };
  await api.log.append({
    stream: '@AnalysisRun/ours/smoke/uid',
    expectedVersion: 0,
    events: [{ type: 'AnalysisEnded', schemaVersion: 1, data }],
    origin: { actor: 'sluice', source: 'saga' },
  });
  const newest = async () => (await viewer.audit({ namespace: 'ours', limit: 1 })).items[0];
  await expect.poll(newest).toMatchObject({ summary: 'AnalysisRun smoke: AnalysisEnded, Failed' });
  expect(JSON.stringify(await newest())).not.toMatch(SECRET);
});

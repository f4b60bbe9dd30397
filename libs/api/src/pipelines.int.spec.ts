// What a deploy tool relies on: outcomes, conditions, paging and limits.
import { RolloutRepository } from '@sluice/saga';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { ADMIN_TOKEN, SHOP, TestApi } from './testing/test-api';

let api, client, id;
let tests = 0;
beforeAll(async () => void (client = (api = await TestApi.start()).client()));
afterAll(() => api.stop());
beforeEach(async () => void (id = await api.serving(`team-${++tests}`)));

const deploy = (tag, more = {}) =>
  client.command(id, 'set-image', { container: '*', image: `shop:${tag}`, ...more });
const outcome = async ({ version }) => (await client.outcome(id, version)).outcome;
const roles = async () => (await client.status(id)).revisions.map(({ role }) => role);
const problemOf = (call) => call.then(expect.unreachable, (error) => error.problem);
const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' };
const graphql = async (query) =>
  (
    await fetch(`${api.url}/graphql`, { method: 'POST', headers, body: JSON.stringify({ query }) })
  ).json();

describe('a release has an outcome of its own', () => {
  it('whatever comes after it', async () => {
    const dropped = await deploy('v2');
    expect(await outcome(dropped)).toBe('waiting');
    const superseded = await deploy('v3');
    await api.advance(id, 'ReleaseStarted');
    const aborted = await deploy('v4');
    await client.command(id, 'abort', {});
    const retried = await client.command(id, 'retry', {});
    await api.advance(id, 'ReleaseStarted');
    expect(await outcome(retried)).toBe('running');
    await api.advance(id, 'ReleasePromoted');
    await deploy('v5');
    const replies = [dropped, superseded, aborted, retried];
    expect(await Promise.all(replies.map(outcome))).toEqual([
      'superseded',
      'superseded',
      'aborted',
      'promoted',
    ]);
    expect(replies.map(({ revision }) => revision)).toEqual([2, 3, 4, 4]);
  });

  it('and a promotion that names it never lands on a newer one', async () => {
    const { revision } = await deploy('v2');
    await deploy('v3');
    await api.advance(id, 'ReleaseStarted');
    expect(await problemOf(client.command(id, 'promote', { revision, full: true }))).toMatchObject({
      status: 409,
      detail: 'revision 2 is not the one to promote: v3 is, as revision 3',
    });
    expect((await client.command(id, 'promote', { revision: 3 })).result).toBe('accepted');
  });
});

describe('an image that comes through Git', () => {
  const of = async (image) => (await client.outcome(id, { image })).outcome;

  it('has the outcome of its latest release, and none from a promotion that is long past', async () => {
    expect(await client.outcome(id, { image: 'shop:v2' })).toMatchObject({
      revision: 0,
      outcome: 'waiting',
    });
    await deploy('v2');
    await deploy('v3');
    await api.advance(id, 'ReleaseStarted');
    expect([await of('shop:v2'), await of('docker.io/library/shop:v3')]).toEqual([
      'superseded',
      'running',
    ]);
    await api.advance(id, 'ReleasePromoted');
    expect([await of('shop:v3'), await of('registry.example/shop:v1')]).toEqual([
      'promoted',
      'waiting',
    ]);
  });

  it('is refused if no container could have it, or the wait would never end', async () => {
    expect((await problemOf(of('web=shop:v2'))).detail).toBe(
      'image: must be an image reference alone, with no CONTAINER= before it',
    );
  });

  it('has not been superseded when its Rollout object goes, since a pipeline passes on that', async () => {
    await api.record(id, { type: 'ObjectAdopted', uid: '1', instance: 'sluice' });
    const reply = await deploy('v2');
    await api.record(id, { type: 'ObjectDisowned', why: 'it is deleted' });
    expect([await outcome(reply), await of('shop:v2')]).toEqual(['aborted', 'aborted']);
  });
});

describe('a long poll', () => {
  const get = (path) =>
    fetch(`${api.url}/v1/namespaces/${id.namespace}/rollouts/shop/${path}`, { headers }).then(
      (reply) => reply.json(),
    );

  it('answers when the outcome is final, or with how things stand when its time is up', async () => {
    const { version } = await deploy('v2');
    const waiting = get(`outcome?version=${version}&wait=50`);
    expect(await get(`outcome?version=${version}&wait=0.1`)).toMatchObject({ outcome: 'waiting' });
    await client.command(id, 'abort', {});
    expect(await waiting).toMatchObject({ outcome: 'aborted' });
    expect((await get(`outcome?version=${version}&wait=51`)).detail).toBe(
      'wait: must be at most 50 seconds',
    );
    expect((await get('outcome?wait=50')).status).toBe(400);
  });

  it('tells of a rollback once its traffic has settled, and no sooner', async () => {
    await deploy('v2');
    await api.advance(id, 'ReleaseStarted');
    await api.advance(id, 'ReleasePromoted');
    const [v2, v1] = (await client.status(id)).revisions.map(({ hash }) => hash);
    const { wiring } = (await new RolloutRepository(api.log).load(id)).state.config;
    const selections = { 'shop-pong': [v2], 'shop-ping': [v1] };
    const split = (a) => ({ weights: { a, b: 100 - a }, mark: 0 });
    await api.record(id, {
      type: 'WiringAdopted',
      wiring,
      home: 'a',
      selections,
      split: split(100),
    });
    const { version } = await client.command(id, 'rollback', {});
    await api.record(id, { type: 'TrafficShifted', split: split(0), compensation: true });
    await api.record(id, { type: 'TrafficVerified', evidence: [], lingersMs: 0 });
    expect(await outcome({ version })).toBe('running');
    expect(await client.drain(id, version)).toEqual({
      outcome: 'draining',
      message: 'requests may still reach v2',
    });
    const waiting = get(`drain?version=${version}&wait=50`);
    await api.record(id, { type: 'TrafficSettled', drained: ['a'], evidence: [] });
    expect(await waiting).toEqual({ outcome: 'drained', message: 'the traffic has left v2' });
    expect(await outcome({ version })).toBe('promoted');
    expect((await client.releases(id)).items[0]).toMatchObject({
      revision: 3,
      outcome: 'rolledBack',
    });
    expect(await client.delivery({ namespace: id.namespace })).toMatchObject([{ rolledBack: 1 }]);
  });
});

it('a rollback lifts a pause only for someone who may resume', async () => {
  const deployer = api.client(await api.token({ role: 'deploy', namespace: id.namespace }));
  for (const [caller, paused] of [
    [deployer, true],
    [client, false],
  ]) {
    await deploy('v2');
    await client.command(id, 'pause', {});
    await caller.command(id, 'rollback', {});
    expect((await client.status(id)).paused).toBe(paused);
  }
});

describe('conditions', () => {
  it('If-Match refuses a command that is based on an old look', async () => {
    const url = `${api.url}/v1/namespaces/${id.namespace}/rollouts/shop`;
    const etag = (await fetch(url, { headers })).headers.get('etag');
    const pause = () =>
      fetch(`${url}/pause`, {
        method: 'POST',
        headers: { ...headers, 'if-match': etag },
        body: '{}',
      });
    expect([(await pause()).status, (await pause()).status]).toEqual([200, 412]);
  });

  it('are the same in GraphQL', async () => {
    const scale = (args) =>
      graphql(
        `mutation { scale(namespace: "${id.namespace}", name: "shop", ${args}) { version } }`,
      );
    const first = await scale('replicas: 9, idempotencyKey: "k"');
    expect(await scale('replicas: 9, idempotencyKey: "k"')).toEqual(first);
    expect((await scale('replicas: 8, ifVersion: 1')).errors[0].extensions).toEqual({
      code: 'changed',
      status: 412,
    });
  });

  it('an attestation must name the wait that there is', async () => {
    const attest = (wait) => client.command(id, 'attest', { reason: 'I looked', wait });
    expect((await problemOf(attest('draining v2'))).detail).toBe('it is not known to be waiting');
    const { version } = await client.status(id);
    const wait = { step: 'verify', activity: 'draining v2', reason: 'AWS is throttling', since: 0 };
    const lease = await api.schedule.claim(`${id.namespace}/shop`, 1000);
    await api.schedule.finish(lease, {
      dueInMs: 0,
      report: { version, phase: 'Progressing', pods: {}, wait },
    });
    expect((await problemOf(attest('draining v1'))).detail).toBe('it is waiting for "draining v2"');
    expect((await attest('draining v2')).result).toBe('accepted');
  });
});

describe('a freeze', () => {
  it('of a namespace leaves a running release alone, until an override', async () => {
    await deploy('v2');
    await api.advance(id, 'ReleaseStarted');
    await client.freezeNamespace(id.namespace, { reason: 'the sale' });
    await deploy('v3');
    expect(await roles()).toEqual(['waiting', 'canary', 'stable']);
    expect((await client.status(id)).freeze).toEqual({ reason: 'the sale' });
    expect((await problemOf(deploy('v4', { override: true }))).detail).toMatch('reason');
    await deploy('v4', { override: true, reason: 'hotfix' });
    expect(await roles()).toEqual(['waiting', 'old', 'stable']);
    await client.unfreezeNamespace(id.namespace);
    expect(await client.freezes()).toEqual([]);
  });

  it('cannot end in the past', async () => {
    const over = { reason: 'late', until: '2001-01-01T00:00:00Z' };
    expect((await problemOf(client.command(id, 'freeze', over))).status).toBe(422);
    expect((await problemOf(client.freezeNamespace(id.namespace, over))).status).toBe(422);
  });
});

describe('a list', () => {
  it('is paged and filtered, with as many queries for many rows as for one', async () => {
    const names = Array.from({ length: 30 }, (_, n) => `app-${String(n).padStart(2, '0')}`);
    const text = names.map((name) =>
      SHOP.replace('name: shop', `name: ${name}`).replaceAll('shop-', `${name}-`),
    );
    await client.apply({
      namespace: 'many',
      manifests: [{ file: 'all.yaml', text: text.join('---\n') }],
    });
    await client.command({ namespace: 'many', name: 'app-07' }, 'pause', {});
    const query = vi.spyOn(api.database, 'query');
    const list = async (args) => {
      query.mockClear();
      const { data } = await graphql(
        `{ rollouts(${args}) { nextCursor items { name revisions { pods { ready } } } } }`,
      );
      return {
        ...data.rollouts,
        names: data.rollouts.items.map(({ name }) => name),
        queries: query.mock.calls.length,
      };
    };
    const first = await list('namespace: "many", limit: 20');
    const second = await list(`namespace: "many", limit: 20, cursor: "${first.nextCursor}"`);
    expect([...first.names, ...second.names, second.nextCursor]).toEqual([...names, null]);
    expect(first.queries).toBe((await list(`namespace: "${id.namespace}"`)).queries);
    expect((await list('namespace: "many", phase: "Paused"')).names).toEqual(['app-07']);
    expect((await list('namespace: "many", image: "shop:v9"')).names).toEqual([]);
  });
});

describe('limits', () => {
  const rows = (n) => `r${n}: rollouts(limit: 1000) { items { name namespace phase message } }`;
  it.each([
    [
      `{ ${Array.from({ length: 12 }, (_, n) => rows(n)).join(' ')} }`,
      /costs 72000, and the limit is 60000/,
    ],
    [
      `{ __type(name: "Query") { ${'ofType { '.repeat(20)} name ${'}'.repeat(20)} } }`,
      /depth limit of 20 exceeded, found 22/,
    ],
    [`{ whoami { ${'name '.repeat(1000)} } }`, /1000 tokens/],
  ])('refuse a GraphQL query that asks too much', async (query, message) => {
    expect(await graphql(query)).toEqual({
      errors: [expect.objectContaining({ message: expect.stringMatching(message) })],
    });
  });

  it("answer 429 past a caller's rate, and leave other callers alone", async () => {
    const { url } = await api.replica({ requestsPerSecond: 1 });
    const ask = (token) =>
      fetch(`${url}/v1/whoami`, { headers: { authorization: `Bearer ${token}` } });
    for (const token of [ADMIN_TOKEN, 'wrong']) {
      const replies = await Promise.all(Array.from({ length: 50 }, () => ask(token)));
      expect(replies.find(({ status }) => status === 429)?.headers.get('retry-after')).toBe('1');
    }
    expect((await ask(await api.token({ role: 'view', namespace: 'a' }))).status).toBe(200);
  });
});

import { Unavailable } from '@sluice/saga';
import { printSchema } from 'graphql';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { SCHEMA } from './graphql/schema';
import { historyPage, rolloutStatus } from '@sluice/client/schemas';
import { ADMIN_TOKEN, SHOP as shop, TestApi } from './testing/test-api';

const named = (name, more = '') =>
  shop.replace('name: shop', `name: ${name}${more}`).replaceAll('shop-', `${name}-`);
const checkWiring = vi.fn();
let api, database, log, app, client, namespace, id, path;
let tests = 0;

beforeAll(async () => {
  api = await TestApi.start();
  api.checkWiring = checkWiring;
  ({ database, log } = api);
  ({ app } = await api.replica());
  client = api.client();
});
afterAll(() => api.stop());
beforeEach(async () => {
  namespace = `team-${++tests}`;
  id = { namespace, name: 'shop' };
  path = `/v1/namespaces/${namespace}/rollouts/shop`;
  checkWiring.mockResolvedValue([]);
  await apply([shop]);
});

const inject = ({ headers, ...request }) =>
  app.inject({ ...request, headers: { authorization: `Bearer ${ADMIN_TOKEN}`, ...headers } });

function apply(texts, options?) {
  return client.apply(
    { namespace, manifests: [{ file: 'app.yaml', text: texts.join('---\n') }] },
    options,
  );
}
const problemOf = (call) =>
  call.then(
    () => expect.unreachable(),
    (error) => error.problem,
  );
const names = async () => (await client.list({ namespace })).map(({ name }) => name);
async function history() {
  const entries = [];
  for await (const entry of client.history(id)) entries.push(entry);
  return entries;
}

describe('apply', () => {
  it.each([
    ['is broken', named('b').replace('replicas: 4', 'replicas: many'), 8, 'spec.replicas'],
    ['is given twice', named('a'), 4, 'metadata.name'],
    ['is for another namespace', named('b', '\n  namespace: other'), 5, 'metadata.namespace'],
  ])('applies no Rollout if one %s, and gives its line', async (_, second, line, field) => {
    const { status, findings } = await problemOf(apply([named('a'), second]));
    expect(status).toBe(422);
    expect(findings).toMatchObject([
      { file: 'app.yaml', line: shop.split('\n').length + line, field },
    ]);
    expect(await names()).toEqual(['shop']);
  });

  it('applies no Rollout if one is refused, and records the refusal', async () => {
    const { detail } = await problemOf(
      apply([named('a'), shop.replaceAll('app: shop', 'app: other')]),
    );
    expect(detail).toContain('spec.selector cannot be changed');
    expect(await names()).toEqual(['shop']);
    expect((await history()).at(-1).type).toBe('CommandRefused');
  });

  it('refuses wiring that the cluster lacks, but only warns if it cannot be read', async () => {
    checkWiring.mockImplementation(async ({ name }) => (name === 'b' ? ['no Ingress shop'] : []));
    const { findings } = await problemOf(apply([named('a'), named('b')]));
    expect(findings).toMatchObject([{ file: 'app.yaml', message: 'no Ingress shop' }]);
    expect(await names()).toEqual(['shop']);
    checkWiring.mockRejectedValue(new Unavailable('connection refused'));
    expect((await apply([named('a'), named('b')])).warnings.join()).toContain('connection refused');
    expect(await names()).toEqual(['a', 'b', 'shop']);
  });

  it('answers a repeat as it did at first, whatever has changed since', async () => {
    const options = { idempotencyKey: namespace };
    const first = await apply([named('a'), named('b')], options);
    checkWiring.mockResolvedValue(['no Ingress shop']);
    expect((await apply([named('a'), named('b')], options)).rollouts).toEqual(first.rollouts);
    expect((await problemOf(apply([named('c')], options))).code).toBe('idempotency-key-reused');
  });
});

describe('commands', () => {
  it.each([
    ['set-image', { container: '*', image: 'shop:v2' }, 'RevisionRequested'],
    ['scale', { replicas: 7 }, 'ReplicasSet'],
    ['pause', {}, 'RolloutPaused'],
    ['promote', { full: true }, 'FullPromotionRequested'],
    ['restart', { delayMs: 5 }, 'RestartRequested'],
    ['freeze', {}, 'RolloutFrozen'],
    ['remove', {}, 'RemovalRequested'],
  ])('%s is recorded with who, how and why', async (verb, body, type) => {
    const { version } = await client.command(id, verb, { ...body, reason: 'nul \0 too' });
    const entries = await history();
    expect(entries).toHaveLength(version);
    expect(entries.findLast((entry) => entry.type === type)).toMatchObject({
      actor: 'admin',
      source: 'cli',
      reason: 'nul \0 too',
    });
  });

  it.each([
    ['promote', {}, 'promote'],
    ['resume', {}, 'resume'],
    ['abort', {}, 'abort'],
    ['retry', {}, 'retry'],
    ['undo', { toRevision: 9 }, 'undo'],
  ])('%s %j is recorded even when it has nothing to act on', async (verb, payload, command) => {
    await inject({ method: 'POST', url: `${path}/${verb}`, payload });
    expect((await history()).at(-1)).toMatchObject({
      actor: 'admin',
      source: 'rest',
      data: { command },
    });
  });

  it('records each of many at once, at the version that it acknowledged', async () => {
    const counts = Array.from({ length: 40 }, (_, n) => n + 10);
    const replies = await Promise.all(
      counts.map((replicas) => client.command(id, 'scale', { replicas })),
    );
    const entries = await history();
    expect(replies.map(({ version }) => entries[version - 1].data.replicas)).toEqual(counts);
  });

  it('records racing repeats of one key once, and refuses the key for another body', async () => {
    const scale = (replicas) =>
      client.command(id, 'scale', { replicas }, { idempotencyKey: namespace });
    const [first, ...repeats] = await Promise.all([9, 9, 9, 9].map(scale));
    expect(repeats).toEqual([first, first, first]);
    expect(await problemOf(scale(10))).toMatchObject({
      status: 422,
      code: 'idempotency-key-reused',
    });
    expect(await history()).toHaveLength(first.version);
  });
});

describe('queries', () => {
  it('page through the history, in the documented shapes', async () => {
    rolloutStatus.strict().parse(await client.status(id));
    const items = [];
    for (let cursor = '0'; cursor !== undefined;) {
      const page = historyPage.parse(
        (await inject({ url: `${path}/history?limit=1&cursor=${cursor}` })).json(),
      );
      expect(page.items).toHaveLength(1);
      items.push(...page.items);
      cursor = page.nextCursor;
    }
    expect(items.length).toBeGreaterThan(1);
    expect(items).toEqual(await history());
  });

  it('show a corrupt stream as Degraded, and leave the others working', async () => {
    const broken = { namespace, name: 'broken' };
    await log.append({
      stream: `${namespace}/broken`,
      expectedVersion: 0,
      events: [{ type: 'RolloutPaused', schemaVersion: 1, data: {} }],
      origin: { actor: 'a', source: 'cli' },
    });
    await database.query(`UPDATE sluice.streams SET hash = 'x' WHERE name = '${namespace}/broken'`);
    const degraded = {
      phase: 'Degraded',
      message: expect.stringContaining('corrupt at version 1'),
    };
    expect(await client.list({ namespace })).toMatchObject([degraded, { phase: 'Progressing' }]);
    expect(await client.status(broken)).toMatchObject(degraded);
    expect((await problemOf(client.command(broken, 'abort', {}))).code).toBe('corrupt-stream');
    expect((await client.command(id, 'pause', {})).result).toBe('accepted');
  });
});

it('a command may come as JSON with no body', async () => {
  const headers = { 'content-type': 'application/json' };
  const reply = await inject({ method: 'POST', url: `${path}/pause`, headers });
  expect(reply.json()).toMatchObject({ result: 'accepted' });
});

describe('a bad request', () => {
  const json = { 'content-type': 'application/json' };
  it.each([
    [400, 'replicas', { verb: 'scale', payload: { replicas: -1 } }],
    [400, 'replicas: is required', { verb: 'scale', payload: {} }],
    [400, 'its zone', { verb: 'freeze', payload: { reason: 'x', until: '2030-01-02T09:00:00' } }],
    [400, 'ful', { verb: 'promote', payload: { ful: true } }],
    [400, 'reason', { verb: 'attest', payload: { reason: ' ' } }],
    [400, 'JSON', { headers: json, payload: '{' }],
    [400, 'name', { url: '/v1/namespaces/a/rollouts/a%2Fb%00/abort' }],
    [400, 'url', { url: '/v1/namespaces/a/rollouts/%E0%A4%A/abort' }],
    [401, 'token', { headers: { authorization: 'Bearer wrong' } }],
    [404, 'no rollout a/b', { url: '/v1/namespaces/a/rollouts/b/abort' }],
    [404, 'explode', { verb: 'explode' }],
    [400, 'replicas: must be at most 10000', { verb: 'scale', payload: { replicas: 10_001 } }],
    [413, '64 KiB', { payload: { reason: 'x'.repeat(70_000) } }],
    [413, '4 MiB', { url: '/v1/apply', payload: { reason: 'x'.repeat(5_000_000) } }],
    [415, 'application/json', { headers: { 'content-type': 'text/plain' }, payload: '{}' }],
  ])(
    'gets a %i that mentions %s, and records nothing',
    async (status, word, { verb = 'pause', ...request }) => {
      const before = await history();
      const reply = await inject({ method: 'POST', url: `${path}/${verb}`, ...request });
      expect([reply.statusCode, reply.json()]).toMatchObject([
        status,
        { status, detail: expect.stringContaining(word) },
      ]);
      expect(reply.headers['content-type']).toContain('application/problem+json');
      expect(await history()).toEqual(before);
    },
  );
});

describe('analysis templates', () => {
  const [template, rollout] = readFileSync('examples/prometheus/shop.yaml', 'utf8').split('---');

  it('must exist for a Rollout that names them', async () => {
    const { problem } = await apply([rollout]).catch((error) => error);
    expect(problem.findings[0].message).toBe(
      `AnalysisTemplate error-rate does not exist in namespace ${namespace}`,
    );
  });

  it('are in the log, and their credentials are not', async () => {
    const signedIn = `${template}          authentication: {basicAuth: {username: me, password: hunter2}}\n`;
    const results = [];
    for (const text of [signedIn, signedIn])
      results.push((await apply([text])).templates[0].result);
    expect(results).toEqual(['accepted', 'unchanged']);
    expect((await apply([rollout])).rollouts).toMatchObject([{ result: 'accepted' }]);
    const events = JSON.stringify(await log.feed(0, 10_000));
    expect(events).toMatch('TemplateApplied');
    expect(events).not.toMatch('hunter2');
    expect((await client.list()).map(({ name }) => name)).not.toContain('error-rate');
  });
});

describe('the committed documents (`vitest -u` rewrites them)', () => {
  it('OpenAPI', async () => {
    const document = (await app.inject({ url: '/openapi.json' })).json();
    const text = `${JSON.stringify(document, null, 2)}\n`;
    const referenced = [...text.matchAll(/"\$ref": ".*\/(\w+)"/g)].map(([, name]) => name);
    expect(new Set(referenced)).toEqual(new Set(Object.keys(document.components.schemas)));
    await expect(text).toMatchFileSnapshot('../../../docs/openapi.json');
  });

  it('GraphQL', () =>
    expect(`${printSchema(SCHEMA)}\n`).toMatchFileSnapshot('../../../docs/schema.graphql'));
});

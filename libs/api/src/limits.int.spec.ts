// The refusals and the bounds. How fast the server stays is for `sluice bench flood`.
import { AuditTrail } from '@sluice/audit';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { ADMIN_TOKEN, SHOP, TestApi, WEBHOOK_SECRET } from './testing/test-api';
import { TRAIN_STREAMS } from '@sluice/domain';

const ROLLOUT = '/v1/namespaces/shop/rollouts/shop';
const MiB = 2 ** 20;
const patiently = { timeout: 60_000 };
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const list = (count, item) => Array(count).fill(item).join();

let api, view;
const opened = [];
const tokenFor = (role) => api.token({ role, namespace: '*' });
beforeAll(async () => {
  await (api = await TestApi.start()).serving('shop');
  view = await tokenFor('view');
});
afterEach(() => {
  opened.splice(0).forEach((each) => each.destroy());
  vi.restoreAllMocks();
});
afterAll(() => api.stop());

/** Sends the headers, and the body only if there is one. */
function begin(path, token, { body, headers, method = 'POST', url = api.url } = {}) {
  const all = { 'content-type': 'application/json', ...headers };
  if (token) all.authorization = `Bearer ${token}`;
  const call = request(url + path, { method, headers: all, agent: false }).on('error', () => {});
  opened.push(call);
  if (body === undefined && method === 'POST') call.flushHeaders();
  else call.end(body);
  return new Promise((resolve) =>
    call.on('response', (reply) => resolve(reply.on('error', () => {}))),
  );
}
const answer = async (...request) => json(await begin(...request));
const post = (path, token, body, more) =>
  answer(path, token, { body: typeof body === 'string' ? body : JSON.stringify(body), ...more });
const declaring = (bytes, more) => ({ headers: { 'content-length': bytes, ...more } });
const graphql = (query, variables, token = view) => post('/graphql', token, { query, variables });
const expectAbortToGetThrough = async (token = ADMIN_TOKEN, more) =>
  expect(await post(`${ROLLOUT}/abort`, token, {}, more)).toMatchObject({ result: 'unchanged' });

describe('a body', () => {
  it.each([
    ['/graphql', 'view', 403, 'needs the role admin to send a body of over 64 KiB'],
    ['/v1/apply', 'deploy', 403, 'needs the role admin to send a body of over 64 KiB'],
    [`${ROLLOUT}/pause`, 'admin', 413, 'a request may have 64 KiB'],
    ['/webhook?type=acr', 'view', 403, 'needs the role deploy or admin'],
    ['/webhook?type=acr', undefined, 401, 'no valid secret'],
    ['/webhook?type=ghcr.io', undefined, 401, 'no valid secret'],
  ])('to %s from %s is refused before it is sent', async (path, role, status, detail) => {
    const reply = await begin(path, role && (await tokenFor(role)), declaring(1e6));
    expect(await json(reply)).toMatchObject({ status, detail: expect.stringContaining(detail) });
    expect(reply.headers.connection).toBe('close');
  });

  it.each(
    [
      ['/graphql', `{"query":"","variables":{"m":[${list(100_000, '{}')}]}}`, '10000 JSON values'],
      ['/v1/apply', `{"manifests":[${list(1_300_000, '{}')}]}`, '10000 JSON values'],
      ['/webhook?type=argocd', `[${list(300_000, '{}')}]`, '10000 JSON values'],
      [`${ROLLOUT}/pause`, `[${list(1000, '{}')}]`, '1000 JSON values'],
      ['/graphql', `{"query":"","variables":${'{"a":'.repeat(100)}`, '64 levels'],
    ].map(([path, body, limit]) => [path, limit, body]),
  )('to %s is held to %s', async (path, limit, body) => {
    expect(await post(path, ADMIN_TOKEN, body)).toMatchObject({
      status: 413,
      detail: expect.stringContaining(`the limit of ${limit}, at byte`),
    });
  });

  it("counts toward its caller's 16 MiB until its sender has left", async () => {
    const admin = await tokenFor('admin');
    const slow = times(5, () => answer('/v1/apply', admin, declaring(4 * MiB)));
    expect(await Promise.race(slow)).toMatchObject({
      status: 429,
      detail: 'a caller may have 16 MiB of request bodies under way',
    });
    await expectAbortToGetThrough(admin);
    opened.splice(0).forEach((each) => each.destroy());
    const large = `{${' '.repeat(100_000)}}`;
    await expect
      .poll(() => post('/v1/apply', admin, large), patiently)
      .toMatchObject({ status: 400 });
  });

  it("from strangers is bounded as a whole, and keeps out no sender's usual delivery", async () => {
    const path = '/webhook?type=ghcr.io';
    const forged = declaring(MiB, { 'x-hub-signature-256': 'sha256=0' });
    const problems = await Promise.race(times(17, () => answer(path, undefined, forged)));
    expect(problems).toMatchObject({ status: 429, detail: expect.stringContaining('16 MiB') });
    const body = JSON.stringify({ zen: 'x'.repeat(30_000) });
    const signature = createHmac('sha256', WEBHOOK_SECRET).update(body).digest('hex');
    const headers = { 'x-hub-signature-256': `sha256=${signature}` };
    expect(await post(path, undefined, body, { headers })).toMatchObject({ matches: [] });
    await expectAbortToGetThrough();
  });
});

describe('manifests', () => {
  const apply = (...texts) =>
    post('/v1/apply', ADMIN_TOKEN, { manifests: texts.map((text) => ({ file: 'a', text })) });
  const withArgs = (name, args) =>
    SHOP.replace('name: shop', `name: ${name}`)
      .replaceAll('shop-', `${name}-`)
      .replace(/^( +)image: .*$/m, `$&\n$1args: ${args}`);

  it('may be larger than other bodies', async () => {
    const { rollouts } = await apply(`# ${'x'.repeat(MiB)}\n${withArgs('large', '[a]')}`);
    expect(rollouts).toMatchObject([{ name: 'large', result: 'accepted' }]);
  });

  it('may not have a Rollout that would slow every later pass', async () => {
    expect(await apply(withArgs('wide', `[${list(20_000, 'a')}]`))).toMatchObject({
      status: 422,
      detail: 'nothing was applied: Rollout wide has over the limit of 20000 values',
    });
  });

  it('may not outgrow their request by aliases, file by file', async () => {
    const args = `[&a ${'x'.repeat(10_000)}, ${list(100, '*a')}]`;
    const { detail } = await apply(...times(9, (n) => withArgs(`r${n}`, args)));
    expect(detail).toContain('over the limit of 250000 values or 8 MiB in all');
  });

  it.each([
    ['replicas: 4', 'replicas: 10001', 'spec.replicas', 'from 0 to 10000'],
    [/- setWeight: \d+/, '- setCanaryScale: {replicas: 10001}', '.replicas', 'from 0 to 10000'],
    [/- setWeight: \d+/, '- setCanaryScale: {weight: 1001}', '.weight', 'from 0 to 1000'],
  ])('may not turn %s into %s', async (from, to, field, message) => {
    expect((await apply(SHOP.replace(from, to))).findings).toContainEqual(
      expect.objectContaining({
        field: expect.stringContaining(field),
        message: expect.stringContaining(message),
      }),
    );
  });
});

describe('a GraphQL request', () => {
  const APPLY = 'mutation($m:[ManifestFile!]!){apply(manifests:$m){warnings}}';
  const doubling = (count, leaf) =>
    `{whoami{...f0}} ${times(count, (n) => `fragment f${n} on Principal {...f${n + 1} ...f${n + 1}}`).join(' ')}
     fragment f${count} on Principal {${leaf}}`;

  it('gets a short list of short errors, with their places', async () => {
    const query = `${'\n'.repeat(100_000)}{${times(90, (n) => `f${n}`)}}`;
    const { errors } = await graphql(query, {}, ADMIN_TOKEN);
    expect(errors).toHaveLength(11);
    expect(errors[0]).toMatchObject({ locations: [{ line: 100_001, column: 2 }] });

    const empty = await graphql(APPLY, { m: Array(400).fill({}) });
    expect(empty.errors).toHaveLength(11);
    expect(empty.errors[0].message).toContain('at "m[0]"');

    const conflict = await graphql(
      `{whoami{${list(50, 'x:name')}} whoami{${list(50, 'x:__typename')}}}`,
    );
    const quoted = await graphql(APPLY, { m: 'x'.repeat(50_000) });
    for (const each of [conflict, quoted]) expect(JSON.stringify(each).length).toBeLessThan(10_000);
  });

  it.each([
    ['doubles its fragments', doubling(14, 'name'), /maximum allowed number of nodes/],
    [
      'hides aliases in fragments',
      doubling(9, 'a:name'),
      /Aliases limit of 300 exceeded, found 512/,
    ],
    [
      'hides its depth in fragments',
      `{__type(name:"Query"){...f0}} ${times(20, (n) => `fragment f${n} on __Type {ofType{...f${n + 1}}}`)} fragment f20 on __Type {name}`,
      /depth limit of 20 exceeded, found 22/,
    ],
    [
      'repeats the schema',
      `{__schema{types{fields{${times(70, (n) => `a${n}:name`)}}}}}`,
      /costs 70201/,
    ],
    [
      'has the same manifests read again and again',
      `mutation{${times(6, (n) => `a${n}:apply(manifests:[]){warnings}`)}}`,
      /costs 60006/,
    ],
  ])('is refused if it %s', async (_, query, message) => {
    expect(await graphql(query)).toMatchObject({
      errors: [{ message: expect.stringMatching(message), extensions: { status: 400 } }],
    });
  });

  it('is served if it is long, but within the limits', async () => {
    const { data } = await graphql(`{${times(59, (n) => `a${n}:whoami{name}`)}}`);
    expect(Object.keys(data)).toHaveLength(59);
  });
});

describe('a reader', () => {
  const history = (aliases) =>
    `{history(namespace:"big",name:"shop",type:"CommandIgnored",limit:1){items{${times(aliases, (n) => `a${n}:data`)}}}}`;
  beforeAll(async () => {
    const event = { type: 'CommandIgnored', command: 'pause', message: 'x'.repeat(MiB) };
    await api.record(await api.serving('big'), event);
  });

  it('cannot multiply a value into a huge result', async () => {
    expect(await graphql(history(9))).toMatchObject({
      status: 413,
      detail: 'the result is past the limit of 8 MiB; ask for fewer rows or fields',
    });
  });

  it('that does not read gets no more large replies, but still small ones', async () => {
    const [token, body] = [await tokenFor('deploy'), JSON.stringify({ query: history(7) })];
    let reply;
    for (let n = 0; n < 20 && reply?.statusCode !== 503; n++)
      reply = await begin('/graphql', token, { body });
    expect((await json(reply)).detail).toBe('a caller may have 16 MiB of replies unread');
    expect(await answer(ROLLOUT, token, { method: 'GET' })).toMatchObject({ name: 'shop' });
    await expectAbortToGetThrough(token);
  });

  function endlessExports() {
    const page = [{ text: 'x'.repeat(MiB) }];
    const all = vi.spyOn(AuditTrail.prototype, 'all');
    all.mockImplementation(async function* () {
      for (;;) yield page;
    });
  }

  it('may have four exports, which end with its token even if it does not read', async () => {
    endlessExports();
    const token = await tokenFor('view');
    const { app, url } = await api.replica();
    const ended = [];
    app.getHttpServer().on('connection', (socket) => ended.push(once(socket, 'close')));
    const exported = () => begin('/v1/audit/export', token, { method: 'GET', url });
    const replies = await Promise.all(times(4, exported));
    expect(replies.map(({ statusCode }) => statusCode)).toEqual([200, 200, 200, 200]);
    expect((await json(await exported())).detail).toBe('a caller may have 4 exports under way');
    await api.client().revokeToken(token.split('_')[1]);
    expect(await Promise.all(ended)).toHaveLength(5);
  });
});

describe('an abort gets through', () => {
  it("while viewers' reads hang, of which only three reach the database", async () => {
    let finish;
    const hanging = new Promise((resolve) => (finish = () => resolve([])));
    // One rollout's status lists the trains, and no other streams.
    const streams = vi.fn(() => hanging);
    vi.spyOn(api.log, 'streams').mockImplementation(async (prefix) =>
      prefix === TRAIN_STREAMS ? [] : streams(),
    );
    const viewers = await Promise.all(times(3, () => tokenFor('view')));
    const reads = viewers.flatMap((token) =>
      times(10, () => answer('/v1/rollouts', token, { method: 'GET' })),
    );
    await expect.poll(() => streams.mock.calls.length, patiently).toBe(3);
    await expectAbortToGetThrough();
    const { data } = await graphql(
      'mutation{abort(namespace:"shop",name:"shop"){result}}',
      {},
      ADMIN_TOKEN,
    );
    expect(data.abort.result).toBe('unchanged');
    expect(await api.client().status({ namespace: 'shop', name: 'shop' })).toHaveProperty('phase');
    expect(streams).toHaveBeenCalledTimes(3);
    finish();
    expect(await Promise.all(reads)).toEqual(Array(30).fill({ items: [] }));
  });

  it('when its sender has used up its rate', async () => {
    const { url } = await api.replica({ requestsPerSecond: 1 });
    const polls = await Promise.all(
      times(50, () => begin(ROLLOUT, ADMIN_TOKEN, { method: 'GET', url })),
    );
    expect(polls.map(({ statusCode }) => statusCode)).toContain(429);
    await expectAbortToGetThrough(ADMIN_TOKEN, { url });
  });
});

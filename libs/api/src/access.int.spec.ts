import { ShadowStore } from '@sluice/shadow';
import { releaseRecord } from '@sluice/shadow/testing';
import { getIntrospectionQuery } from 'graphql';
import { createClient } from 'graphql-ws';
import { exportJWK, generateKeyPair } from 'jose';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import WebSocket from 'ws';
import { SCHEMA } from './graphql/schema';
import { ADMIN_TOKEN, SHOP, TestApi } from './testing/test-api';

const TRAIN = `{apiVersion: sluice/v1, kind: Train, metadata: {name: ours},
  spec: {stages: [{name: one, rollouts: [ours/shop]}]}}`;

let api, document;
beforeAll(async () => {
  api = await TestApi.start();
  document = await (await fetch(`${api.url}/openapi.json`)).json();
  await api.serving('ours');
  await api.client().apply({ manifests: [{ file: 'train.yaml', text: TRAIN }] });
  await api.client().runTrain('ours', { images: ['registry.example/shop:v2'] });
  const shadow = new ShadowStore(api.database);
  await shadow.acquire('test');
  await shadow.save('test', { releases: [releaseRecord('ours/shop')], gaps: [], judgedUntil: 0 });
});
afterAll(() => api.stop());

const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});
const post = (url, token, body) =>
  fetch(url, {
    method: 'POST',
    headers: { ...bearer(token), 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });

describe('every route and resolver', () => {
  const shop = { namespace: 'ours', name: 'shop' };
  const reason = 'a test';
  const run = { train: 'ours', run: 1 };
  const [ANY, VIEW] = ['view deploy approve admin stranger', 'view deploy approve admin'];
  // Written out by hand, so that it is a second opinion.
  const RULES = {
    whoami: [ANY, {}],
    clusters: [ANY, {}],
    freezes: [ANY, {}],
    tokens: [ANY, {}],
    rollouts: [VIEW, { namespace: 'ours' }],
    rollout: [VIEW, shop],
    history: [VIEW, shop],
    outcome: [VIEW, { ...shop, version: 4 }],
    drain: [VIEW, { ...shop, version: 4 }],
    fleet: [ANY, {}],
    releases: [VIEW, shop],
    outline: [VIEW, shop],
    replay: [VIEW, shop],
    diff: [VIEW, { ...shop, from: '1' }],
    audit: [VIEW, { namespace: 'ours' }],
    exportAudit: [VIEW, { namespace: 'ours' }],
    delivery: [VIEW, { namespace: 'ours' }],
    shadowReport: [VIEW, { namespace: 'ours' }],
    shadowReleases: [VIEW, shop],
    verifyAudit: ['', {}],
    rebuildAudit: ['', {}],
    acknowledgeRestore: ['', { reason }],
    events: [VIEW, { namespace: 'ours', after: '0' }],
    watchRollout: [VIEW, shop],
    trains: [ANY, {}],
    train: [VIEW, { train: 'ours' }],
    trainRun: [VIEW, run],
    trainHistory: [VIEW, { train: 'ours' }],
    runTrain: ['deploy admin', { train: 'ours', images: ['registry.example/shop:v3'] }],
    approveStage: ['approve admin', { ...run, stage: 'one' }],
    overrideStage: ['approve admin', { ...run, stage: 'one', reason }],
    abortRun: ['deploy approve admin', run],
    skipMember: ['approve admin', { ...run, ...shop, reason }],
    removeTrain: ['admin', { train: 'ours' }],
    approve: ['approve admin', { ...shop, revision: 1 }],
    setImage: ['deploy admin', { ...shop, container: '*', image: 'shop:v2' }],
    scale: ['deploy admin', { ...shop, replicas: 2 }],
    retry: ['deploy admin', shop],
    undo: ['deploy admin', shop],
    rollback: ['deploy approve admin', shop],
    restart: ['deploy admin', shop],
    pause: ['deploy approve admin', shop],
    abort: ['deploy approve admin', shop],
    resume: ['approve admin', shop],
    promote: ['approve admin', shop],
    freeze: ['approve admin', { ...shop, reason }],
    unfreeze: ['approve admin', shop],
    override: ['approve admin', { ...shop, reason }],
    freezeNamespace: ['approve admin', { namespace: 'ours', reason }],
    unfreezeNamespace: ['approve admin', { namespace: 'ours' }],
    attest: ['admin', { ...shop, reason, wait: 'draining v2' }],
    remove: ['admin', shop],
    adopt: ['admin', shop],
    disown: ['admin', shop],
    adoptFleet: ['admin', { namespace: 'ours' }],
    disownFleet: ['admin', { namespace: 'ours' }],
    apply: ['admin', { namespace: 'ours', manifests: [{ file: 'shop.yaml', text: SHOP }] }],
    issueToken: ['admin', { name: 'more', grants: [{ role: 'view', namespace: 'ours' }] }],
    revokeToken: ['admin', { id: 'to be issued' }],
  };
  const routes = () =>
    Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { operationId }]) => ({ path, method, operationId })),
    );
  const roots = {
    query: SCHEMA.getQueryType(),
    mutation: SCHEMA.getMutationType(),
    subscription: SCHEMA.getSubscriptionType(),
  };
  const resolvers = Object.entries(roots).flatMap(([kind, type]) =>
    Object.values(type.getFields()).map((field) => ({ kind, ...field })),
  );
  const tokens = {};

  beforeAll(async () => {
    for (const role of VIEW.split(' ')) tokens[role] = await api.token({ role, namespace: 'ours' });
    tokens.stranger = await api.token({ role: 'admin', namespace: 'theirs' });
    tokens.nobody = undefined;
    RULES.revokeToken[1].id = (await api.token({ role: 'view', namespace: 'ours' })).split('_')[1];
  });

  async function viaRest(name, input, token) {
    const { path, method } = routes().find(({ operationId }) => operationId === name);
    const rest = Object.fromEntries(
      Object.entries(input).filter(([key]) => !path.includes(`{${key}}`)),
    );
    const url = api.url + path.replace(/\{(\w+)\}/g, (_, key) => input[key]);
    const reply = await (method === 'post'
      ? post(url, token, rest)
      : fetch(`${url}?${new URLSearchParams(rest)}`, { headers: bearer(token) }));
    await reply.body.cancel();
    return reply.status;
  }

  async function viaGraphql(name, variables, token) {
    const { kind, args } = resolvers.find((each) => each.name === name);
    const given = args.filter((arg) => arg.name in variables);
    const list = (part) => (given.length > 0 ? `(${given.map(part).join()})` : '');
    const query = `${kind} ${list((arg) => `$${arg.name}: ${arg.type}`)} { ${name}${list((arg) => `${arg.name}: $${arg.name}`)} { __typename } }`;
    const statusOf = ({ errors }) => (errors ? errors[0].extensions.status : 200);
    if (kind !== 'subscription') {
      const reply = await post(`${api.url}/graphql`, token, { query, variables });
      return reply.ok ? statusOf(await reply.json()) : reply.status;
    }
    const url = `${api.url.replace('http', 'ws')}/graphql`;
    const client = createClient({
      url,
      webSocketImpl: WebSocket,
      connectionParams: bearer(token),
      retryAttempts: 0,
    });
    const first = client.iterate({ query, variables }).next();
    const status = await first.then(
      ({ value }) => statusOf(value),
      (closed) => (closed.code === 4403 ? 401 : closed),
    );
    await client.dispose();
    return status;
  }

  it('is in both APIs, and in the table of this test', () => {
    const expected = Object.keys(RULES).sort();
    expect(
      routes()
        .map(({ operationId }) => operationId)
        .sort(),
    ).toEqual(expected);
    expect(resolvers.map(({ name }) => name).sort()).toEqual(expected);
  });

  it.each(Object.keys(RULES))('%s lets in just its roles, either way', async (name) => {
    const [allowed, input] = RULES[name];
    for (const [who, token] of Object.entries(tokens)) {
      const statuses = [await viaRest(name, input, token), await viaGraphql(name, input, token)];
      const refusal = who === 'nobody' ? 401 : name === 'revokeToken' ? 404 : 403;
      // A command that gets past the check may still have nothing to act on.
      const expected = allowed.split(' ').includes(who) ? expect.toBeOneOf([200, 409]) : refusal;
      expect(statuses, who).toEqual([expected, expected]);
    }
  });

  it('a webhook lets in those who may deploy', async () => {
    const statuses = {};
    for (const [who, token] of Object.entries(tokens)) {
      statuses[who] = (
        await post(`${api.url}/webhook?type=argocd`, token, { namespace: 'ours' })
      ).status;
    }
    expect(statuses).toEqual({
      nobody: 401,
      view: 403,
      deploy: 200,
      approve: 403,
      admin: 200,
      stranger: 403,
    });
  });

  it('lists only what the caller may see', async () => {
    await api.client().freezeNamespace('ours', { reason });
    const stranger = api.client(tokens.stranger);
    expect([await stranger.list(), await stranger.freezes()]).toEqual([[], []]);
    expect((await stranger.tokens()).flatMap(({ grants }) => grants)).toEqual([
      { role: 'admin', namespace: 'theirs' },
    ]);
  });

  it('needs both roles for an override with an image, and no admin can reach further than they do', async () => {
    const hotfix = { ...shop, container: '*', image: 'shop:v3', override: true, reason };
    const everywhere = { name: 'more', grants: [{ role: 'view', namespace: '*' }] };
    const template =
      '{apiVersion: argoproj.io/v1alpha1, kind: ClusterAnalysisTemplate, metadata: {name: t}, spec: {templates: [{templateName: u}]}}';
    expect(await viaRest('setImage', hotfix, tokens.deploy)).toBe(403);
    expect(await viaRest('issueToken', everywhere, tokens.admin)).toBe(403);
    expect(
      await viaRest('apply', { manifests: [{ file: 't', text: template }] }, tokens.admin),
    ).toBe(403);
  });

  it('answers the usual introspection query within its limits', async () => {
    const { data, errors } = await (
      await post(`${api.url}/graphql`, tokens.view, { query: getIntrospectionQuery() })
    ).json();
    expect([errors, data.__schema.mutationType.name]).toEqual([undefined, 'Mutation']);
  });
});

describe('the operator', () => {
  it('keeps even an admin out of a namespace that is not listed', async () => {
    const { url } = await api.replica({ namespaces: ['theirs'] });
    const reply = await post(`${url}/v1/namespaces/ours/rollouts/shop/pause`, ADMIN_TOKEN, {});
    expect(await reply.json()).toMatchObject({
      status: 403,
      detail: 'namespace ours is not in SLUICE_NAMESPACES',
    });
  });
});

describe('an API token', () => {
  const grants = [{ role: 'deploy', namespace: 'ours' }];
  const isTaken = (secret) =>
    api
      .client(secret)
      .whoami()
      .then(Boolean, () => false);

  it('is named on its events, is stored hashed, and ends when it is revoked', async () => {
    const { id, secret } = await api.client().issueToken({ name: 'ci', grants });
    await api.client(secret).command({ namespace: 'ours', name: 'shop' }, 'restart', {});
    const events = await api.log.feed(0, 10_000);
    expect(events.at(-1).origin.actor).toBe(`ci (token ${id})`);
    expect(JSON.stringify(events)).not.toContain(secret.slice(-43));
    expect(await isTaken(secret.replace(/.$/, (last) => (last === 'A' ? 'B' : 'A')))).toBe(false);
    await api.client().revokeToken(id);
    expect(await isTaken(secret)).toBe(false);
  });

  it('expires', async () => {
    const { secret } = await api.client().issueToken({ name: 'ci', grants, expiresInSeconds: 1 });
    await expect.poll(() => isTaken(secret), { timeout: 30_000 }).toBe(false);
  });
});

describe('an OIDC token, from a real provider', () => {
  let handle, issuer, url;
  const server = createServer((request, response) => handle(request, response));

  async function rotateKeys() {
    const key = await exportJWK((await generateKeyPair('RS256', { extractable: true })).privateKey);
    const client = (client_id) => ({
      client_id,
      client_secret: 's',
      grant_types: ['client_credentials'],
      redirect_uris: [],
      response_types: [],
    });
    const resourceIndicators = {
      getResourceServerInfo: (_context, audience) => ({
        audience,
        scope: '',
        accessTokenFormat: 'jwt',
      }),
    };
    handle = new Provider(issuer, {
      jwks: { keys: [key] },
      cookies: { keys: ['k'] },
      clients: [client('ci'), client('other')],
      ttl: { ClientCredentials: 60 },
      extraTokenClaims: (_context, { clientId }) => ({ groups: ['staff', `team-${clientId}`] }),
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
        resourceIndicators,
      },
    }).callback();
  }

  async function tokenFor(client = 'ci', resource = 'urn:sluice') {
    const body = new URLSearchParams({ grant_type: 'client_credentials', resource });
    const headers = { authorization: `Basic ${btoa(`${client}:s`)}` };
    return (await (await fetch(`${issuer}/token`, { method: 'POST', headers, body })).json())
      .access_token;
  }
  const whoami = async (token) =>
    (await fetch(`${url}/v1/whoami`, { headers: bearer(token) })).json();
  const grants = [{ role: 'deploy', namespace: 'ours' }];

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    issuer = `http://127.0.0.1:${server.address().port}`;
    await rotateKeys();
    const rules = [{ claims: { groups: 'team-ci' }, grants }];
    ({ url } = await api.replica({
      issuers: [{ issuer, audience: 'urn:sluice', nameClaim: 'sub', rules }],
    }));
  });
  afterAll(() => void server.close());

  it('has the roles that its claims earn, and no others', async () => {
    expect(await whoami(await tokenFor())).toMatchObject({
      name: `ci (${new URL(issuer).host})`,
      grants,
    });
    expect((await whoami(await tokenFor('other'))).grants).toEqual([]);
  });

  it('is refused for another audience, with no signature, and when it has expired', async () => {
    expect((await whoami(await tokenFor('ci', 'urn:other'))).detail).toMatch('"aud"');
    const token = await tokenFor();
    const unsigned = `${Buffer.from('{"alg":"none"}').toString('base64url')}.${token.split('.')[1]}.`;
    expect((await whoami(unsigned)).status).toBe(401);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 120_000 });
    const late = await whoami(token).finally(vi.useRealTimers);
    expect(late).toMatchObject({ status: 401, detail: 'the token has expired' });
  });

  it('follows a rotation of keys, and a provider that is away is no refusal', async () => {
    const old = await tokenFor();
    await rotateKeys();
    expect((await whoami(await tokenFor())).grants).toEqual(grants);
    expect((await whoami(old)).status).toBe(401);
    handle = (_request, response) => response.writeHead(500).end();
    expect((await whoami(old)).status).toBe(503);
  });
});

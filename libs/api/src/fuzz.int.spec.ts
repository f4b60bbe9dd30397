// Requests made from the OpenAPI document: most fit it, and some have one part that does not.
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ADMIN_TOKEN, SHOP, TestApi, WEBHOOK_SECRET } from './testing/test-api';

// `FUZZ_RUNS=100000 npx vitest run fuzz` fuzzes for longer, from a fresh seed.
const runs = process.env.FUZZ_RUNS
  ? { numRuns: Number(process.env.FUZZ_RUNS) }
  : { seed: 6, numRuns: 1500 };
const timeout = 3_600_000;

let api;
beforeAll(async () => void (await (api = await TestApi.start()).serving('shop')));
afterAll(() => api.stop());

const odd = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom('\0', '\ud800', '', '__proto__', 2 ** 31, -1, 1e308),
);
const times = fc.constantFrom(
  '2099-01-01T00:00:00Z',
  '0000-01-01T00:00:00+23:59',
  '9999-12-31T23:59:59Z',
);
const damagedManifest = fc
  .tuple(fc.nat(SHOP.length), fc.string({ maxLength: 3 }))
  .map(([at, noise]) => SHOP.slice(0, at) + noise + SHOP.slice(at + 2));

function fitting(schema, name) {
  if (schema.anyOf) return fc.oneof(...schema.anyOf.map((each) => fitting(each, name)));
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.type === 'integer')
    return fc.oneof(
      fc.integer({ min: 0, max: 9 }),
      fc.integer({ min: schema.minimum, max: schema.maximum }),
    );
  if (schema.type === 'boolean') return fc.boolean();
  if (schema.type === 'array')
    return fc.array(valueOf(schema.items), { minLength: 1, maxLength: 2 });
  if (schema.type === 'object') {
    const fields = Object.entries(schema.properties).map(([key, field]) => [
      key,
      valueOf(field, key),
    ]);
    return fc.record(Object.fromEntries(fields), { requiredKeys: schema.required ?? [] });
  }
  if (['namespace', 'name', 'container'].includes(name)) return fc.constant('shop');
  if (name === 'text') return damagedManifest;
  if (schema.format === 'date-time') return times;
  return schema.pattern
    ? fc.stringMatching(new RegExp(schema.pattern))
    : fc.string({ unit: 'binary' });
}
const valueOf = (schema, name) =>
  fc.oneof({ arbitrary: fitting(schema, name), weight: 12 }, { arbitrary: odd, weight: 1 });
const asText = (value) =>
  encodeURIComponent((typeof value === 'string' ? value : JSON.stringify(value)).toWellFormed());

async function statusOf(path, method, body, headers = {}) {
  const all = {
    authorization: `Bearer ${ADMIN_TOKEN}`,
    'content-type': 'application/json',
    ...headers,
  };
  const reply = await fetch(api.url + path, {
    method,
    headers: all,
    body: body === undefined ? body : JSON.stringify(body),
  });
  await (reply.headers.get('content-type') === 'text/event-stream'
    ? reply.body.cancel()
    : reply.text());
  return reply.status;
}

it('no request gets a 500', { timeout }, async () => {
  const { paths } = await (await fetch(`${api.url}/openapi.json`)).json();
  const requests = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { parameters, requestBody }]) => {
      const given = parameters.map((each) =>
        fc.option(
          valueOf(each.schema, each.name).map((value) => ({ ...each, value })),
          { freq: each.required ? 1000 : 2 },
        ),
      );
      const body = requestBody
        ? valueOf(requestBody.content['application/json'].schema)
        : fc.constant(undefined);
      return fc.record({
        path: fc.constant(path),
        method: fc.constant(method),
        given: fc.tuple(...given),
        body,
      });
    }),
  );
  const seen = new Set();
  const property = fc.asyncProperty(
    fc.oneof(...requests),
    async ({ path, method, given, body }) => {
      const at = (place) =>
        given.filter((each) => each?.in === place).map(({ name, value }) => [name, asText(value)]);
      const url = `${at('path').reduce((filled, [name, value]) => filled.replace(`{${name}}`, value), path)}?${at(
        'query',
      )
        .map((pair) => pair.join('='))
        .join('&')}`;
      const status = await statusOf(url, method, body, Object.fromEntries(at('header')));
      seen.add(status);
      expect(status).toBeLessThan(500);
    },
  );
  await fc.assert(property, runs);
  expect([...seen]).toEqual(expect.arrayContaining([200, 400, 404, 409, 412, 422]));
});

it('nor does any webhook or GraphQL request', { timeout }, async () => {
  const keys =
    `push_data tag repository repo_name action push request host target type event_data resources specversion
    data source subject detail account region kustomizeImages helmParameters name value query variables operationName`.split(
      /\s+/,
    );
  const words = fc.constantFrom(
    'push',
    'PUSH_ARTIFACT',
    'com.amazon.ecr.x',
    'a/b:1',
    '{ whoami { name } }',
    'query($a: Int) { rollouts(limit: $a) { nextCursor } }',
  );
  const payload = fc.object({
    key: fc.constantFrom(...keys),
    values: [words, odd],
    maxDepth: 2,
    maxKeys: 8,
  });
  const types = 'docker.io quay.io harbor acr aliyun-acr cloudevents ecr argocd'.split(' ');
  const paths = fc.constantFrom(
    '/graphql',
    '/graphql',
    ...types.map((type) => `/webhook?type=${type}`),
  );
  const property = fc.asyncProperty(paths, payload, async (path, body) => {
    expect(await statusOf(path, 'POST', body, { 'x-webhook-secret': WEBHOOK_SECRET })).toBeLessThan(
      500,
    );
  });
  await fc.assert(property, { ...runs, numRuns: runs.numRuns / 2 });
});

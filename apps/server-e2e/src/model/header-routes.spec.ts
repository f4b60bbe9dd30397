import { HEADER_ROUTE } from '@sluice/lab-simulation';
import { describe, expect, it } from 'vitest';
import { routeBench, split } from '../support/route-bench';

const matches = [{ header: 'x-canary', type: 'exact', value: 'yes' }];
const withHeader = {
  ...split(25),
  headers: { lane: 'b', routes: [{ name: HEADER_ROUTE, matches }] },
};

async function expectLeftOut({ write, send }, why) {
  expect(await write(withHeader)).toMatchObject({
    refusal: expect.stringContaining(why),
    routes: [{ matches: true, seen: { headers: undefined } }],
  });
  expect(send('/', { 'x-canary': 'yes' }).to).not.toEqual({ 'shop-canary': 100 });
}

describe("in the Rollout's own namespace, a header route", () => {
  const legacy = (match) => ({ matches: [match], backendRefs: [{ name: 'legacy' }] });
  const byHeader = (name, value) => ({ headers: [{ name, value }] });
  const byQuery = { queryParams: [{ name: 'old', value: '1' }] };

  async function gateway(edit) {
    const bench = await routeBench('gateway');
    const rules = () => bench.api.get('HTTPRoute', 'lab', 'edge').spec.rules;
    const change = (to) => bench.api.patch('HTTPRoute', 'lab', 'edge', { spec: { rules: to } });
    change(edit(rules()[0]));
    return { ...bench, rules, change };
  }

  it('is taken out when its weighted rule gets a name, which a policy may be attached by', async () => {
    const bench = await gateway((rule) => [rule]);
    await bench.write(withHeader);
    const [weighted, copy] = bench.rules();
    bench.change([{ ...weighted, name: 'guarded' }, copy]);
    await expectLeftOut(bench, 'has a name');
    expect(bench.rules().map(({ name }) => name)).toEqual(['guarded']);
  });

  it('does not outrank a rule beside it', async () =>
    expectLeftOut(await gateway((rule) => [rule, legacy(byQuery)]), 'could take requests'));

  it("does not outrank another route's rule", async () => {
    const bench = await routeBench('gateway');
    const { spec } = bench.api.get('HTTPRoute', 'lab', 'edge');
    const metadata = { namespace: 'lab', name: 'old' };
    bench.api.create('HTTPRoute', { metadata, spec: { ...spec, rules: [legacy(byQuery)] } });
    await expectLeftOut(bench, 'in HTTPRoute old');
  });

  it.for([
    ['wins the tie', byHeader('x-old', 'yes'), { 'x-canary': 'yes', 'x-old': 'yes' }, '/'],
    ['wants another value', byHeader('X-Canary', 'no'), { 'x-canary': 'no' }, '/'],
    [
      'has a longer path',
      { path: { type: 'PathPrefix', value: '/a' } },
      { 'x-canary': 'yes' },
      '/a',
    ],
  ])('is written beside a rule that %s', async ([, match, headers, path]) => {
    const { write, send } = await gateway((rule) => [rule, legacy(match)]);
    expect((await write(withHeader)).refusal).toBeUndefined();
    expect([send('/', { 'x-canary': 'yes' }).to, send(path, headers).to]).toEqual([
      { 'shop-canary': 100 },
      { legacy: 100 },
    ]);
  });

  it.each([
    [
      'tests its header too',
      { name: 'X-Canary', type: 'RegularExpression', value: 'y.*' },
      'tests X-Canary too',
    ],
    [
      'wants another value',
      { name: 'X-Canary', value: 'no' },
      'no request of a weighted rule can match',
    ],
  ])('holds its step on a Gateway if the weighted rule %s', async (_, test, why) => {
    const { write } = await gateway((rule) => [{ ...rule, matches: [{ headers: [test] }] }]);
    expect((await write(withHeader)).refusal).toContain(why);
  });

  it('is left out if the route would have more rules than the API server takes', async () => {
    const at = (n) => [{ path: { type: 'PathPrefix', value: n ? `/${n}` : '/' } }];
    const nine = (rule) => Array.from({ length: 9 }, (_, n) => ({ ...rule, matches: at(n) }));
    await expectLeftOut(await gateway(nine), 'more than 16 rules');
  });

  async function istio(change) {
    const bench = await routeBench('istio');
    const [rule] = bench.api.get('VirtualService', 'lab', 'mesh').spec.http;
    const { spec } = bench.api.patch('VirtualService', 'lab', 'mesh', { spec: change(rule) });
    return { ...bench, spec };
  }
  const testing = (test) =>
    istio((rule) => ({ http: [{ ...rule, match: [{ headers: { 'x-canary': test } }] }] }));

  it("narrows an Istio route's own test of its header", async () => {
    const { write, send } = await testing({ prefix: 'y' });
    expect((await write(withHeader)).refusal).toBeUndefined();
    expect(['yes', 'yet'].map((value) => send('/', { 'x-canary': value }).to)).toEqual([
      { 'shop-canary': 100 },
      { 'shop-stable': 75, 'shop-canary': 25 },
    ]);
  });

  it.each([
    [{ regex: 'y.*' }, 'a regular expression and another test'],
    [{ exact: 'no' }, 'no request of a weighted rule can match'],
  ])('holds its step on Istio beside the test %j', async (test, why) => {
    expect((await (await testing(test)).write(withHeader)).refusal).toContain(why);
  });

  const admin = [
    { match: [{ uri: { prefix: '/admin' } }], route: [{ destination: { host: 'admin' } }] },
  ];

  it.each([
    ['edge', 'lab/edge', undefined, true],
    ['./edge', 'edge.lab.svc.cluster.local', undefined, true],
    ['edge', 'other', admin, true],
    ['edge', 'other', undefined, false],
  ])(
    'on the Istio gateway %s, beside a VirtualService on %s with %j, is left out: %s',
    async (own, other, http, isLeftOut) => {
      const bench = await istio(() => ({ gateways: [own] }));
      bench.api.create('VirtualService', {
        metadata: { namespace: 'old', name: 'site' },
        spec: { ...bench.spec, gateways: [other], ...(http && { http }) },
      });
      if (isLeftOut) await expectLeftOut(bench, 'VirtualService old/site has the same host');
      else expect((await bench.write(withHeader)).refusal).toBeUndefined();
    },
  );

  it("is left out on APISIX while it would have another rule's priority", async () => {
    const bench = await routeBench('apisix');
    const [{ spec }] = bench.api.list('ApisixRoute', 'lab');
    const [rule] = spec.http;
    const http = (priority) => [{ ...rule, priority, backends: [{ serviceName: 'admin' }] }];
    const metadata = { namespace: 'old', name: 'site' };
    bench.api.create('ApisixRoute', { metadata, spec: { http: http(1) } });
    await expectLeftOut(bench, 'of ApisixRoute old/site');
    bench.api.patch('ApisixRoute', 'old', 'site', { spec: { http: http(2) } });
    expect((await bench.write(withHeader)).refusal).toBeUndefined();
  });
});

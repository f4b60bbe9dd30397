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

  it('is left out if an Istio gateway merges another VirtualService with its own', async () => {
    const bench = await routeBench('istio');
    const { spec } = bench.api.patch('VirtualService', 'lab', 'mesh', {
      spec: { gateways: ['edge'] },
    });
    bench.api.create('VirtualService', {
      metadata: { namespace: 'old', name: 'site' },
      spec: { ...spec, gateways: ['lab/edge'] },
    });
    await expectLeftOut(bench, 'VirtualService old/site has the same host');
  });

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

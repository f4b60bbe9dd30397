// The contract of the router port. Each adapter is held to it against its router's stand-in.
import type { Split } from '@sluice/domain';
import { replacing } from '@sluice/kubernetes';
import { buildModel, createObjects, MemoryStore, ModelSluice } from '@sluice/lab-rehearsal';
import { HEADER_ROUTE, objectsOf, rolloutOf } from '@sluice/lab-simulation';
import { laneShares, SETUPS, sleep, supports, versionOf } from '@sluice/lab-world';
import { readRollout } from '@sluice/manifest';
import { KubeRouting } from '@sluice/routers';
import { Outdated, Shard } from '@sluice/saga';
import { describe, expect, it } from 'vitest';

/** An additional subset changes every share, and has its test beside those of mirror routes. */
const ROUTERS = [...SETUPS.keys()].filter((name) => !supports('additionalSubset')(name));

const split = (b: number): Split => ({ weights: { a: 100 - b, b }, mark: 0 });
const matches = [{ header: 'x-canary', type: 'exact', value: 'yes' }] as const;
const withHeader: Split = {
  ...split(0),
  headers: { lane: 'b', routes: [{ name: HEADER_ROUTE, matches }] },
};

const siteOf = (router: string) => ({ strategy: 'routed', routers: [router] }) as const;

/** `lists` are given in place of the cluster's, by kind. */
function observer(world, clock, router: string, lists = {}) {
  const { spec } = readRollout(
    rolloutOf({ site: siteOf(router), rollout: {}, world: {} }),
  ).rollout!;
  const list = async (kind, ...rest) => lists[kind] ?? world.kube.list(kind, ...rest);
  const routing = new KubeRouting(
    { ...world.kube, list },
    {
      client: world.elbv2,
      cache: new MemoryStore(clock),
      sleep: (ms) => sleep(clock, ms),
    },
  );
  const id = { namespace: 'lab', name: 'shop' };
  const observe = () => routing.observe({ id, wiring: spec.wiring, needsAllRoutes: true });
  return Object.assign(observe, { routing });
}

async function bench(router: string, withObjects = true) {
  const { clock, api, world } = buildModel();
  const site = siteOf(router);
  const observe = observer(world, clock, router);
  const factFor = async (intended: Split) => (await observe()).factsFor(intended).routes[0]!;
  const settle = () => clock.run(sleep(clock, 60_000));
  const write = async (to: Split, epoch: number) => {
    for (const { name: route } of (await observe()).factsFor(to).routes)
      await (await observe()).apply({ kind: 'writeRoute', route, split: to, epoch });
  };
  /** The canary's share on each route of the data plane, with and without the header. */
  const canaryShares = (byHeader: boolean) =>
    world.routers
      .flatMap((each) => each.inForce().flatMap(({ routes }) => routes))
      .filter(({ headers }) => headers.length > 0 === byHeader)
      .map((route) => [...laneShares(route)].find(([lane]) => lane.endsWith('canary'))?.[1] ?? 0);
  if (withObjects) {
    await createObjects(world, objectsOf(site));
    // A first write may create the object, and cannot be fenced.
    for (const epoch of [1, 1]) await write(split(0), epoch);
    await settle();
  }
  return { clock, api, world, observe, factFor, settle, write, canaryShares };
}

describe.each(ROUTERS)('%s', (router) => {
  const readBack = supports('readBack')(router);

  it('names the object that is missing', async () => {
    const { problems, routes } = (await (await bench(router, false)).observe()).factsFor(undefined);
    expect(routes).toEqual([]);
    expect(problems[0]).toMatch(
      /^\w+ [\w/-]+ does not exist|^no HTTPRoute in namespace lab matches/,
    );
  });

  it('writes a split that it reads back, and that the data plane follows', async () => {
    const { factFor, write, settle, canaryShares } = await bench(router);
    expect((await factFor(split(25))).matches).toBe(false);
    await write(split(25), 2);
    const seen = { weights: split(25).weights };
    expect(await factFor(split(25))).toMatchObject({ matches: true, epoch: 2, seen, readBack });
    await settle();
    expect(new Set(canaryShares(false))).toEqual(new Set([0.25]));
  });

  it('does not count its own route as another way to the stable Service', async () => {
    const { observe } = await bench(router);
    expect((await observe()).factsFor(undefined).reached).not.toContain('shop-stable');
  });

  it('is fenced by a stamp that changes nothing else', async () => {
    const { observe, factFor, write } = await bench(router);
    const [stale, { name: route }] = [await observe(), await factFor(split(0))];
    await write(split(0), 3);
    const late = stale.apply({ kind: 'writeRoute', route, split: split(50), epoch: 2 });
    await expect(late).rejects.toThrow(Outdated);
  });

  it("sees another writer's weights, and keeps what is not its own", async () => {
    const { api, factFor, write } = await bench(router);
    const [kind, place] = (await factFor(split(0))).name.split(' ');
    const [name, namespace = 'lab'] = place.split('/').reverse();
    const before = api.get(kind, namespace, name) as unknown as {
      spec: object;
      metadata: { annotations: object };
    };
    await write(split(50), 2);
    const annotations = { ...before.metadata.annotations, team: 'shop' };
    const spec = replacing(api.get(kind, namespace, name).spec, before.spec);
    api.patch(kind, namespace, name, { spec, metadata: { annotations } });
    expect(await factFor(split(50))).toMatchObject({ matches: false, seen: { weights: { b: 0 } } });
    await write(split(50), 2);
    expect((await factFor(split(50))).matches).toBe(true);
    expect(api.get(kind, namespace, name)?.metadata.annotations).toMatchObject({ team: 'shop' });
  });
});

describe.each(ROUTERS.filter((router) => router.endsWith('alb')))('%s', (router) => {
  it('confirms a write only once ELBv2 shows it', async () => {
    const { observe, write, settle, clock } = await bench(router);
    const applied = async () => clock.run((await observe()).readRules(split(25), 0));
    await write(split(25), 2);
    expect(await applied()).toMatchObject({ value: { applied: false } });
    await settle();
    expect(await applied()).toMatchObject({ value: { applied: true } });
  });
});

describe.each(ROUTERS.filter(supports('headerRoutes')))('%s', (router) => {
  it('adds a header route, and takes it away again', async () => {
    const { factFor, write, settle, canaryShares } = await bench(router);
    await write(withHeader, 2);
    await settle();
    expect(await factFor(withHeader)).toMatchObject({
      matches: true,
      seen: { headers: { lane: 'b' } },
    });
    expect([new Set(canaryShares(true)), new Set(canaryShares(false))]).toEqual([
      new Set([1]),
      new Set([0]),
    ]);
    await write(split(0), 3);
    await settle();
    expect(canaryShares(true)).toEqual([]);
  });
});

/** Those with one route of the rollout's own, which can have a third backend. */
const SHARING = ROUTERS.filter(
  (router) => !/nginx|ambassador|grpc|streams|selector|elsewhere/.test(router),
);

describe.each(SHARING)('a third backend on %s', (router) => {
  const ACTION = 'alb.ingress.kubernetes.io/actions.root';

  /** Gives the stable lane and a Service called legacy these weights. */
  async function sharing(stable: number, legacy: number) {
    const all = await bench(router);
    const { api, world } = all;
    const [kind, name] = (await all.factFor(split(0))).name.split(' ');
    const { spec: ports } = api.get('Service', 'lab', 'shop-stable');
    api.create('Service', { metadata: { namespace: 'lab', name: 'legacy' }, spec: ports });
    const { metadata, spec } = structuredClone(api.get(kind, 'lab', name));
    const action = JSON.parse(metadata.annotations[ACTION] ?? 'null');
    if (kind === 'Route') spec.alternateBackends = [];
    const [entries, third] = {
      Ingress: [action?.ForwardConfig.TargetGroups, { serviceName: 'legacy', servicePort: '80' }],
      VirtualService: [spec.http?.[0].route, { destination: { host: 'legacy' } }],
      HTTPRoute: [spec.rules?.[0].backendRefs, { name: 'legacy', port: 80 }],
      TraefikService: [spec.weighted?.services, { name: 'legacy', port: 80 }],
      Route: [spec.alternateBackends, { kind: 'Service', name: 'legacy' }],
      ApisixRoute: [spec.http?.[0].backends, { serviceName: 'legacy', servicePort: 80 }],
    }[kind];
    if (action) entries.at(-1).Weight = stable;
    else (spec.to ?? entries[0]).weight = stable;
    entries.push({ ...third, weight: legacy });
    const annotations = action ? { [ACTION]: JSON.stringify(action) } : {};
    api.patch(kind, 'lab', name, { metadata: { annotations }, spec });
    const legacyShares = (byHeader: boolean) =>
      new Set(
        world.routers
          .flatMap((each) => each.inForce().flatMap(({ routes }) => routes))
          .filter(({ headers }) => headers.length > 0 === byHeader)
          .map((route) => laneShares(route).get('legacy') ?? 0),
      );
    return { ...all, legacyShares };
  }

  it('keeps its share, of which a header route gives it nothing', async () => {
    const { clock, observe, factFor, write, settle, canaryShares, legacyShares } = await sharing(
      80,
      20,
    );
    const marked = { ...withHeader, weights: split(25).weights, mark: 2 };
    await write(marked, 2);
    await settle();
    expect(legacyShares(false)).toEqual(new Set([0.2]));
    expect(legacyShares(true)).toEqual(new Set(supports('headerRoutes')(router) ? [0] : []));
    expect(new Set(canaryShares(false))).toEqual(new Set([0.2]));
    expect((await factFor(marked)).matches).toBe(true);
    const reading = await clock.run((await observe()).readRules(marked, 0));
    expect(reading).toMatchObject({ value: { applied: true } });
  });

  it('is turned down when the lanes take over from it', async () => {
    const { write, settle, legacyShares } = await sharing(0, 100);
    await write({ weights: { a: 0, b: 0 }, mark: 0 }, 2);
    await settle();
    expect(legacyShares(false)).toEqual(new Set([1]));
    await write(split(0), 3);
    await settle();
    expect(legacyShares(false)).toEqual(new Set([0]));
  });
});

describe.each([
  { routers: ['alb'] },
  { routers: ['alb'], pingPong: true },
  { routers: ['gateway-alb'] },
] as const)("with the canary's Service deleted on %o", (wiring) => {
  it('an abort takes its weight away, and a retry works once it is back', async () => {
    const site = { strategy: 'routed', ...wiring } as const;
    const { clock, api, world } = buildModel();
    const sluice = new ModelSluice(world, clock);
    const settled = async () => {
      await clock.run(sleep(clock, 120_000));
      const routes = world.routers.flatMap((each) => each.inForce().flatMap((on) => on.routes));
      return Object.fromEntries(routes.flatMap((route) => [...laneShares(route)]));
    };
    const canary = { steps: [{ setWeight: 25 }, { pause: {} }] };
    await createObjects(world, objectsOf(site));
    await sluice.apply(rolloutOf({ site, world: {}, rollout: { spec: { strategy: { canary } } } }));
    await settled();
    await sluice.execute({ type: 'setImage', container: '*', image: 'shop:v2' });
    const paused = await settled();
    const [home, spare] = Object.keys(paused).sort((a, b) => paused[b] - paused[a]);
    expect(paused[spare]).toBe(0.25);

    api.delete('Service', 'lab', spare);
    await settled();
    await sluice.execute({ type: 'abort' });
    expect(await settled()).toEqual({ [home]: 1 });
    expect((await sluice.status()).revisions[0].traffic.written).toBe(0);

    await createObjects(
      world,
      objectsOf(site).filter(({ metadata }) => metadata.name === spare),
    );
    await settled();
    expect(world.mirror.all('Pod').filter((pod) => versionOf(pod.spec) === 'v2')).toEqual([]);
    await sluice.execute({ type: 'retry' });
    expect(await settled()).toEqual(paused);
  });
});

describe('an HTTPRoute', () => {
  it('with a parent that may be an ALB is not taken for a proxy', async () => {
    const { api, observe } = await bench('gateway-alb');
    const parentRefs = [{ kind: 'ListenerSet', name: 'shop' }];
    api.patch('HTTPRoute', 'lab', 'edge', { spec: { parentRefs } });
    const { problems } = (await observe()).factsFor(undefined);
    expect(problems).toEqual([expect.stringContaining('cannot tell what serves ListenerSet shop')]);
  });

  it("is as sticky as its ALB's ListenerRuleConfiguration", async () => {
    const { api, factFor } = await bench('gateway-alb');
    const [kind, name] = ['ListenerRuleConfiguration', 'sticky'];
    const actions = [{ forwardConfig: { targetGroupStickinessConfig: { enabled: true } } }];
    api.create(kind, { metadata: { namespace: 'lab', name }, spec: { actions } });
    expect((await factFor(split(0))).stickyMs).toBe(0);
    const filters = [{ type: 'ExtensionRef', extensionRef: { kind, name } }];
    const rules = api
      .get('HTTPRoute', 'lab', 'edge')
      .spec.rules.map((rule) => ({ ...rule, filters }));
    api.patch('HTTPRoute', 'lab', 'edge', { spec: { rules } });
    expect((await factFor(split(0))).stickyMs).toBe(3_600_000);
  });
});

it("an ALB's header route has the rewrites of the weighted path", async () => {
  const { api, write } = await bench('alb');
  const key = (name) => `alb.ingress.kubernetes.io/transforms.${name}`;
  const copied = () => api.get('Ingress', 'lab', 'alb').metadata.annotations[key(HEADER_ROUTE)];
  const rewrite = '[{"type":"url-rewrite"}]';
  const annotations = { [key('root')]: rewrite };
  api.patch('Ingress', 'lab', 'alb', { metadata: { annotations } });
  await write(withHeader, 2);
  expect(copied()).toBe(rewrite);
  await write(split(0), 3);
  expect(copied()).toBeUndefined();
});

describe('an HTTPRoute whose controller', () => {
  async function reporting(parents) {
    const { api, clock, observe, factFor } = await bench('gateway');
    const { generation } = api.patch('HTTPRoute', 'lab', 'edge', {
      spec: { parentRefs: [{ name: 'edge', port: 80 }] },
    }).metadata;
    await clock.run(sleep(clock, 1000));
    const conditions = (status, observedGeneration) =>
      ['Accepted', 'ResolvedRefs'].map((type) => ({ type, status, observedGeneration }));
    api.patch(
      'HTTPRoute',
      'lab',
      'edge',
      { status: { parents: parents(conditions, generation) } },
      'status',
    );
    const { readBack } = await factFor(split(0));
    return { readBack, ...(await (await observe()).readRules(split(0), 0)).value };
  }

  it('adds a section and drops the port, as NGINX Gateway Fabric does, is confirmed', async () => {
    const reading = await reporting((conditions, generation) => [
      {
        parentRef: { name: 'edge', sectionName: 'other-host' },
        conditions: conditions('False', generation),
      },
      {
        parentRef: { name: 'edge', sectionName: 'http' },
        conditions: conditions('True', generation),
      },
    ]);
    expect(reading).toMatchObject({ readBack: true, applied: true });
  });

  it.for([
    ['True', { readBack: false, evidence: [] }],
    ['False', { readBack: true, applied: false }],
  ])(
    'says %s with no observedGeneration can object, and cannot confirm',
    async ([status, expected]) => {
      const parentRef = { name: 'edge', port: 80 };
      expect(
        await reporting((conditions) => [{ parentRef, conditions: conditions(status) }]),
      ).toMatchObject(expected);
    },
  );

  it('speaks of another port has not accepted it', async () => {
    const parentRef = { name: 'edge', port: 443 };
    const reading = await reporting((conditions, generation) => [
      { parentRef, conditions: conditions('True', generation) },
    ]);
    expect(reading).toMatchObject({ applied: false });
  });
});

describe("an ALB's lane", () => {
  const labels = { 'service.k8s.aws/stack-name': 'shop-stable' };
  it.for([
    ['TargetGroupBinding', labels, { serviceRef: { name: 'shop-stable' }, targetGroupARN: 'nlb' }],
    ['GRPCRoute', {}, { rules: [{ backendRefs: [{ name: 'shop-stable' }] }] }],
  ])('is also reached through a %s that is not for its route', async ([kind, labels, spec]) => {
    const { world, clock } = await bench('alb');
    const reached = async (lists) =>
      (await observer(world, clock, 'alb', lists)()).factsFor(undefined).reached;
    const other = { metadata: { name: 'other', labels }, spec };
    expect(await reached({})).toEqual([]);
    expect(await reached({ [kind]: [...world.mirror.all(kind), other] })).toEqual(['shop-stable']);
  });

  it("is verified through EKS Auto Mode's bindings", async () => {
    const { world, clock } = await bench('alb');
    const bindings = await world.kube.list('TargetGroupBinding', 'lab');
    const autoMode = bindings.map((binding) => ({
      ...binding,
      apiVersion: 'eks.amazonaws.com/v1',
      metadata: { ...binding.metadata, labels: { 'ingress.eks.amazonaws.com/stack-name': 'alb' } },
    }));
    const view = await observer(world, clock, 'alb', {
      TargetGroupBinding: [],
      AutoModeTargetGroupBinding: autoMode,
    })();
    expect(view.factsFor(undefined).reached).toEqual([]);
    expect(await clock.run(view.readRules(split(0), 0))).toMatchObject({
      value: { applied: true },
    });
    expect(await clock.run(view.readAlbResources('alb'))).toMatchObject({ known: true });
  });
});

describe('a header route that an ALB would refuse', () => {
  const withValues = (...pairs): Split => {
    const matches = pairs.map(([header, value]) => ({ header, value, type: 'exact' }));
    return { ...split(0), headers: { lane: 'b', routes: [{ name: HEADER_ROUTE, matches }] } };
  };
  it.for([
    ['alb', [...'1234'].map((value) => ['x', value]), 'has 4 values for x, and an ALB takes 3'],
    ['alb', [...'wxyz'].map((header) => [header, '1']), 'has 6 values with its host and path'],
    [
      'gateway-alb',
      [...'wxyz'].map((header) => [header, '1']),
      'has 6 values with its host and path',
    ],
  ])('is not written to %s, and the wait says why', async ([router, pairs, shows]) => {
    const { clock, world, observe, write, settle, canaryShares } = await bench(router);
    await write(withValues(...pairs), 2);
    await settle();
    expect(canaryShares(true)).toEqual([]);
    expect(world.transcript.map((line) => line.describe()).join()).not.toContain('keeps its rules');
    const reading = await clock.run((await observe()).readRules(withValues(...pairs), 0));
    expect(reading.value).toMatchObject({ applied: false, shows: expect.stringContaining(shows) });
  });
});

describe('nginx', () => {
  const other = (service, annotations = {}) => {
    const paths = [
      {
        path: '/',
        pathType: 'Prefix',
        backend: { service: { name: service, port: { number: 80 } } },
      },
    ];
    const spec = { ingressClassName: 'nginx', rules: [{ host: 'other.example', http: { paths } }] };
    return { metadata: { namespace: 'lab', name: `other-${service}`, annotations }, spec };
  };
  const canary = { 'nginx.ingress.kubernetes.io/canary': 'true' };

  it.for([
    [[other('shop-canary')], 'Ingress other-shop-canary names shop-canary too'],
    [
      [other('shop-stable'), other('legacy', canary)],
      'Ingress other-legacy is another canary for shop-stable',
    ],
  ])(
    'is refused beside an older Ingress that would set its weight, and not beside a newer',
    async ([others, problem]) => {
      const { api, observe, write, settle, canaryShares } = await bench('nginx');
      for (const each of others) api.create('Ingress', each);
      await write(split(25), 2);
      await settle();
      expect(canaryShares(false)).toContain(0.25);

      const { metadata, spec } = api.get('Ingress', 'lab', 'shop-nginx-canary');
      api.delete('Ingress', 'lab', metadata.name);
      api.create('Ingress', { metadata, spec });
      await settle();
      expect(canaryShares(false)).not.toContain(0.25);
      expect((await observe()).factsFor(undefined).problems).toEqual([
        expect.stringContaining(problem),
      ]);
    },
  );
});

const stable = { name: 'shop-stable' };
it.for([
  ['IngressRoute', { routes: [{ services: [stable] }] }, true],
  ['IngressRoute', { routes: [{ services: [{ ...stable, kind: 'TraefikService' }] }] }, false],
  ['IngressRouteTCP', { routes: [{ services: [{ ...stable, namespace: 'lab' }] }] }, true],
  ['IngressRouteUDP', { routes: [{ services: [{ ...stable, namespace: 'far' }] }] }, false],
  ['TraefikService', { mirroring: stable }, true],
  ['TraefikService', { mirroring: { name: 'x', mirrors: [stable] } }, true],
  ['TraefikService', { failover: { service: { name: 'x' }, fallback: stable } }, true],
  ['Route', { to: { name: 'x' }, alternateBackends: [stable] }, true],
  ['ApisixRoute', { stream: [{ backend: { serviceName: 'shop-stable' } }] }, true],
  ['Mapping', { service: 'https://shop-stable.lab.svc.cluster.local:443' }, true],
  ['Mapping', { service: 'shop-stable.far' }, false],
  ['TCPMapping', { service: 'shop-stable:80' }, true],
])('a %s with %j reaches the stable Service: %s', async ([kind, spec, isReached]) => {
  const { world, clock } = buildModel();
  const lists = { [kind]: [{ metadata: { name: 'other' }, spec }] };
  const { reached } = (await observer(world, clock, 'istio', lists)()).factsFor(undefined);
  expect(reached.includes('shop-stable')).toBe(isReached);
});

it.for([
  ['nginx', 'Ingress', 'nginx'],
  ['ambassador', 'Mapping', 'emissary'],
])("on %s, an edit of the user's own %s wakes the rollout", async ([router, kind, name]) => {
  const { api, observe, settle } = await bench(router);
  const woken = [];
  observe.routing.watch(new Shard(), (stream) => woken.push(stream));
  await settle();
  woken.length = 0;
  api.patch(kind, 'lab', name, { metadata: { labels: { team: 'shop' } } });
  await settle();
  expect(woken).toEqual(['lab/shop']);
});

describe('a TraefikService', () => {
  it('lists a lane with no weight only while both lanes select the same pods', async () => {
    const { api, factFor, write } = await bench('traefik');
    const listed = () => api.get('TraefikService', 'lab', 'split').spec.weighted.services;
    const selector = { 'rollouts-pod-template-hash': 'v2' };
    const pin = (name) => api.patch('Service', 'lab', name, { spec: { selector } });
    const [stable, canary] = listed();
    const services = [{ ...canary, port: 'http', scheme: 'h2c' }, stable];
    api.patch('TraefikService', 'lab', 'split', { spec: { weighted: { services } } });

    pin('shop-canary');
    expect(await factFor(split(0))).toMatchObject({ matches: true, needsRewrite: true });
    await write(split(0), 2);
    expect(listed()).toEqual([stable]);
    expect(await factFor(split(0))).toMatchObject({ matches: true, needsRewrite: false });
    await write(split(100), 3);
    expect(listed()).toEqual([{ ...services[0], weight: 100 }]);

    pin('shop-stable');
    await write(split(0), 4);
    expect(listed()).toEqual(services);
  });
});

describe('an OpenShift Route', () => {
  it('names no lane that has no weight, since a cookie would still lead there', async () => {
    const { api, factFor, write } = await bench('openshift');
    const spec = () => api.get('Route', 'lab', 'front').spec;
    const atRest = spec();
    await write(split(25), 2);
    await write(split(100), 3);
    expect(spec()).toEqual({
      ...atRest,
      to: { kind: 'Service', name: 'shop-canary', weight: 100 },
    });
    expect(await factFor(split(100))).toMatchObject({ matches: true, renewsCookies: true });
    await write(split(0), 4);
    expect(spec()).toEqual(atRest);
  });
});

describe('APISIX', () => {
  it("keeps a rule's own conditions in a header route, and its upstreams out of it", async () => {
    const { api, write } = await bench('apisix');
    const rules = () => api.get('ApisixRoute', 'lab', 'apisix').spec.http;
    const own = { subject: { scope: 'Query', name: 'shop' }, op: 'Equal', value: '1' };
    const [rule] = rules();
    const upstreams = [{ name: 'outside', weight: 25 }];
    const http = [{ ...rule, priority: 4, upstreams, match: { ...rule.match, exprs: [own] } }];
    api.patch('ApisixRoute', 'lab', 'apisix', { spec: { http } });
    const routes = [
      { name: HEADER_ROUTE, matches: [{ header: 'x-build', type: 'prefix', value: '1.2' }] },
    ];
    await write({ ...split(0), headers: { lane: 'b', routes } }, 2);
    const test = {
      subject: { scope: 'Header', name: 'x-build' },
      op: 'RegexMatch',
      value: '^1\\.2',
    };
    expect(rules()).toEqual([
      http[0],
      {
        name: 'primary-by-header',
        priority: 5,
        match: { ...rule.match, exprs: [own, test] },
        backends: [{ serviceName: 'shop-canary', servicePort: 80, weight: 100 }],
      },
    ]);
  });

  it.for([
    ['shop', false],
    ['cart', true],
  ])('a header route that Argo made for the Rollout %s stays: %s', async ([name, stays]) => {
    const { api, factFor, write } = await bench('apisix');
    const { uid } = api.create('Rollout', { metadata: { namespace: 'lab', name } }).metadata;
    const ownerReferences = [{ kind: 'Rollout', name, uid, controller: true }];
    const metadata = { namespace: 'lab', name: HEADER_ROUTE, ownerReferences };
    api.create('ApisixRoute', { metadata, spec: {} });
    expect((await factFor(split(0))).needsRewrite).toBe(!stays);
    await write(split(0), 1);
    expect(api.get('ApisixRoute', 'lab', HEADER_ROUTE) !== undefined).toBe(stays);
  });
});

describe('Ambassador', () => {
  it("keeps the canary a copy of the user's Mapping, without the label that Argo CD prunes by", async () => {
    const { api, factFor, write } = await bench('ambassador');
    const edit = async (labels, spec) => {
      api.patch('Mapping', 'lab', 'emissary', { metadata: { labels }, spec });
      await write(split(0), 1);
      expect(await factFor(split(0))).toMatchObject({ matches: true, needsRewrite: false });
      const { metadata, spec: copy } = api.get('Mapping', 'lab', 'emissary-canary');
      return [metadata.labels, copy];
    };
    const labels = { host: 'public', 'app.kubernetes.io/instance': 'shop' };
    const same = {
      hostname: 'emissary.example',
      service: 'https://shop-canary.lab:443',
      weight: 0,
    };
    expect(await edit(labels, { service: 'https://shop-stable.lab:443', timeout_ms: 9 })).toEqual([
      { host: 'public' },
      { ...same, prefix: '/', timeout_ms: 9 },
    ]);
    expect(await edit({ host: null }, { prefix: '/new/', timeout_ms: null })).toEqual([
      {},
      { ...same, prefix: '/new/' },
    ]);
    api.patch('Mapping', 'lab', 'emissary', { spec: { prefix: '/' } });
    expect(await factFor(split(0))).toMatchObject({ matches: true, needsRewrite: true });
  });

  it.for([
    ['emissary', { weight: 0 }, 'Mapping emissary has a weight'],
    ['emissary', { service: 'shop-stable.far' }, 'does not lead to the Service shop-stable'],
    ['legacy', { service: 'legacy', weight: 10 }, 'shares its requests with Mapping legacy'],
    ['emissary-canary', { prefix: '/preview/' }, 'its canary needs that name'],
  ])('is refused beside the Mapping %s with %j', async ([name, fields, problem]) => {
    const { api, observe } = await bench('ambassador');
    const { spec } = api.get('Mapping', 'lab', 'emissary');
    if (api.get('Mapping', 'lab', name)) api.delete('Mapping', 'lab', name);
    api.create('Mapping', { metadata: { namespace: 'lab', name }, spec: { ...spec, ...fields } });
    expect((await observe()).factsFor(undefined).problems).toEqual([
      expect.stringContaining(problem),
    ]);
  });
});

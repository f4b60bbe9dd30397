// The ALB stand-in and the real controller are given the same edits. They must make the same calls to
// each listener, with the same rules after each.
import { albController, openPeerStage, RealCluster } from '@sluice/lab-real';
import { buildModel, createObjects } from '@sluice/lab-rehearsal';
import { ALB_GATEWAY_CONTROLLER, sleep } from '@sluice/lab-world';
import { describe, expect, it, onTestFinished } from 'vitest';
import { isInOwnNamespace, rerunInOwnNamespace, whyNoNamespace } from '../support/own-namespace';

const programs = await albController.find();
const excuse = typeof programs === 'string' ? programs : await whyNoNamespace();

const object = (kind, name, spec, annotations?) => ({
  kind,
  metadata: { name, annotations },
  spec,
});
const services = ['a', 'b', 'other'].map((name) =>
  object('Service', name, { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] }),
);

const key = (name) => `alb.ingress.kubernetes.io/${name}`;
const forward = (a, b, sticky?) =>
  JSON.stringify({
    type: 'forward',
    forwardConfig: {
      targetGroups: Object.entries({ a, b }).map(([serviceName, weight]) => ({
        serviceName,
        servicePort: '80',
        weight,
      })),
      targetGroupStickinessConfig: sticky && { enabled: true, durationSeconds: sticky },
    },
  });
const header = (...values) =>
  JSON.stringify([
    { field: 'http-header', httpHeaderConfig: { httpHeaderName: 'x-canary', values } },
  ]);
const backend = (name) => ({
  service: { name, port: name === 'other' ? { number: 80 } : { name: 'use-annotation' } },
});
/** Paths are written as "path backend". */
const ingress = (paths, annotations = {}, fallback = null) => ({
  metadata: {
    annotations: Object.fromEntries(
      Object.entries(annotations).map(([name, value]) => [key(name), value]),
    ),
  },
  spec: {
    defaultBackend: fallback && backend(fallback),
    rules: [
      {
        host: 'shop.example',
        http: {
          paths: paths
            .map((each) => each.split(' '))
            .map(([path, name]) => ({ path, pathType: 'Prefix', backend: backend(name) })),
        },
      },
      {
        host: 'other.example',
        http: { paths: [{ path: '/', pathType: 'Prefix', backend: backend('other') }] },
      },
    ],
  },
});

const backendRefs = (a, b) =>
  Object.entries({ a, b }).map(([name, weight]) => ({ name, port: 80, weight }));
const rule = (a, b, path = '/', value?) => ({
  matches: [
    {
      path: { type: 'PathPrefix', value: path },
      ...(value && { headers: [{ name: 'x-canary', value }] }),
    },
  ],
  backendRefs: backendRefs(a, b),
});
const route = (...rules) => ({ spec: { rules } });

const first = ingress(['/ root'], {
  'actions.root': forward(100, 0),
  'actions.testers': forward(0, 100),
  'conditions.testers': header('yes'),
  'listen-ports': '[{"HTTP": 80}, {"HTTP": 8080}]',
  'target-type': 'ip',
});
const CASES = {
  Ingress: {
    objects: [
      object(
        'Ingress',
        'shop',
        { ...first.spec, ingressClassName: 'alb' },
        first.metadata.annotations,
      ),
    ],
    edits: {
      'a weight': ingress(['/ root'], { 'actions.root': forward(75, 25) }),
      'a header rule': ingress(['/ testers', '/ root']),
      'its value': ingress(['/ testers', '/ root'], {
        'conditions.testers': header('yes', 'true'),
      }),
      'both actions': ingress(['/ testers', '/ root'], {
        'actions.root': forward(101, 0),
        'actions.testers': forward(100, 0),
      }),
      'no header rule': ingress(['/ root']),
      'a header rule and a weight': ingress(['/ testers', '/ root'], {
        'actions.root': forward(50, 50),
      }),
      'another path': ingress(['/shop testers', '/shop root', '/ other']),
      'no header rule and a weight': ingress(['/shop root', '/ other'], {
        'actions.root': forward(102, 0),
      }),
      stickiness: ingress(['/shop root', '/ other'], { 'actions.root': forward(102, 0, 5) }),
      'a default backend': ingress(['/other other'], {}, 'root'),
      'its weight': ingress(['/other other'], { 'actions.root': forward(10, 90) }, 'root'),
    },
  },
  HTTPRoute: {
    objects: [
      object('GatewayClass', 'alb', { controllerName: ALB_GATEWAY_CONTROLLER }),
      object('Gateway', 'edge', {
        gatewayClassName: 'alb',
        listeners: [{ name: 'http', protocol: 'HTTP', port: 80 }],
      }),
      object('HTTPRoute', 'shop', {
        parentRefs: [{ name: 'edge' }],
        hostnames: ['shop.example'],
        rules: [rule(100, 0)],
      }),
    ],
    edits: {
      'a weight': route(rule(75, 25)),
      'a header rule': route(rule(75, 25), rule(0, 100, '/', 'yes')),
      'both weights': route(rule(101, 0), rule(100, 0, '/', 'yes')),
      'no header rule': route(rule(101, 0)),
      'a header rule and a weight': route(rule(50, 50), rule(0, 100, '/', 'yes')),
      'a longer path': route(rule(50, 50), rule(0, 100, '/', 'yes'), rule(50, 50, '/shop')),
      'no header rule and a weight': route(rule(102, 0), rule(102, 0, '/shop')),
    },
  },
};

/** The real controller takes the listeners in any order. */
const callsSince = (world, from) =>
  world.transcript
    .slice(from)
    .map((line) => line.describe())
    .filter((line) => /shows, after [A-Z]/.test(line))
    .toSorted((left, right) => left.split(' shows')[0].localeCompare(right.split(' shows')[0]));
const rulesOf = (world) =>
  Object.fromEntries(
    [...world.alb.aws.listeners].map(([name, { listener }]) => [
      name,
      listener.routes.map(({ legs }) => legs.length),
    ]),
  );

describe.runIf(!isInOwnNamespace)('the ALB stand-in', () => {
  it('agrees with the real controller', ({ skip }) => {
    skip(excuse !== undefined, excuse);
    return rerunInOwnNamespace(import.meta.filename);
  });
});

it.runIf(isInOwnNamespace).for(Object.entries(CASES))(
  'edits of an %s',
  async ([kind, { objects, edits }]) => {
    const all = [...services, ...objects];
    const model = buildModel();
    const cluster = await RealCluster.start({ databases: false });
    onTestFinished(() => cluster.stop());
    const real = await openPeerStage(cluster, [{ peer: albController, programs }], all, {
      controller: () => ({}),
    });
    onTestFinished(real.close);
    real.world.configure({ ruleLag: 0, listenerSkew: 0, awsCall: 0 });
    const worlds = [model.world, real.world];
    const onBoth = async (change) => {
      for (const world of worlds) await change(world);
      await model.clock.run(sleep(model.clock, 60_000));
    };
    const patience = { timeout: 60_000 };

    await onBoth((world) => createObjects(world, all));
    await expect.poll(() => rulesOf(real.world), patience).toEqual(rulesOf(model.world));
    for (const [name, patch] of Object.entries(edits)) {
      const [modelFrom, realFrom] = worlds.map(({ transcript }) => transcript.length);
      await onBoth((world) => world.kube.patch(kind, world.namespace, 'shop', patch));
      const expected = callsSince(model.world, modelFrom);
      expect(expected, name).not.toEqual([]);
      await expect
        .poll(() => callsSince(real.world, realFrom), { ...patience, message: name })
        .toEqual(expected);
      await expect.poll(() => rulesOf(real.world), patience).toEqual(rulesOf(model.world));
    }
  },
);

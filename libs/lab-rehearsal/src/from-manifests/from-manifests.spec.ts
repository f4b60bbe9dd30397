import { mergePatch } from '@sluice/lab-world';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { openModelStage } from '../model/model-stage';
import { loadRehearsals } from './load';
import { rehearseRollout } from './rehearse-rollout';

const folder = mkdtempSync(join(tmpdir(), 'sluice-rehearse-'));
const file = join(folder, 'shop.yaml');
afterAll(() => rmSync(folder, { recursive: true }));

const labels = { app: 'shop' };
const app = {
  name: 'shop',
  image: 'shop:1',
  ports: [{ name: 'http', containerPort: 8080 }],
  readinessProbe: { tcpSocket: { port: 8080 } },
  lifecycle: { preStop: { sleep: { seconds: 5 } } },
};
const template = { metadata: { labels }, spec: { containers: [app] } };
const object = (apiVersion: string, kind: string, name: string, spec: object, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  spec,
});
const rollout = (strategy: object, spec = {}, metadata = {}) =>
  mergePatch(
    object(
      'argoproj.io/v1alpha1',
      'Rollout',
      'shop',
      { replicas: 2, selector: { matchLabels: labels }, template, strategy },
      { annotations: { 'sluice/settle': '3s' } },
    ),
    { spec, metadata },
  );
const service = (name: string, spec = {}, metadata = {}) =>
  object('v1', 'Service', name, { selector: labels, ports: [{ port: 80 }], ...spec }, metadata);
const ingress = (services: string[], spec = {}, metadata = {}) => {
  const paths = services.map((name) => ({
    path: `/${name}`,
    pathType: 'Prefix',
    backend: { service: { name, port: { number: 80 } } },
  }));
  const rules = [{ http: { paths } }];
  return object('networking.k8s.io/v1', 'Ingress', 'web', { rules, ...spec }, metadata);
};
const deployment = (name: string, pods = template) =>
  object('apps/v1', 'Deployment', name, {
    replicas: 2,
    selector: { matchLabels: pods.metadata.labels },
    template: pods,
  });
const istio = (kind: string, spec: object) => object('networking.istio.io/v1', kind, 'shop', spec);
const steps = [{ setWeight: 50 }, { pause: {} }, { setWeight: 100 }, { pause: { duration: '9h' } }];
const plain = { canary: {} };
const lanes = { stableService: 'shop', canaryService: 'shop-canary' };
const routed = (trafficRouting: object, more: object = lanes) => ({
  canary: { ...more, steps, trafficRouting, scaleDownDelaySeconds: 1 },
});

function load(objects: object[], namespace?: string) {
  writeFileSync(file, objects.map((each) => stringify(each)).join('---\n'));
  return loadRehearsals([file], namespace);
}

async function play(objects: object[], options = {}, open = openModelStage) {
  const [rehearsal] = await load(objects);
  const fewRequests = mergePatch(rehearsal, { scenario: { world: { rate: 2 } } });
  return rehearseRollout(fewRequests, open, options);
}

const secretArg = { name: 'key', valueFrom: { secretKeyRef: { name: 'api', key: 'key' } } };
const slowMetric = {
  name: 'errors',
  interval: '1h',
  count: 50,
  successCondition: 'result.errors < 1',
  provider: { web: { url: 'https://metrics.example/{{args.key}}' } },
};

/** Manifests, and what the output must say about them. */
const SOUND: Record<string, [object[], string[]]> = {
  'a lone Rollout with no steps, replicas or tag': [
    [
      rollout(plain, {
        replicas: null,
        template: { spec: { containers: [{ ...app, image: 'localhost:5000/shop' }] } },
      }),
    ],
    ['Service shop,', 'Ingress to-shop,', 'from 1 to 2 to 1 replicas'],
  ],
  'a digest, a sidecar, an autoscaler and no history': [
    [
      rollout(
        { canary: { steps } },
        {
          replicas: null,
          paused: true,
          revisionHistoryLimit: 0,
          template: {
            spec: {
              containers: [
                { name: 'logs', image: `logs@sha256:${'a'.repeat(64)}` },
                { ...app, image: `shop@sha256:${'b'.repeat(64)}` },
              ],
            },
          },
        },
      ),
      service('shop', { ports: [{ port: 80, targetPort: 'http' }] }),
      object('autoscaling/v2', 'HorizontalPodAutoscaler', 'shop', {
        minReplicas: 3,
        scaleTargetRef: { kind: 'Rollout', name: 'shop' },
      }),
    ],
    ['from 3 to 1 to 3 replicas', 'is not paused', 'no history is kept'],
  ],
  'blue-green with slow and missing analyses': [
    [
      rollout({
        blueGreen: {
          activeService: 'shop',
          previewService: 'preview',
          autoPromotionEnabled: false,
          scaleDownDelaySeconds: 86_400,
          abortScaleDownDelaySeconds: 0,
          prePromotionAnalysis: { templates: [{ templateName: 'slow' }] },
          postPromotionAnalysis: {
            templates: [{ templateName: 'absent', clusterScope: true }],
            args: [{ name: 'service', value: 'shop' }],
          },
        },
      }),
      object('argoproj.io/v1alpha1', 'AnalysisTemplate', 'slow', {
        args: [secretArg],
        metrics: [slowMetric],
      }),
    ],
    ['Service preview,', 'Template absent,', 'Secret api,', 'for errors', '30 s, not 86400 s'],
  ],
  'blue-green that promotes itself, behind a route to another app too': [
    [
      rollout({ blueGreen: { activeService: 'shop', scaleDownDelaySeconds: 1 } }),
      service('shop'),
      ingress(['shop', 'docs'], { ingressClassName: 'traefik' }),
    ],
    ['Service docs, of another app', 'Deployment docs-pods', 'the class traefik'],
  ],
  'an ALB with day-long cookies': [
    [
      rollout(
        routed({
          alb: {
            ingress: 'web',
            servicePort: 443,
            stickinessConfig: { enabled: true, durationSeconds: 86_400 },
          },
        }),
      ),
    ],
    ['Ingress web,', 'Service shop-canary,', 'durationSeconds is 30 s'],
  ],
  'an ALB with ping and pong': [
    [
      rollout(
        routed(
          { alb: { ingress: 'web', rootService: 'root', servicePort: 80 } },
          { pingPong: { pingService: 'ping', pongService: 'pong' } },
        ),
      ),
    ],
    ['Ingress web,', 'Service ping,'],
  ],
  'nginx with a queue': [
    [
      rollout(
        routed({ nginx: { stableIngress: 'web' } }),
        {},
        { annotations: { 'sluice/on-new-revision': 'queue' } },
      ),
    ],
    ['Ingress web,', 'the policy queue'],
  ],
  'a Gateway API route in a namespace': [
    [
      rollout(
        routed({ plugins: { 'argoproj-labs/gatewayAPI': { httpRoute: 'web', namespace: 'eu' } } }),
        {},
        { namespace: 'eu' },
      ),
    ],
    ['HTTPRoute web,', 'Gateway made-up,', 'GatewayClass made-up,'],
  ],
  'Istio subsets': [
    [
      rollout(
        routed(
          {
            istio: {
              virtualService: { name: 'web', routes: ['api', 'site'] },
              destinationRule: { name: 'shop', stableSubsetName: 'old', canarySubsetName: 'new' },
            },
          },
          {},
        ),
      ),
    ],
    ['VirtualService web,', 'DestinationRule shop,'],
  ],
  "Istio's full host names, and its own kind of Gateway": [
    [
      rollout(
        routed({ istio: { virtualService: { name: 'shop.eu', routes: ['main'] } } }),
        {},
        { namespace: 'eu' },
      ),
      istio('Gateway', { servers: [] }),
      istio('VirtualService', {
        hosts: ['shop.example'],
        http: [
          {
            match: [{ uri: { prefix: '/us' } }],
            route: [{ destination: { host: 'shop.us.svc.cluster.local', subset: 'v1' } }],
          },
          {
            name: 'main',
            route: [
              { destination: { host: 'shop.eu.svc.cluster.local' }, weight: 100 },
              { destination: { host: 'shop-canary.eu.svc.cluster.local' }, weight: 0 },
            ],
          },
        ],
      }),
    ],
    ['Service shop-us, of another app', 'the subset v1'],
  ],
  'routes of each kind to the canary role alone': [
    [
      rollout({ canary: { steps, canaryMetadata: { labels: { role: 'canary' } } } }),
      service('shop'),
      service('early', { selector: { ...labels, role: 'canary' } }),
      ingress(['shop', 'early']),
      object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'early', {
        rules: [{ backendRefs: [{ name: 'early', port: 80 }] }],
      }),
      istio('DestinationRule', {
        host: 'shop',
        subsets: [{ name: 'new', labels: { role: 'canary' } }],
      }),
      istio('VirtualService', {
        hosts: ['shop'],
        http: [{ route: [{ destination: { host: 'shop', subset: 'new' } }] }],
      }),
    ],
    ['through Ingress web to Service early', 'through HTTPRoute early', 'to the subset new of'],
  ],
  'a workloadRef': [
    [
      rollout(
        { canary: { steps } },
        { template: null, workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'old' } },
      ),
      deployment('old'),
      service('shop'),
    ],
    ['Deployment old has 0 replicas'],
  ],
  'a Service shared with a Deployment, and a policy of rejecting': [
    [
      rollout({ canary: { steps } }, {}, { annotations: { 'sluice/on-new-revision': 'reject' } }),
      deployment('legacy'),
      service('shop'),
    ],
    ['the policy reject'],
  ],
};

describe('a rehearsal', () => {
  const cases = Object.entries(SOUND).map(([what, [objects, said]], index) => ({
    what,
    objects,
    said,
    via: index % 2 === 0 ? 'object' : 'api',
  }));

  it.each(cases)('plays $what via $via', async ({ objects, said, via }) => {
    const verdict = await play(objects, { via });
    expect(verdict.failures).toEqual([]);
    expect(verdict.acts.map(({ act }) => act).join()).toBe(
      'release,supersession,abort,scale,restart,undo',
    );
    expect(verdict.requests).toBeGreaterThan(100);
    expect(verdict.seconds).toBeLessThan(1200);
    for (const words of said) expect(JSON.stringify(verdict)).toContain(words);
  });
});

describe('a rehearsal fails', () => {
  it.each([
    ['promote', /^release: .* the phase is Paused/],
    ['abort', /^abort: each release was promoted before/],
    ['scale', /^scale: .* has 2 pods, not 1/],
    ['restart', /^restart: .* is from before the restart/],
    ['undo', /^undo: .* no earlier revision is released/],
  ])('if the controller ignores %s', async (verb, failure) => {
    const open = async (options) => {
      const stage = await openModelStage(options);
      const direct = stage.controller.direct.bind(stage.controller);
      stage.controller.direct = async (told) => (told.type === verb ? undefined : direct(told));
      return stage;
    };
    const verdict = await play([rollout({ canary: { steps } })], {}, open);
    expect(verdict.failures[0]).toMatch(failure);
  });

  it('and counts the drops of pods that nothing protects', async () => {
    const spec = { template: { spec: { containers: [{ name: 'shop', image: 'shop:1' }] } } };
    const unprotected = { annotations: { 'sluice/pod-defaults': 'false', 'sluice/settle': '0s' } };
    const verdict = await play([rollout(plain, spec, unprotected)]);
    expect(verdict.passed).toBe(false);
    expect(verdict.acts[0].dropped).toBeGreaterThan(0);
  });

  it.each([
    [
      [service('shop', { selector: { ...labels, team: 'a' } })],
      /shop\.yaml:\d+:3: Service shop selects no pod, as those of Rollout shop lack team: a$/,
    ],
    [
      [service('shop', { ports: [{ port: 8080 }] }), ingress(['shop'])],
      /Service shop has no port 80, to which Ingress web sends/,
    ],
    [[service('front', { selector: { app: 'shpo' } })], /front selects no pod, .* app: shpo$/],
    [[service('shop', { ports: [{ port: 80, targetPort: 'web' }] })], /targets the port web, but/],
    [
      [
        service('shop'),
        istio('DestinationRule', { host: 'shop' }),
        istio('VirtualService', {
          http: [{ route: [{ destination: { host: 'shop', subset: 'v9' } }] }],
        }),
      ],
      /DestinationRule shop has no subset v9/,
    ],
    [
      [
        service('shop'),
        service('admin'),
        ingress(
          ['shop'],
          { ingressClassName: 'alb' },
          { annotations: { 'alb.ingress.kubernetes.io/target-type': 'instance' } },
        ),
      ],
      /no target group for shop .*to have a node port/,
    ],
  ])('on a fault in the manifests: %#', async (objects, fault) => {
    const verdict = await play([rollout(plain), ...objects]);
    expect(verdict).toMatchObject({ passed: false, failures: [expect.stringMatching(fault)] });
  });
});

describe('reading manifests', () => {
  it('finds a role label in the host of subsets that are made up', async () => {
    const destinationRule = { name: 'shop', stableSubsetName: 'old', canarySubsetName: 'new' };
    const stableMetadata = { labels: { role: 'stable' } };
    const [{ faults }] = await load([
      rollout(
        routed({ istio: { virtualService: { name: 'web' }, destinationRule } }, { stableMetadata }),
      ),
      service('shop', { selector: { ...labels, role: 'stable' } }),
    ]);
    expect(faults).toEqual([expect.stringMatching(/shop\.yaml:.*role label that the canary pods/)]);
  });

  it("sends requests to each of a Rollout's Services that serves users, and to no other", async () => {
    const cart = { app: 'cart' };
    const rehearsals = await load([
      rollout({ blueGreen: { activeService: 'shop', previewService: 'preview' } }),
      rollout(
        plain,
        { selector: { matchLabels: cart }, template: { metadata: { labels: cart } } },
        { name: 'cart' },
      ),
      ...['shop', 'preview', 'internal'].map((name) => service(name)),
      service('scrape', { ports: [{ name: 'metrics', port: 9090 }] }),
      service('cart', { selector: cart }),
    ]);
    expect(rehearsals.map(({ services }) => services)).toEqual([['shop', 'internal'], ['cart']]);
  });

  it("puts objects with no namespace in the Rollout's, unless another is given", async () => {
    const objects = [rollout(plain, {}, { namespace: 'eu' }), service('front')];
    expect((await load(objects))[0].services).toEqual(['front']);
    expect((await load(objects, 'us'))[0].services).toEqual(['shop']);
    const mixed = [rollout(plain), service('far', {}, { namespace: 'eu' }), service('near')];
    expect((await load(mixed))[0].services).toEqual(['near']);
  });

  it.each([
    [[service('shop')], /there is no Rollout in .*shop\.yaml/],
    [[rollout(plain, { replicas: 'two' })], /shop\.yaml:\d+:\d+: error: spec\.replicas/],
    [
      [rollout(plain), service('shop', { ports: [{ port: 'eighty' }] })],
      /shop\.yaml:\d+:\d+: error: spec\.ports\[0\]\.port/,
    ],
  ])('names the place of bad input: %#', async (objects, problem) => {
    await expect(load(objects)).rejects.toThrow(problem);
  });
});

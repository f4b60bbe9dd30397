import { parseDuration } from '@sluice/manifest-core';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatFinding, hasErrors } from './findings';
import { readRollout } from './read-rollout';

const container = {
  name: 'web',
  image: 'web:1',
  readinessProbe: { tcpSocket: { port: 80 } },
  lifecycle: { preStop: { sleep: { seconds: 5 } } },
};
const pod = (fields: object, spec = {}) => ({
  template: {
    metadata: { labels: { app: 'web' } },
    spec: { containers: [{ ...container, ...fields }], ...spec },
  },
});
const rollout = (spec: object, metadata = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Rollout',
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  spec: { selector: { matchLabels: { app: 'web' } }, ...pod({}), ...canary({}), ...spec },
});
const canary = (fields: object) => ({ strategy: { canary: fields } });
const blueGreen = (fields: object) => ({
  strategy: { blueGreen: { activeService: 'active', ...fields } },
});
const alb = { ingress: 'web', servicePort: 80 };
const routed = (fields: object, trafficRouting: object = { alb }) =>
  canary({ stableService: 'stable', canaryService: 'canary', trafficRouting, ...fields });
const gateway = (fields: object) => ({ plugins: { 'argoproj-labs/gatewayAPI': fields } });
const header = (headerValue: object) => ({
  steps: [{ setHeaderRoute: { name: 'qa', match: [{ headerName: 'X-Team', headerValue }] } }],
});
const managedRoutes = [{ name: 'qa' }];
const mirror = (match: object, routing: object = gateway({ httpRoute: 'web' })) =>
  routed(
    { steps: [{ setMirrorRoute: { name: 'qa', match: [match] } }] },
    { ...routing, managedRoutes },
  );

const said = (spec: object, metadata = {}) =>
  readRollout(rollout(spec, metadata)).findings.map(formatFinding);

function specOf(spec: object, metadata = {}) {
  expect(said(spec, metadata)).toEqual([]);
  return readRollout(rollout(spec, metadata)).rollout!.spec;
}

describe('the spec', () => {
  it("has Argo's defaults", () => {
    expect(specOf(routed({})).settings).toEqual({
      settleMs: 30_000,
      onNewRevision: 'supersede',
      minReadySeconds: 0,
      progressDeadlineMs: 600_000,
      progressDeadlineAbort: false,
      revisionHistoryLimit: 10,
      rollbackWindow: 0,
      scaleDownDelayMs: 30_000,
      abortScaleDownDelayMs: 30_000,
      dynamicStableScale: false,
      minPodsPerReplicaSet: 0,
      maxSurge: { percent: 25 },
      maxUnavailable: { percent: 25 },
    });
  });

  it('leaves null replicas to an autoscaler, and keeps 0', () => {
    expect(specOf({ replicas: null })).not.toHaveProperty('replicas');
    expect(specOf({ replicas: 0 }).replicas).toBe(0);
  });

  it.each([
    [{ rollbackWindow: { revisions: 3 } }, { rollbackWindow: 3 }],
    [routed({ abortScaleDownDelaySeconds: 0 }), { abortScaleDownDelayMs: 'forever' }],
    [routed({ dynamicStableScale: true }), { scaleDownDelayMs: 0, abortScaleDownDelayMs: 0 }],
    [routed({ minPodsPerReplicaSet: 2 }), { minPodsPerReplicaSet: 2 }],
    [
      canary({ replicaProgressThreshold: { type: 'Percent', value: 90 } }),
      { replicaProgressThreshold: { percent: 90 } },
    ],
    [canary({ maxSurge: 2 }), { maxSurge: { pods: 2 }, scaleDownDelayMs: 0 }],
    [
      canary({ antiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: {} } }),
      { antiAffinity: 'required' },
    ],
    [
      blueGreen({ previewMetadata: { labels: { role: 'preview' } } }),
      { canaryMetadata: { labels: { role: 'preview' } } },
    ],
  ])('reads %j', (spec, settings) => {
    expect(specOf(spec).settings).toMatchObject(settings);
  });

  it("reads Sluice's annotations", () => {
    const annotations = { 'sluice/settle': '1m30s', 'sluice/on-new-revision': 'queue' };
    expect(specOf({}, { annotations }).settings).toMatchObject({
      settleMs: 90_000,
      onNewRevision: 'queue',
    });
  });

  it('scales before it shifts within one step', () => {
    const steps = [{ setWeight: 20, setCanaryScale: { replicas: 3 } }, { pause: { duration: 5 } }];
    expect(specOf(routed({ steps })).steps).toEqual([
      { kind: 'setCanaryScale', scale: { replicas: 3 } },
      { kind: 'setWeight', weight: 20 },
      { kind: 'pause', durationMs: 5000 },
    ]);
  });

  it.each([
    [{}, []],
    [{ autoPromotionEnabled: false }, [{ kind: 'pause' }]],
    [{ autoPromotionSeconds: 9 }, [{ kind: 'pause', durationMs: 9000 }]],
  ])('turns blue-green with %j into steps', (fields, pauses) => {
    expect(specOf(blueGreen({ previewReplicaCount: 1, ...fields })).steps).toEqual([
      { kind: 'setCanaryScale', scale: { replicas: 1 } },
      ...pauses,
    ]);
  });

  it('gives one router for each object that is named', () => {
    const { wiring } = specOf(
      routed(
        {},
        {
          alb: { ingresses: ['a', 'b'], servicePort: 80 },
          nginx: { stableIngress: 'c', additionalIngressAnnotations: { 'canary-by-header': 'X' } },
          istio: { virtualService: { name: 'd.shop' } },
          ...gateway({ httpRoutes: [{ name: 'e' }] }),
        },
      ),
    );
    expect(wiring).toMatchObject({
      routers: [
        { kind: 'alb', ingress: 'a', action: 'stable' },
        { kind: 'alb', ingress: 'b' },
        { kind: 'nginx', annotations: { 'nginx.ingress.kubernetes.io/canary-by-header': 'X' } },
        { kind: 'istio', virtualService: 'd' },
        { kind: 'gateway', httpRoute: 'e', useHeaderRoutes: false },
      ],
    });
  });

  it('is the same after kubectl get, with its status and hollow template', () => {
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const hollow = { metadata: { creationTimestamp: null }, spec: { containers: null } };
    const live = {
      ...rollout({ workloadRef, template: hollow }, { uid: 'u', generation: 4, managedFields: [] }),
      status: { phase: 'Healthy' },
    };
    expect(readRollout(live).rollout?.spec).toEqual(specOf({ workloadRef, template: undefined }));
  });

  it.each([
    ['90', 90_000],
    ['1h30m', 5_400_000],
    ['1.5m', 90_000],
    ['0', 0],
    ['1d', undefined],
    ['-5s', undefined],
    ['5 s', undefined],
    ['', undefined],
  ])('reads the duration %j as %s ms', (text, ms) => {
    expect(parseDuration(text)).toBe(ms);
  });
});

describe('what is not built', () => {
  it.each([
    ['step plugins', canary({ steps: [{ plugin: { name: 'p' } }] })],
    ['the SMI router', routed({}, { smi: {} })],
    ['the App Mesh router', routed({}, { appMesh: {} })],
    [
      'a Route in another',
      routed({}, { plugins: { 'argoproj-labs/openshift': { routes: ['edge/web'] } } }),
    ],
    ['router plugins', routed({}, { plugins: { 'argoproj-labs/contour': {} } })],
  ])('refuses %s by name, and says nothing else', (feature, spec) => {
    expect(said(spec)).toEqual([expect.stringContaining(`Sluice does not implement ${feature}`)]);
    expect(readRollout(rollout(spec)).rollout).toBeUndefined();
  });
});

describe('errors', () => {
  it.each([
    ['replica: unknown field: did you mean replicas?', { replica: 2 }],
    ['steps: unknown field: it belongs under spec.strategy.canary', { steps: [] }],
    ['image: unknown field: it belongs under spec.template.spec.containers[]', { image: 'a' }],
    [
      'canary.replicas: unknown field: it belongs under spec',
      { strategy: { canary: { replicas: 2 } } },
    ],
    ['replicas: must be a whole number', { replicas: -1 }],
    ['strategy: needs canary or blueGreen', { strategy: {} }],
    ['template: is required', { template: undefined }],
    ['template: the template must be empty', { workloadRef: { kind: 'Deployment', name: 'web' } }],
    [
      'template: the template must be empty',
      {
        workloadRef: { kind: 'Deployment', name: 'web' },
        template: { metadata: { labels: { a: 'b' } } },
      },
    ],
    ['matchLabels.app: does not match', { selector: { matchLabels: { app: 'other' } } }],
    ['selector: must select on at least one label', { selector: {} }],
    ['must be greater than minReadySeconds', { minReadySeconds: 600 }],
    ['restartAt: must be a time', { restartAt: 'tomorrow' }],
    ['value: must be a string, but YAML reads it as', pod({ env: [{ name: 'A', value: 1 }] })],
    ['has no volume "data"', pod({ volumeMounts: [{ name: 'data', mountPath: '/d' }] })],
    ['must not hold a NUL', pod({ args: ['a\0'] })],
    ['steps[0].setWeight: must be from 0 to 100', canary({ steps: [{ setWeight: 101 }] })],
    ['steps[0]: needs setWeight', canary({ steps: [{ pause: null }] })],
    ['has both setWeight and pause', canary({ steps: [{ setWeight: 1, pause: {} }] })],
    ['no unit for days', canary({ steps: [{ pause: { duration: '1d' } }] })],
    ['maxSurge: cannot be 0', canary({ maxSurge: 0, maxUnavailable: '0%' })],
    ['dynamicStableScale: needs trafficRouting', canary({ dynamicStableScale: true })],
    ['out of spec.selector', canary({ canaryMetadata: { labels: { app: 'canary' } } })],
    ['canaryService: is required', routed({ canaryService: '' })],
    ['canaryService: "stable" is used twice', routed({ canaryService: 'stable' })],
    ['rootService: is required', routed({ pingPong: { pingService: 'a', pongService: 'b' } })],
    ['maxTrafficWeight: needs an nginx', routed({}, { alb, maxTrafficWeight: 500 })],
    [
      'must be at most 100 with an ALB',
      routed({}, { alb, nginx: { stableIngress: 'n' }, maxTrafficWeight: 800 }),
    ],
    [
      'keeps clients with a cookie on the stable pods',
      routed(
        { dynamicStableScale: true },
        {
          nginx: {
            stableIngress: 'n',
            additionalIngressAnnotations: { 'affinity-canary-behavior': 'legacy' },
          },
        },
      ),
    ],
    ['is not in trafficRouting.managedRoutes', routed(header({ exact: 'a' }))],
    [
      'setMirrorRoute: needs an istio router',
      mirror({ path: { exact: '/' } }, gateway({ grpcRoute: 'web' })),
    ],
    ['match[0]: needs a method, a path or headers', mirror({ headers: {} })],
    ['method: must be exact with Gateway API', mirror({ method: { regex: 'P.*' } })],
    ['path: must start with "/"', mirror({ path: { prefix: 'cart' } })],
    ['needs httpRoute, httpRoutes or', routed({}, gateway({ namespace: 'edge' }))],
    ['must be exact with an alb', routed(header({ prefix: 'a' }), { alb, managedRoutes })],
    [
      'setHeaderRoute: needs an alb, istio',
      routed(header({ exact: 'a' }), { nginx: { stableIngress: 'web' }, managedRoutes }),
    ],
  ])('%s', (message, spec) => {
    expect(said(spec)).toEqual([expect.stringMatching(/^error: spec/)]);
    expect(said(spec)[0]).toContain(message);
  });

  it('refuses a misspelt setting', () => {
    expect(said({}, { annotations: { 'sluice/setle': '5s' } })).toEqual([
      expect.stringContaining('error: metadata.annotations["sluice/setle"]: unknown annotation'),
    ]);
  });

  it('reports them all at once', () => {
    const spec = { replicas: 'two', minReadySeconds: 900, ...canary({ steps: [{}], smi: 1 }) };
    expect(said(spec)).toHaveLength(4);
  });

  it('gives a spec or an error, and never throws, whatever a field holds', () => {
    const sound = rollout(
      routed(header({ exact: 'a' }), {
        alb,
        managedRoutes,
        nginx: { stableIngresses: ['web'] },
        istio: { virtualServices: [{ name: 'web', tlsRoutes: [{ port: 443 }] }] },
        ...gateway({
          httpRoutes: [{ name: 'web' }],
          tcpRouteSelector: { matchLabels: { a: 'b' } },
        }),
      }),
    );
    const pathsIn = (value: unknown): string[][] =>
      Object.entries(typeof value === 'object' ? value! : {}).flatMap(([key, child]) => [
        [key],
        ...pathsIn(child).map((rest) => [key, ...rest]),
      ]);
    const anywhere = fc.constantFrom(...pathsIn(sound));
    const total = fc.property(anywhere, fc.jsonValue({ maxDepth: 2 }), (path, value) => {
      const broken = structuredClone(sound);
      const parent = path.slice(0, -1).reduce<object>((at, key) => Reflect.get(at, key), broken);
      Reflect.set(parent, path.at(-1)!, value);
      const reading = readRollout(broken);
      expect(reading.rollout === undefined).toBe(hasErrors(reading.findings));
    });
    fc.assert(total, { seed: 1, numRuns: 500 });
  });
});

describe('warnings', () => {
  const sleeps = { lifecycle: { preStop: { exec: { command: ['sh', '-c', 'sleep 45'] } } } };

  it.each([
    ['maxSurge: has no effect with trafficRouting', routed({ maxSurge: 1, maxUnavailable: 0 })],
    ['is too short for a preStop of 45 s', pod(sleeps)],
    ['is too short for a preStop of 5 s', pod({}, { terminationGracePeriodSeconds: 5 })],
    ['has no effect without trafficRouting', canary({ minPodsPerReplicaSet: 2 })],
  ])('%s', (message, spec) => {
    expect(said(spec)).toEqual([expect.stringMatching(`^warning: .*${message}`)]);
    expect(readRollout(rollout(spec)).rollout).toBeDefined();
  });
});

describe('sluice/pod-defaults', () => {
  const set = (value: string) => ({ annotations: { 'sluice/pod-defaults': value } });
  const bare = pod({ lifecycle: undefined, readinessProbe: undefined });

  it('is in the settings only when it is off', () => {
    expect(specOf(bare).settings).not.toHaveProperty('podDefaults');
    expect(specOf(bare, set('true'))).toStrictEqual(specOf(bare));
    expect(specOf({}, set('false')).settings.podDefaults).toBe(false);
    expect(said({}, set('no'))).toEqual([expect.stringContaining('must be "true" or "false"')]);
  });

  it('when off, makes a missing hook or probe worth a warning', () => {
    expect(said(bare, set('false'))).toEqual([
      expect.stringMatching('^warning: .*there is no preStop hook'),
      expect.stringMatching('^warning: .*there is no readinessProbe'),
    ]);
  });
});

it.each([
  [
    'alb.canaryTargetGroup.fullName',
    { alb: { ingress: 'a', resource: 'canaryTargetGroup', field: 'fullName' } },
  ],
  ['albs[1].loadBalancer.arn', { alb: { ingress: 'b', resource: 'loadBalancer', field: 'arn' } }],
  ['albs[1].ingress', { value: 'b' }],
  ['albs[2].ingress', undefined],
  ['alb.loadBalancer', undefined],
  ['alb.loadBalancer.name.first', undefined],
])('reads the argument status.%s as %j', (path, source) => {
  const args = [{ name: 'x', valueFrom: { fieldRef: { fieldPath: `status.${path}` } } }];
  const analysis = { templates: [{ templateName: 'soak' }], args };
  const spec = routed({ analysis }, { alb: { ingresses: ['a', 'b'], servicePort: 80 } });
  const read = readRollout(rollout(spec)).rollout?.spec.analyses?.background?.args;
  expect(read).toEqual(source && [{ name: 'x', ...source }]);
});

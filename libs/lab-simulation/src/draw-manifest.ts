import { type JsonObject, SETUPS, supports } from '@sluice/lab-world';
import type { RandomSource } from './random-source';
import { TEMPLATES } from './metrics';
import { hasRoles, role } from './site-objects';
import { HEADER_ROUTE, MIRROR_ROUTE } from './site-rollout';
import type { Site } from './trial';

const ROUTERS: readonly (readonly [number, readonly string[]])[] = [
  ...Array.from(SETUPS, ([name, { odds }]) => [odds, [name]] as const),
  [1, ['alb', 'istio']],
  [1, ['alb', 'nginx']],
  [1, ['alb', 'istio-subsets']],
  [1, ['nginx', 'istio', 'gateway']],
  [1, ['traefik', 'openshift', 'apisix', 'ambassador']],
];

export function drawSite(random: RandomSource): Site {
  const strategy = random.weighted<Site['strategy']>([
    [7, 'routed'],
    [1, 'basic'],
    [2, 'blueGreen'],
  ]);
  const ingress = (): 'alb' | 'nginx' => random.pick(['alb', 'alb', 'nginx']);
  const common = {
    strategy,
    ...random.sometimes(strategy === 'blueGreen' ? 1 : 0.25, { stableIngress: ingress() }),
    ...random.sometimes(0.35, { canaryIngress: ingress() }),
    ...random.sometimes(0.08, { instanceTargets: true }),
    ...random.sometimes(0.08, {
      workloadRef: random.pick(['never', 'onsuccess', 'progressively']),
    }),
    ...random.sometimes(0.1, { disruptionBudget: true }),
    ...random.sometimes(0.5, { hook: random.pick(['none', 'no-sleep']) }),
    ...random.sometimes(0.3, { noProbe: true }),
    ...random.sometimes(0.15, { roleSelectors: true }),
    ...random.sometimes(0.2, {
      unnamed: {
        ...random.sometimes(0.5, { selects: 'stable' } as const),
        ...random.sometimes(0.4, { ingress: 'nginx' } as const),
      },
    }),
  } as const;
  if (strategy !== 'routed') return common;
  const routers = random.weighted(ROUTERS);
  const mayPingPong = routers.every(supports('pingPong'));
  // Beside stable and canary Services, only an ALB uses ping and pong.
  const hasBoth = common.stableIngress && common.canaryIngress;
  return {
    ...common,
    routers,
    ...random.sometimes(mayPingPong && (!hasBoth || routers.join() === 'alb') ? 0.5 : 0, {
      pingPong: true,
    }),
    ...random.sometimes(0.12, { secondIngress: true }),
    ...random.sometimes(0.15, { stickySeconds: random.magnitude(1, 120) }),
  };
}

/** The fields that a site's Rollout may have, as a merge patch on it. */
export function drawRollout(random: RandomSource, site: Site): JsonObject {
  const policy = { 'sluice/on-new-revision': random.pick(['queue', 'queue', 'reject']) };
  return {
    ...random.sometimes(0.2, { metadata: { annotations: policy } }),
    spec: {
      replicas: random.pick([1, 2, 3, 4, 4, 5, 7]),
      ...random.sometimes(0.15, { minReadySeconds: random.between(1, 10) }),
      ...random.sometimes(0.15, { progressDeadlineSeconds: random.between(20, 120) }),
      ...random.sometimes(0.15, { progressDeadlineAbort: true }),
      ...random.sometimes(0.2, { revisionHistoryLimit: random.between(1, 2) }),
      ...random.sometimes(0.15, { rollbackWindow: { revisions: random.between(1, 3) } }),
      strategy: drawStrategy(random, site),
    },
  };
}

export function drawStrategy(random: RandomSource, site: Site): JsonObject {
  // Roles that a selector goes by are the site's, and no edit takes them away.
  const roles = hasRoles(site) ? 0 : 0.15;
  const antiAffinity = { preferredDuringSchedulingIgnoredDuringExecution: { weight: 1 } };
  const delays = {
    ...random.sometimes(0.6, { abortScaleDownDelaySeconds: random.pick([0, 1, 5, 60]) }),
    ...random.sometimes(0.1, { scaleDownDelayRevisionLimit: random.between(0, 1) }),
    ...random.sometimes(0.05, { antiAffinity }),
  };
  const scaleDownDelay = random.sometimes(0.7, {
    scaleDownDelaySeconds: random.pick([0, 1, 5, 60]),
  });
  if (site.strategy === 'blueGreen') {
    const blueGreen = {
      ...delays,
      ...scaleDownDelay,
      ...random.sometimes(0.3, { previewReplicaCount: random.between(1, 2) }),
      ...random.sometimes(0.4, { autoPromotionEnabled: false }),
      ...random.sometimes(0.3, { autoPromotionSeconds: random.between(1, 30) }),
      ...random.sometimes(0.2, { prePromotionAnalysis: drawAnalysis(random) }),
      ...random.sometimes(0.2, { postPromotionAnalysis: drawAnalysis(random) }),
      ...random.sometimes(roles, {
        activeMetadata: role('active'),
        previewMetadata: role('preview'),
      }),
    };
    return { blueGreen };
  }
  const threshold = random.pick([
    { type: 'Percent', value: 50 },
    { type: 'Pods', value: 1 },
  ]);
  const canary = {
    steps: drawSteps(random, site),
    ...random.sometimes(0.12, {
      analysis: { ...drawAnalysis(random, true), startingStep: random.between(0, 2) },
    }),
    ...random.sometimes(roles, { stableMetadata: role('stable'), canaryMetadata: role('canary') }),
    ...random.sometimes(0.1, { replicaProgressThreshold: threshold }),
    ...random.sometimes(0.4, random.pick(BUDGETS)),
  };
  if (site.strategy === 'basic') return { canary };
  const finerWeights = site.routers?.every(supports('maxTrafficWeight'));
  const routed = {
    ...delays,
    ...(random.chance(0.35) ? { dynamicStableScale: true } : scaleDownDelay),
    ...random.sometimes(0.15, { minPodsPerReplicaSet: 2 }),
    ...random.sometimes(finerWeights ? 0.2 : 0, { trafficRouting: { maxTrafficWeight: 1000 } }),
  };
  return { canary: { ...canary, ...routed } };
}

const BUDGETS: readonly [object, ...object[]] = [
  { maxSurge: 1, maxUnavailable: 0 },
  { maxSurge: 0, maxUnavailable: 1 },
  { maxSurge: '100%', maxUnavailable: '50%' },
  { maxSurge: 0, maxUnavailable: '100%' },
];

const match = [{ headerName: 'x-canary', headerValue: { exact: 'yes' } }];
export const HEADER_STEP = { setHeaderRoute: { name: HEADER_ROUTE, match } };

export function drawMirror(random: RandomSource): object {
  const one = random.pick<object>([
    { path: { prefix: '/' } },
    { path: { prefix: '/cart' }, method: { exact: 'GET' } },
    { headers: { 'x-shadow': { exact: 'yes' } } },
  ]);
  return {
    setMirrorRoute: {
      name: MIRROR_ROUTE,
      match: [one],
      ...random.sometimes(0.5, { percentage: 35 }),
    },
  };
}

export function drawSteps(random: RandomSource, site: Site): object[] {
  const { strategy, routers = [] } = site;
  const isRouted = Number(strategy === 'routed');
  const hasHeaders = Number(routers.some(supports('headerRoutes')));
  const hasMirrors = Number(routers.some(supports('mirrorRoutes')));
  const step = (): object =>
    random.weighted<object>([
      [8, { setWeight: random.pick([0, 1, 10, 25, 33, 50, 75, 90, 100]) }],
      [3, { pause: {} }],
      [1.5, { analysis: drawAnalysis(random) }],
      [3, { pause: { duration: random.between(1, 30) } }],
      [isRouted, { setCanaryScale: random.pick(CANARY_SCALES) }],
      [hasHeaders, random.chance(0.8) ? HEADER_STEP : { setHeaderRoute: { name: HEADER_ROUTE } }],
      [
        3 * hasMirrors,
        random.chance(0.8) ? drawMirror(random) : { setMirrorRoute: { name: MIRROR_ROUTE } },
      ],
    ]);
  const steps = Array.from({ length: random.between(0, 5) }, step);
  for (
    let count = random.weighted([
      [16, 0],
      [3, 1],
      [1, 2],
    ]);
    count > 0;
    count--
  ) {
    const at = random.between(0, steps.length);
    steps.splice(at, 0, drawExperiment(random, site, steps.slice(0, at)));
  }
  return steps;
}

/** Its weights come out of what the steps before it have left to the stable revision. */
export function drawExperiment(
  random: RandomSource,
  { routers }: Site,
  before: readonly { setWeight?: number }[],
  oddsOfWeights = 0.85,
): object {
  const room = 100 - (before.findLast((step) => 'setWeight' in step)?.setWeight ?? 0);
  const isWeighted =
    !!routers?.every(supports('experimentWeights')) && random.chance(oddsOfWeights);
  const specRefs = random.pick([['canary'], ['stable', 'canary'], ['stable', 'canary']]);
  const weight = Math.min(random.pick([1, 5, 20, 50]), Math.floor(room / specRefs.length));
  const templates = specRefs.map((specRef) => ({
    name: specRef,
    specRef,
    ...(isWeighted && { weight }),
    ...random.sometimes(0.2, { replicas: 2 }),
    ...random.sometimes(0.3, { service: { name: `trial-${specRef}` } }),
    ...random.sometimes(0.1, { metadata: { labels: { group: specRef } } }),
  }));
  const requiredForCompletion = random.chance(0.5);
  const {
    templates: [template],
    args,
  } = drawAnalysis(random, !requiredForCompletion);
  const experiment = {
    templates,
    duration: random.pick([1, 30, 600]),
    ...random.sometimes(0.4, {
      analyses: [{ name: 'compare', ...template, args, requiredForCompletion }],
    }),
    ...random.sometimes(0.5, { scaleDownDelaySeconds: random.pick([0, 5]) }),
  };
  return { experiment };
}

function drawAnalysis(
  random: RandomSource,
  mayBeEndless = false,
): { templates: object[]; args: object[] } {
  const templateName = random.weighted(
    TEMPLATES.map((name) => [name !== 'endless' ? 1 : mayBeEndless ? 4 : 0, name]),
  );
  const args = [{ name: 'hash', valueFrom: { podTemplateHashValue: 'Latest' } }];
  return { templates: [{ templateName }], args };
}

const CANARY_SCALES: readonly [object, ...object[]] = [
  { replicas: 0 },
  { replicas: 1 },
  { weight: 50 },
  { weight: 100 },
  { matchTrafficWeight: true },
];

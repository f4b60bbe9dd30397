import type { JsonObject } from '@sluice/lab-world';
import type { Dice } from './dice';
import { TEMPLATES } from './metrics';
import { hasRoles, role } from './site-objects';
import { HEADER_ROUTE } from './site-rollout';
import type { RouterKind, Site } from './trial';

const ROUTERS: readonly (readonly [number, readonly RouterKind[]])[] = [
  [12, ['alb']],
  [3, ['nginx']],
  [2, ['istio']],
  [2, ['istio-subsets']],
  [2, ['gateway']],
  [2, ['gateway-alb']],
  [1, ['alb', 'istio']],
  [1, ['alb', 'nginx']],
  [1, ['alb', 'istio-subsets']],
  [1, ['nginx', 'istio', 'gateway']],
];

export function drawSite(dice: Dice): Site {
  const strategy = dice.weighted<Site['strategy']>([
    [7, 'routed'],
    [1, 'basic'],
    [2, 'blueGreen'],
  ]);
  const ingress = (): 'alb' | 'nginx' => dice.pick(['alb', 'alb', 'nginx']);
  const common = {
    strategy,
    ...dice.sometimes(strategy === 'blueGreen' ? 1 : 0.25, { stableIngress: ingress() }),
    ...dice.sometimes(0.35, { canaryIngress: ingress() }),
    ...dice.sometimes(0.08, { instanceTargets: true }),
    ...dice.sometimes(0.08, { workloadRef: dice.pick(['never', 'onsuccess', 'progressively']) }),
    ...dice.sometimes(0.1, { disruptionBudget: true }),
    ...dice.sometimes(0.5, { hook: dice.pick(['none', 'no-sleep']) }),
    ...dice.sometimes(0.3, { noProbe: true }),
    ...dice.sometimes(0.15, { roleSelectors: true }),
    ...dice.sometimes(0.2, {
      unnamed: {
        ...dice.sometimes(0.5, { selects: 'stable' } as const),
        ...dice.sometimes(0.4, { ingress: 'nginx' } as const),
      },
    }),
  } as const;
  if (strategy !== 'routed') return common;
  const routers = dice.weighted(ROUTERS);
  const mayPingPong = !routers.includes('nginx') && !routers.includes('istio-subsets');
  // Beside stable and canary Services, only an ALB uses ping and pong.
  const hasBoth = common.stableIngress && common.canaryIngress;
  return {
    ...common,
    routers,
    ...dice.sometimes(mayPingPong && (!hasBoth || routers.join() === 'alb') ? 0.5 : 0, {
      pingPong: true,
    }),
    ...dice.sometimes(0.12, { secondIngress: true }),
    ...dice.sometimes(0.15, { stickySeconds: dice.magnitude(1, 120) }),
  };
}

/** The fields that a site's Rollout may have, as a merge patch on it. */
export function drawRollout(dice: Dice, site: Site): JsonObject {
  const policy = { 'sluice/on-new-revision': dice.pick(['queue', 'queue', 'reject']) };
  return {
    ...dice.sometimes(0.2, { metadata: { annotations: policy } }),
    spec: {
      replicas: dice.pick([1, 2, 3, 4, 4, 5, 7]),
      ...dice.sometimes(0.15, { minReadySeconds: dice.between(1, 10) }),
      ...dice.sometimes(0.15, { progressDeadlineSeconds: dice.between(20, 120) }),
      ...dice.sometimes(0.15, { progressDeadlineAbort: true }),
      ...dice.sometimes(0.2, { revisionHistoryLimit: dice.between(1, 2) }),
      ...dice.sometimes(0.15, { rollbackWindow: { revisions: dice.between(1, 3) } }),
      strategy: drawStrategy(dice, site),
    },
  };
}

export function drawStrategy(dice: Dice, site: Site): JsonObject {
  // Roles that a selector goes by are the site's, and no edit takes them away.
  const roles = hasRoles(site) ? 0 : 0.15;
  const antiAffinity = { preferredDuringSchedulingIgnoredDuringExecution: { weight: 1 } };
  const delays = {
    ...dice.sometimes(0.6, { abortScaleDownDelaySeconds: dice.pick([0, 1, 5, 60]) }),
    ...dice.sometimes(0.1, { scaleDownDelayRevisionLimit: dice.between(0, 1) }),
    ...dice.sometimes(0.05, { antiAffinity }),
  };
  const scaleDownDelay = dice.sometimes(0.7, { scaleDownDelaySeconds: dice.pick([0, 1, 5, 60]) });
  if (site.strategy === 'blueGreen') {
    const blueGreen = {
      ...delays,
      ...scaleDownDelay,
      ...dice.sometimes(0.3, { previewReplicaCount: dice.between(1, 2) }),
      ...dice.sometimes(0.4, { autoPromotionEnabled: false }),
      ...dice.sometimes(0.3, { autoPromotionSeconds: dice.between(1, 30) }),
      ...dice.sometimes(0.2, { prePromotionAnalysis: drawAnalysis(dice) }),
      ...dice.sometimes(0.2, { postPromotionAnalysis: drawAnalysis(dice) }),
      ...dice.sometimes(roles, {
        activeMetadata: role('active'),
        previewMetadata: role('preview'),
      }),
    };
    return { blueGreen };
  }
  const threshold = dice.pick([
    { type: 'Percent', value: 50 },
    { type: 'Pods', value: 1 },
  ]);
  const canary = {
    steps: drawSteps(dice, site),
    ...dice.sometimes(0.12, {
      analysis: { ...drawAnalysis(dice, true), startingStep: dice.between(0, 2) },
    }),
    ...dice.sometimes(roles, { stableMetadata: role('stable'), canaryMetadata: role('canary') }),
    ...dice.sometimes(0.1, { replicaProgressThreshold: threshold }),
    ...dice.sometimes(0.4, dice.pick(BUDGETS)),
  };
  if (site.strategy === 'basic') return { canary };
  const finerWeights = site.routers?.every((router) => ['nginx', 'gateway'].includes(router));
  const routed = {
    ...delays,
    ...(dice.chance(0.35) ? { dynamicStableScale: true } : scaleDownDelay),
    ...dice.sometimes(0.15, { minPodsPerReplicaSet: 2 }),
    ...dice.sometimes(finerWeights ? 0.2 : 0, { trafficRouting: { maxTrafficWeight: 1000 } }),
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

export function drawSteps(dice: Dice, { strategy, routers = [] }: Site): object[] {
  const isRouted = Number(strategy === 'routed');
  const hasHeaders = Number(routers.some((router) => router !== 'nginx'));
  const step = (): object =>
    dice.weighted<object>([
      [8, { setWeight: dice.pick([0, 1, 10, 25, 33, 50, 75, 90, 100]) }],
      [3, { pause: {} }],
      [1.5, { analysis: drawAnalysis(dice) }],
      [3, { pause: { duration: dice.between(1, 30) } }],
      [isRouted, { setCanaryScale: dice.pick(CANARY_SCALES) }],
      [hasHeaders, dice.chance(0.8) ? HEADER_STEP : { setHeaderRoute: { name: HEADER_ROUTE } }],
    ]);
  return Array.from({ length: dice.between(0, 5) }, step);
}

function drawAnalysis(dice: Dice, mayBeEndless = false): object {
  const templateName = dice.weighted(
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

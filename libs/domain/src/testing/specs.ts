import type { RoutedWiring, Settings } from '../events/config';
import type { Command } from '../rollout/commands';
import type { RolloutSpec } from '../spec/spec';
import { PlannerHarness } from './planner-harness';

const ROUTED = {
  kind: 'routed',
  routers: [
    {
      kind: 'alb',
      ingress: 'shop',
      action: 'root',
      servicePort: 80,
      annotationPrefix: 'alb',
      stickinessSeconds: 0,
    },
  ],
  maxWeight: 100,
  managedRoutes: [],
} as const;

export const PING_PONG: RoutedWiring = {
  ...ROUTED,
  pingPong: { pingService: 'ping', pongService: 'pong' },
};
export const STABLE_CANARY: RoutedWiring = {
  ...ROUTED,
  stableService: 'stable',
  canaryService: 'canary',
};

const SETTINGS: Settings = {
  settleMs: 10_000,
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
};

export type Overrides = Partial<Omit<RolloutSpec, 'settings'>> & {
  readonly settings?: Partial<Settings>;
};

export function specOf({ settings, ...overrides }: Overrides = {}): RolloutSpec {
  const labels = { app: 'shop' };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'shop', image: 'shop:v1' }] },
  };
  return {
    replicas: 4,
    workload: { kind: 'inline', selector: { matchLabels: labels }, template },
    wiring: PING_PONG,
    steps: [{ kind: 'setWeight', weight: 25 }, { kind: 'pause' }],
    settings: { ...SETTINGS, ...settings },
    ...overrides,
  };
}

export function deploy(tag: string): Command {
  return { type: 'setImage', container: 'shop', image: `shop:${tag}` };
}

/** v1 serves, and the rollout is at rest. The clock reads 100 s. */
export function serving(overrides?: Overrides): PlannerHarness {
  const harness = new PlannerHarness();
  harness.command({ type: 'apply', spec: specOf(overrides) });
  harness.run(100).transcript = [];
  return harness;
}

/** v2 is paused at the end of its steps. The clock reads 200 s. */
export function midCanary(overrides?: Overrides): PlannerHarness {
  const harness = serving(overrides);
  harness.command(deploy('v2'));
  harness.run(100).transcript = [];
  return harness;
}

import {
  type JsonObject,
  mergePatch,
  RULE_CALLS,
  supports,
  type WorldSettings,
} from '@sluice/lab-world';
import { RandomSource } from './random-source';
import {
  drawExperiment,
  drawMirror,
  drawRollout,
  drawSite,
  drawSteps,
  drawStrategy,
  HEADER_STEP,
} from './draw-manifest';
import { SICK_IMAGE } from './metrics';
import { MANAGED_ROUTES, rolloutOf, strategyOf } from './site-rollout';
import { BAD_IMAGE, FAULTS, type Action, type Move, type Site, type Trial } from './trial';

const LONGEST_RULE_LAG_MS = 20 * 60_000;

export function drawTrial(seed: number): Trial {
  // Without being spread out, up to a quarter of the seeds in a long run would repeat a trial.
  const random = new RandomSource(Math.imul(seed, 0x9e3779b1));
  const site = drawSite(random);
  // Each trial has a few kinds of fault at a high rate, since all at once would hide one another.
  const faults = FAULTS.filter(() => random.chance(0.25)).map(
    (fault) => [fault, random.pick([0.03, 0.1, 0.3])] as const,
  );
  const isMidCanary = site.strategy === 'routed' && random.chance(0.25);
  const rollout = drawRollout(random, site);
  const trial = {
    seed,
    site,
    rollout: isMidCanary ? mergePatch(rollout, withLongPause(random, site)) : rollout,
    world: drawWorld(random),
    workers: random.between(1, 3),
    faults: Object.fromEntries(faults),
    script: [],
    lastImage: random.chance(0.3),
  };
  const script = isMidCanary ? drawMidCanary(random, trial) : drawScript(random, trial);
  const viaObject = random.chance(0.15);
  const losesObject = viaObject && random.chance(0.5);
  const moves = losesObject ? withLossOfObject(random, trial, script) : script;
  return {
    ...trial,
    script: random.chance(0.3) ? withLossOfDatabase(random, trial, moves) : moves,
    viaObject,
  };
}

/** An outage with commands in it, a restore, a wipe or a second installation, or two of those. */
function withLossOfDatabase(random: RandomSource, trial: Trial, script: readonly Move[]): Move[] {
  const after = (): number => random.magnitude(100, 2 * paceOf(trial));
  let moves = [...script];
  const insert = (from: number, ...actions: Action[]): number => {
    const index = random.between(from, moves.length);
    moves = moves.toSpliced(index, 0, ...actions.map((action) => ({ after: after(), ...action })));
    return index + actions.length;
  };
  const command = (): Action =>
    random.pick<Action>([
      { do: 'abort' },
      { do: 'scale', replicas: random.between(3, 10) },
      { do: 'crash' },
    ]);
  for (let count = random.between(1, 2); count > 0; count--) {
    const loss = random.pick([
      'outage',
      'outage',
      'restore',
      'wipe',
      'secondInstallation',
    ] as const);
    if (loss === 'restore') insert(insert(0, { do: 'backup' }), { do: loss });
    else if (loss !== 'outage') insert(0, { do: loss });
    else
      insert(insert(1, { do: 'database', up: false }, command(), command()), {
        do: 'database',
        up: true,
      });
  }
  return moves;
}

function drawWorld(random: RandomSource): Partial<WorldSettings> {
  return {
    ruleLag: drawRuleLag(random),
    ...random.sometimes(0.5, { podStart: random.magnitude(100, 90_000) }),
    ...random.sometimes(0.5, { listenerSkew: random.magnitude(10, 60_000) }),
    ...random.sometimes(0.5, { targetLag: random.magnitude(10, 20_000) }),
    ...random.sometimes(0.5, { healthCheck: random.magnitude(100, 30_000) }),
    ...random.sometimes(0.5, { weightPropagation: random.magnitude(10, 15_000) }),
    ...random.sometimes(0.5, { targetPropagation: random.magnitude(10, 15_000) }),
    ...random.sometimes(0.3, { requestTime: random.magnitude(10, 10_000) }),
    ...random.sometimes(0.3, { readinessGates: true }),
    ...random.sometimes(0.3, { awsCall: random.magnitude(10, 5000) }),
    ...random.sometimes(0.3, { admissionWebhook: false }),
  };
}

function drawRuleLag(random: RandomSource): number {
  return random.weighted([
    [1, 0],
    [18, random.magnitude(100, 70_000)],
    [1, random.magnitude(70_000, LONGEST_RULE_LAG_MS)],
  ]);
}

export function paceOf({ world: { ruleLag = 0, podStart = 1000 } }: Trial): number {
  return 20_000 + 3 * (ruleLag + podStart);
}

/** A disowned object may be deleted later, which must not take the API's ReplicaSets with it. */
function withLossOfObject(random: RandomSource, trial: Trial, script: readonly Move[]): Move[] {
  const after = (): number => random.magnitude(100, 3 * paceOf(trial));
  const loss = random.pick(['disown', 'deleteObject', 'orphan'] as const);
  const via = random.pick(['api', 'object'] as const);
  const moves: Move[] = [
    { after: after(), do: loss },
    { after: after(), do: 'takeBack', via },
  ];
  if (loss === 'disown' && via === 'api') moves.push({ after: after(), do: 'deleteObject' });
  return script.toSpliced(random.between(0, script.length), 0, ...moves);
}

function drawScript(random: RandomSource, trial: Trial): Move[] {
  const pace = paceOf(trial);
  const script: Move[] = [{ after: 0, do: 'deploy', version: 'v2' }];
  const pouncing = trial.faults.stall || trial.faults.lateWrite ? 0.5 : 0;
  const actions = actionsFor(random, trial);
  for (let count = random.between(1, 9); count > 0; count--) {
    const after = random.chance(0.3) ? random.magnitude(1, pace) : random.between(0, pace);
    const when = random.chance(pouncing) ? { after: 3 * pace, pounces: true } : { after };
    script.push({ ...when, ...random.weighted(actions)() });
  }
  return random.chance(0.15) ? [...drawRollback(random, pace), ...script.slice(1)] : script;
}

/** Few rollbacks at random times come after a promotion, which is where they differ from an abort. */
function drawRollback(random: RandomSource, pace: number): Move[] {
  const after = (): number => random.magnitude(pace / 2, 10 * pace);
  const promotion: Move[] = [
    { after: 0, do: 'deploy', version: 'v2' },
    { after: 5000, do: 'promoteFull' },
  ];
  if (random.chance(0.6)) return [...promotion, { after: after(), do: 'rollback' }];
  const past = { after: after(), do: 'rollback', toVersion: 'v1' } as const;
  return [...promotion, { after: after(), do: 'deploy', version: 'v2b' }, past];
}

/** Steps that stop with traffic on the canary. A header route may come before the pause, or after it. */
function withLongPause(random: RandomSource, site: Site): JsonObject {
  const first = { setWeight: random.pick([25, 50, 75, 100]) };
  const rest = drawSteps(random, site).filter((step) => !('experiment' in step));
  const before = random.chance(0.5) ? [first] : [];
  const steps: object[] = random.chance(0.3)
    ? [...before, drawExperiment(random, site, before), { pause: {} }, ...rest]
    : [first, { pause: {} }, ...rest];
  if (site.routers?.some(supports('headerRoutes')) && random.chance(0.5))
    steps.splice(random.between(1, 2), 0, HEADER_STEP);
  if (site.routers?.some(supports('mirrorRoutes')) && random.chance(0.5))
    steps.splice(random.between(0, 2), 0, drawMirror(random));
  return { spec: { strategy: { canary: { steps } } } };
}

/** Moves at random times seldom find a canary that has its traffic, and seldom leave it alone afterwards. */
function drawMidCanary(random: RandomSource, trial: Trial): Move[] {
  const pace = paceOf(trial);
  const actions = [
    ...actionsFor(random, trial),
    [40, (): Action => ({ do: 'promote' })] as const,
    [40, (): Action => ({ do: 'abort' })] as const,
  ];
  const moves = Array.from({ length: random.between(0, 3) }, (): Move => ({
    after: random.magnitude(1, pace),
    ...random.weighted(actions)(),
  }));
  const isCalm = moves.every((move) => move.do !== 'resync');
  const first: Action =
    isCalm && random.chance(0.25)
      ? { do: 'breakPods', version: 'v2' }
      : { do: random.pick(['promote', 'abort']) };
  const ruleQuota = random.pick([2, 3, 100, 100]);
  return [
    { after: 0, do: 'deploy', version: 'v2' },
    { after: random.between(0, 4 * pace), do: 'world', change: { ruleQuota } },
    { after: 4 * pace, ...first },
    ...moves,
  ];
}

function actionsFor(random: RandomSource, trial: Trial): (readonly [number, () => Action])[] {
  const { site } = trial;
  let newest = 2;
  const known = (): string => `v${random.between(Math.max(1, newest - 2), newest)}`;
  // With no webhook, a sync of the routes is survived only while the stable Service is able to take everything.
  const isDynamic = JSON.stringify(rolloutOf(trial)).includes('dynamicStableScale');
  const hasHeaderRoute = JSON.stringify(trial.rollout).includes('headerName');
  const isAnalysed = JSON.stringify(trial.rollout).includes('templateName');
  const mayResync =
    site.strategy === 'routed' &&
    (trial.world.admissionWebhook !== false || (!site.pingPong && !isDynamic));
  const [breaks, resyncs] = random.chance(0.5) ? [3, 0] : [0, mayResync ? 3 : 0];
  const steps = (): object => ({ canary: { steps: drawSteps(random, site) } });
  return [
    [12, () => ({ do: 'deploy', version: `v${++newest}` })],
    [3, () => ({ do: 'deploy', version: known() })],
    [2, () => ({ do: 'deploy', version: BAD_IMAGE })],
    [isAnalysed ? 6 : 0, () => ({ do: 'deploy', version: SICK_IMAGE })],
    [12, () => ({ do: 'promote' })],
    [6, () => ({ do: 'promoteFull' })],
    [8, () => ({ do: 'abort' })],
    [3, () => ({ do: 'retry' })],
    [3, () => ({ do: 'undo' })],
    [4, () => ({ do: 'rollback' })],
    [2, () => ({ do: 'rollback', toVersion: random.pick(['v1', known()]) })],
    [3, () => ({ do: 'pause' })],
    [2, () => ({ do: 'resume' })],
    [3, () => ({ do: 'restart' })],
    [6, () => ({ do: 'scale', replicas: random.between(1, 8) })],
    [
      site.strategy === 'blueGreen' ? 0 : 2,
      () => ({ do: 'edit', patch: { spec: { strategy: steps() } } }),
    ],
    [2, () => ({ do: 'edit', patch: { spec: { strategy: drawRewiring(random, site) } } })],
    [1, () => ({ do: 'edit', patch: { spec: { paused: random.chance(0.7) } } })],
    [3, () => ({ do: random.pick(['freeze', 'freeze', 'unfreeze', 'override']) })],
    [1, () => ({ do: 'remove' })],
    [1, () => ({ do: 'reapply' })],
    [2, () => ({ do: 'crash' })],
    [3, () => ({ do: 'evict', pod: random.between(0, 20) })],
    [3, () => ({ do: 'database', up: random.chance(0.5) })],
    [4, () => ({ do: 'world', change: { awsThrottled: random.chance(0.7) } })],
    [
      2,
      () => ({
        do: 'world',
        change: { throttledCalls: RULE_CALLS.filter(() => random.chance(0.4)) },
      }),
    ],
    [
      hasHeaderRoute ? 8 : 0,
      () => ({ do: 'world', change: { ruleQuota: random.pick([2, 3, 100]) } }),
    ],
    [2, () => ({ do: 'world', change: { ruleLag: drawRuleLag(random) } })],
    [breaks, () => ({ do: 'breakPods', version: known() })],
    [breaks && 2, () => ({ do: 'stopStarting', version: random.pick(['v1', 'v1', known()]) })],
    [
      site.routers?.some(supports('routeSelector')) ? 25 : 0,
      () => ({ do: 'relabel', matches: random.chance(0.35) }),
    ],
    [resyncs, () => ({ do: 'resync' })],
  ];
}

/** An edit of the routing that leaves every route of the site managed or harmless. */
function drawRewiring(random: RandomSource, site: Site): object {
  if (site.strategy === 'routed') {
    const stickinessConfig = {
      enabled: random.chance(0.5),
      durationSeconds: random.between(1, 30),
    };
    const managedRoutes = [...MANAGED_ROUTES, { name: `other-${random.between(1, 2)}` }];
    const trafficRouting = site.routers?.includes('alb')
      ? { alb: { stickinessConfig } }
      : { managedRoutes };
    return { canary: { trafficRouting } };
  }
  if (!site.stableIngress) return { canary: { stableService: random.pick(['shop-stable', null]) } };
  const other: Site = { ...site, strategy: random.pick(['basic', 'blueGreen']) };
  return {
    canary: null,
    blueGreen: null,
    ...mergePatch(strategyOf(other), drawStrategy(random, other)),
  };
}

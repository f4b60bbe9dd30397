import {
  buildModel,
  createObjects,
  interleave,
  ModelSluice,
  versionWith,
} from '@sluice/lab-rehearsal';
import {
  DEFAULT_SETTINGS,
  type Judge,
  mirroredToStable,
  mixedLane,
  sleep,
  type Violation,
} from '@sluice/lab-world';
import { messageOf } from '@sluice/util';
import { paceOf } from './draw';
import { awaitRest, checkEnd, type TrialContext, type Finding } from './ending';
import { FaultyNetwork } from './faulty-network';
import { analysisObjects, checkAnalyses, metricService, SICK_IMAGE } from './metrics';
import { Operator } from './operator';
import { Ownership } from './ownership';
import { objectsOf } from './site-objects';
import { deploymentOf, rolloutOf } from './site-rollout';
import { BAD_IMAGE, WORLD_FAULTS, type Trial } from './trial';
import { TrialJudge } from './trial-judge';

export interface Result {
  /** The first rule that was broken. */
  readonly violation: Violation | undefined;
  readonly simulatedMs: number;
  readonly faults: number;
  /** From the first move to the violation. */
  transcript(): Promise<string[]>;
}

const LONGEST_STALL_S = 660;
const SET_UP_WITHIN_MS = 3_600_000;
const QUICK = { podStart: 0, listenerSkew: 0, targetLag: 0, healthCheck: 0 };

/** The same trial always has the same result. */
export async function runTrial(trial: Trial): Promise<Result> {
  const { clock, world } = buildModel();
  const network = new FaultyNetwork(trial, clock, world);
  const sluice = new ModelSluice(world, clock, network, trial.workers);
  const judge = new TrialJudge(world);
  const objects = [
    ...objectsOf(trial.site),
    ...analysisObjects(),
    ...(trial.site.workloadRef ? [deploymentOf(trial)] : []),
  ];
  const operator = new Operator(
    world,
    sluice,
    judge,
    network,
    objects,
    rolloutOf(trial),
    new Ownership(world, trial.viaObject ?? false),
  );
  const context = { clock, world, sluice, network, operator };
  sluice.fleet.onError = (error) => judge.report('halted', messageOf(error));
  network.onRestless = (message) => judge.report('restless', message);
  sluice.fleet.metrics = metricService(sluice, clock, network);
  const epoch = clock.now();
  let start = epoch;

  async function story(): Promise<Finding | undefined> {
    const images = { [BAD_IMAGE]: { neverReady: true } };
    // Unless it takes over from a Deployment, the first release is not judged, and may be quick.
    world.configure({ ...trial.world, ...(!trial.site.workloadRef && QUICK), ruleLag: 0, images });
    await createObjects(world, objects);
    const failure = await setUp(context, judge);
    if (failure) return failure;
    start = clock.now();
    if (keepsLanesPure(trial)) {
      // A version comes to share a lane when one of its pods is born, or is selected.
      const look = (): void =>
        judge.reportIf(
          'mixed',
          mixedLane(world, judge.entrances) ?? mirroredToStable(world, judge.entrances),
        );
      world.mirror.on('Pod', (_now, before) => before ?? look());
      world.mirror.on('Service', look);
      world.mirror.on('DestinationRule', look);
    }
    await runWithFaults(context, trial);
    const finding = await recover(context, judge, trial);
    return finding ?? (judge.isOutage ? ['wrong end', 'it never serves again'] : undefined);
  }

  const broken = new Promise<undefined>(
    (resolve) => (judge.onViolation = () => resolve(undefined)),
  );
  const finding = await clock
    .run(Promise.race([story(), broken]))
    .catch((error: unknown): Finding => [
      'crashed',
      error instanceof Error ? `${error.stack}` : String(error),
    ]);
  if (finding) judge.report(...finding);
  world.stop();
  return {
    violation: judge.violations[0],
    simulatedMs: clock.now() - epoch,
    faults: network.injected + trial.script.filter((move) => WORLD_FAULTS.includes(move.do)).length,
    async transcript() {
      const shown = ({ at }: { at: number }): boolean => at >= start;
      return interleave(
        start,
        world.transcript.filter(shown),
        (await sluice.history()).filter(shown),
      );
    },
  };
}

/** A Deployment that serves before the Rollout comes is judged through the take-over. */
async function setUp(
  { clock, world, sluice, operator }: TrialContext,
  judge: Judge,
): Promise<Finding | undefined> {
  const deadline = clock.now() + SET_UP_WITHIN_MS;
  const serves = (): boolean => world.settled && !judge.whyNotServing();
  do await sleep(clock, 10_000);
  while (!world.settled);
  const servedBefore = serves() && world.mirror.all('Pod').length > 0;
  if (servedBefore) judge.begin();
  await operator.make({ do: 'reapply' });
  for (;;) {
    await sleep(clock, 10_000);
    const status = await sluice.status();
    if (status?.phase === 'Healthy' && !status.wait && serves()) break;
    if (clock.now() > deadline)
      return ['no first release', `the first release never ends: ${status?.message}`];
  }
  if (!servedBefore) judge.begin();
  if (operator.rollout.spec.workloadRef?.scaleDown === 'never') {
    // Left running, it would release each new image by itself.
    await world.kube.patch('Deployment', world.namespace, 'shop', { spec: { replicas: 0 } });
  }
  return undefined;
}

async function runWithFaults(context: TrialContext, trial: Trial): Promise<void> {
  const { clock, world, network, operator } = context;
  world.configure({ ...DEFAULT_SETTINGS, ...trial.world });
  network.active = true;
  operator.reviewDemand();
  for (const move of trial.script) {
    if (move.intoExperiment !== undefined)
      await awaitExperiment(context, move.intoExperiment, paceOf(trial));
    await Promise.race([sleep(clock, move.after), ...(move.pounces ? [network.heldWrite()] : [])]);
    await operator.make(move);
  }
  // What the last move has set off meets the faults too.
  await sleep(clock, 60_000 + 2 * world.settings.ruleLag);
  network.active = false;
}

async function awaitExperiment(
  { clock, sluice }: TrialContext,
  count: number,
  paceMs: number,
): Promise<void> {
  const { events } = sluice.store;
  const since = clock.now();
  while (clock.now() - since < LONGEST_STALL_S * 1000 + 4 * paceMs) {
    const start = events.findIndex(({ type, at }) => type === 'ExperimentStarted' && at >= since);
    const quietMs = clock.now() - Math.max(since, events.at(-1)?.at ?? 0);
    if (start >= 0 && (events.length > start + count || quietMs > paceMs)) return;
    await sleep(clock, Math.max(100, quietMs / 8));
  }
}

async function recover(
  context: TrialContext,
  judge: Judge,
  trial: Trial,
): Promise<Finding | undefined> {
  const { clock, world, operator } = context;
  const { ruleQuota } = DEFAULT_SETTINGS;
  const ruleLag = Math.min(world.settings.ruleLag, DEFAULT_SETTINGS.ruleLag);
  await operator.make({
    do: 'world',
    change: { awsThrottled: false, throttledCalls: [], ruleQuota, ruleLag },
  });
  await operator.make({ do: 'database', up: true });
  for (let s = 0; s < LONGEST_STALL_S && operator.ownership.isVacant; s += 10) {
    await sleep(clock, 10_000);
    await operator.make({ do: 'takeBack', via: 'api' });
  }
  if (operator.ownership.isVacant)
    return ['stuck', 'it cannot be applied after its object has gone'];
  await operator.make({ do: 'unfreeze' });
  const needsFix = trial.script.some(
    (move) =>
      ['breakPods', 'stopStarting'].includes(move.do) ||
      (move.do === 'deploy' && move.version === BAD_IMAGE),
  );
  if (world.kubelet.brokenVersions.size > 0 && trial.seed % 2 === 0)
    await expectFallback(context, judge);
  if (needsFix || trial.lastImage) {
    // No policy or deadline may stand in the way of the last image, so that it has to get through.
    const metadata = { annotations: { 'sluice/on-new-revision': null } };
    await operator.make({ do: 'edit', patch: { metadata, spec: { progressDeadlineAbort: null } } });
    // The API would overtake what a stalled worker has still to read from the object.
    for (let s = 0; s < LONGEST_STALL_S && (await operator.isObjectUnread()); s++)
      await sleep(clock, 1000);
    for (let s = 0; s < LONGEST_STALL_S; s += 10) {
      await operator.make({ do: 'deploy', version: 'last' });
      // An annotation's edit shows in no generation, so the old policy may still have refused it.
      if (operator.version === 'last' || !operator.ownership.kubectl) break;
      await sleep(clock, 10_000);
    }
  }
  const unfit = mustHeedAnalysis(trial) ? SICK_IMAGE : undefined;
  return (
    (await awaitRest(context)) ??
    (await checkEnd(context, unfit)) ??
    checkAnalyses(world, context.sluice.store.events)
  );
}

/** With no fix in sight, a dead canary's requests must go back to the stable revision. */
async function expectFallback({ clock, world, sluice }: TrialContext, judge: Judge): Promise<void> {
  do await sleep(clock, LONGEST_STALL_S * 1000);
  while (!world.settled);
  judge.expectFallback(versionWith(await sluice.status(), 'stable'));
  await sleep(clock, LONGEST_STALL_S * 1000);
  judge.look();
  judge.expectFallback(undefined);
}

/** Whether the manifest has an analysis, and nothing in the trial is allowed to get round it. */
function mustHeedAnalysis({ rollout, script }: Trial): boolean {
  const overrides = ['promote', 'promoteFull', 'edit', 'breakPods', 'stopStarting'];
  // A new object that finds no ReplicaSet makes a first release, which has no analysis.
  const startsAfresh =
    script.some((move) => move.do === 'deleteObject') &&
    script.some((move) => move.do === 'takeBack' && move.via === 'object');
  return (
    !startsAfresh &&
    JSON.stringify(rollout).includes('templateName') &&
    script.every((move) => !overrides.includes(move.do))
  );
}

/** Other writers, a route that has been let go, broken pods, a take-over and a first release can each put two versions behind one weight. */
function keepsLanesPure({ site, script }: Trial): boolean {
  return (
    !site.workloadRef &&
    script.every(
      (move) =>
        !['resync', 'relabel', 'breakPods', 'stopStarting', 'deleteObject'].includes(move.do),
    )
  );
}

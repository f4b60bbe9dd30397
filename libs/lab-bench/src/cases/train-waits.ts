// The same question as in train.ts, on the model's virtual clock. It measures the train's waits and
// polls and not its processor time, and so it can afford to release every member alone.
import { DEFAULT_CLUSTER, formatRolloutId, type RolloutId, TRAIN_STREAMS } from '@sluice/domain';
import { createObjects, ModelClusters } from '@sluice/lab-rehearsal';
import { objectsOf, rolloutOf, type Site } from '@sluice/lab-simulation';
import { Judge, plainDemand } from '@sluice/lab-world';
import { atMost, figure, range, type Figure } from '../measure';
import { weights } from '../shop';
import { scaled, type BenchOptions } from '../testbed';

const STAGES = 10;
const REPLICAS = 2;
const SITE: Site = { strategy: 'routed', routers: ['nginx'] };
const PATIENCE_S = 3600;

export function trainWaits(options: BenchOptions): Promise<Figure[]> {
  const width = scaled(10, options);
  const lab = new ModelClusters([]);
  return lab.run(async () => {
    const members = await Promise.all(range(STAGES * width).map((n) => openMember(lab, n)));
    await lab.wait(120);
    for (const { judge } of members) judge.begin();
    const stages = range(STAGES).map((n) =>
      members.slice(n * width, (n + 1) * width).map(({ id }) => id),
    );

    let criticalMs = 0;
    for (const stage of stages) {
      const alone = [];
      for (const id of stage) alone.push(await timeAlone(lab, id));
      criticalMs += Math.max(...alone);
    }
    await lab.wait(120);
    const ms = await timeTrain(lab, stages);
    const [violation] = members.flatMap(({ judge }) => judge.violations);
    if (violation) throw new Error(violation.message);
    return [
      figure('the critical path', criticalMs / 1000, 's'),
      figure(`a train of ${members.length} members in ${STAGES} stages`, ms / 1000, 's'),
      atMost(1.1, 'the train against its critical path', ms / criticalMs, 'x'),
    ];
  });
}

/** Its pods start in 2 to 14 s, and it has one to three weights. */
async function openMember(lab: ModelClusters, n: number): Promise<{ id: RolloutId; judge: Judge }> {
  const world = lab.cluster().openWorld(`member-${n}`);
  const { namespace } = world;
  world.configure({ podStart: 2000 + ((n * 5) % 13) * 1000 });
  await createObjects(world, objectsOf(SITE));
  const steps = weights(25, 50, 75).slice(n % 3);
  const rollout = {
    metadata: { namespace },
    spec: { replicas: REPLICAS, strategy: { canary: { steps } } },
  };
  const manifest = rolloutOf({ site: SITE, rollout, world: world.settings });
  const judge = new Judge(world);
  judge.starvation.demand = plainDemand(REPLICAS);
  return { id: await lab.apply(DEFAULT_CLUSTER, manifest, namespace), judge };
}

async function timeAlone(lab: ModelClusters, id: RolloutId): Promise<number> {
  const [start, known] = [lab.clock.now(), lab.store.events.length];
  await lab.execute(id, { type: 'setImage', container: '*', image: 'shop:v2' });
  return (await timeOf(lab, known, formatRolloutId(id), 'ReleasePromoted')) - start;
}

async function timeTrain(
  lab: ModelClusters,
  members: readonly (readonly RolloutId[])[],
): Promise<number> {
  const stages = members.map((rollouts, n) => ({ name: `stage-${n + 1}`, rollouts, gates: [] }));
  const policies = {
    onFailure: 'rollback',
    onNewRun: 'supersede',
    gitTimeoutMs: 3_600_000,
  } as const;
  await lab.commandTrain('bench', {
    type: 'apply',
    spec: { stages, ...policies, imagePolicies: [] },
  });
  const [start, known] = [lab.clock.now(), lab.store.events.length];
  await lab.commandTrain('bench', { type: 'run', images: ['shop:v3'], by: 'bench' });
  const end = await timeOf(lab, known, `${TRAIN_STREAMS}bench`, 'RunEnded');
  const [run] = await lab.runsOf('bench');
  if (run?.phase !== 'Promoted') throw new Error(`the run is not promoted: ${run?.message}`);
  return end - start;
}

/** Waits for an event that is not among the first `known` of the log. */
async function timeOf(
  lab: ModelClusters,
  known: number,
  stream: string,
  type: string,
): Promise<number> {
  for (let waited = 0; waited < PATIENCE_S; waited++) {
    const found = lab.store.events
      .slice(known)
      .find((each) => each.stream === stream && each.type === type);
    if (found) return found.at;
    await lab.wait(1);
  }
  throw new Error(`${stream} has no ${type} after ${PATIENCE_S} s`);
}

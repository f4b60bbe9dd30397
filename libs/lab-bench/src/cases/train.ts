// How much a train adds to its members' own time. They are behind nginx, since on ALBs the AWS
// budget would set the pace.
import type { SluiceClient } from '@sluice/client';
import { formatRolloutId, type RolloutId } from '@sluice/domain';
import { modelCluster } from '../bench-cluster';
import { atMost, cpuMs, figure, range, until, type Figure } from '../measure';
import { weights, type Shop, type ShopPlan } from '../shop';
import { scaled, Testbed, type BenchOptions } from '../testbed';

const STAGES = 5;
/** Members differ only in how long their pods take to start, and every stage has each kind. */
const POD_STARTS_MS = [2000, 5000];
const TAG = 'train';

const planOf = (place: number): ShopPlan => ({
  replicas: 4,
  steps: weights(25),
  settleMs: 5000,
  world: { podStart: POD_STARTS_MS[place % POD_STARTS_MS.length] },
});

const idOf = ({ world }: Shop): RolloutId => ({ namespace: world.namespace, name: 'shop' });

export function train(options: BenchOptions): Promise<Figure[]> {
  const width = scaled(20, options);
  return Testbed.on(modelCluster, async (testbed) => {
    const sluice = await testbed.sluice();
    const client = await sluice.client();
    const shops = await testbed.shops(sluice, STAGES * width, (n) => planOf(n % width));
    const stages = range(STAGES).map((stage) => shops.slice(stage * width, (stage + 1) * width));
    const judges = shops.map((shop) => shop.judge());

    // The slowest goes last, so that a cold server does not lengthen the critical path.
    const alone = [];
    for (const shop of shops.slice(0, Math.min(width, POD_STARTS_MS.length))) {
      await sluice.rests();
      alone.push(await timeAlone(client, shop));
    }
    options.progress(`alone, each kind of member takes ${alone.join(', ')} ms`);
    const criticalMs = STAGES * Math.max(...alone);

    await sluice.rests();
    const before = cpuMs(sluice.pid);
    const ms = await timeTrain(client, stages);
    const spent = cpuMs(sluice.pid) - before;
    await Promise.all(shops.map((shop) => shop.serves(TAG, 100)));
    const [violation] = judges.flatMap(({ violations }) => violations);
    if (violation) throw new Error(violation.message);
    return [
      figure('the critical path', criticalMs / 1000, 's'),
      figure(`a train of ${shops.length} members in ${STAGES} stages`, ms / 1000, 's'),
      figure("the server's processor time meanwhile", spent / 1000, 's'),
      atMost(1.1, 'the train against its critical path', ms / criticalMs, 'x'),
    ];
  });
}

/** From the command to the promotion, which is what the next stage would wait for. */
async function timeAlone(client: SluiceClient, shop: Shop): Promise<number> {
  const start = Date.now();
  await shop.release();
  await shop.is('Healthy');
  for await (const { type, at } of client.history(idOf(shop)))
    if (type === 'ReleasePromoted' && Date.parse(at) > start) return Date.parse(at) - start;
  throw new Error(`${formatRolloutId(idOf(shop))} has recorded no promotion`);
}

/** From the command to the end of the run. */
async function timeTrain(
  client: SluiceClient,
  members: readonly (readonly Shop[])[],
): Promise<number> {
  const name = 'bench';
  const stages = members.map((shops, n) => ({
    name: `stage-${n + 1}`,
    rollouts: shops.map((shop) => formatRolloutId(idOf(shop))),
  }));
  const manifest = { apiVersion: 'sluice/v1', kind: 'Train', metadata: { name }, spec: { stages } };
  await client.apply({ manifests: [{ file: 'train.json', text: JSON.stringify(manifest) }] });
  const start = Date.now();
  await client.runTrain(name, { images: [`shop:${TAG}`] });
  await until('the run has ended', async () => (await client.run(name, 1)).endedAt !== undefined);
  const { phase, message, endedAt = NaN } = await client.run(name, 1);
  if (phase !== 'Promoted') throw new Error(`the run is ${phase}: ${message}`);
  return endedAt - start;
}

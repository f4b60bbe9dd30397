// The fleet of fleet.ts on the model's virtual clock, for how many releases fit into one account's AWS budget.
import { DEFAULT_CLUSTER, type RolloutId } from '@sluice/domain';
import { ModelClusters } from '@sluice/lab-rehearsal';
import { atLeast, atMost, type Figure, figure, range } from '../measure';
import { Shop, type ShopHandle } from '../shop';
import { type BenchOptions, scaled } from '../testbed';
import { busiestSecond, planOf, releaseOne } from './fleet';

export function fleetCalls(options: BenchOptions): Promise<Figure[]> {
  const count = scaled(200, options);
  const lab = new ModelClusters([], { workers: 3 });
  const { calls } = lab.cluster().account;
  return lab.run(async () => {
    const shops = range(count).map((n) => {
      const world = lab.cluster().openWorld(`shop-${n}`);
      return new Shop(
        world,
        handleFor(lab, { namespace: world.namespace, name: 'shop' }),
        planOf(n),
      );
    });
    await Promise.all(shops.map((shop) => shop.open()));
    await lab.wait(10);
    const judges = shops.map((shop) => shop.judge());
    const [start, callsBefore] = [lab.clock.now(), calls.length];
    await Promise.all(shops.map(releaseOne));
    const [violation] = judges.flatMap(({ violations }) => violations);
    if (violation) throw new Error(violation.message);
    return [
      atLeast(24, 'releases a minute', (count * 60_000) / (lab.clock.now() - start)),
      figure('AWS calls for each release', (calls.length - callsBefore) / count),
      atMost(5, 'AWS calls in the busiest second', busiestSecond(calls.slice(callsBefore))),
    ];
  });
}

function handleFor(lab: ModelClusters, id: RolloutId): ShopHandle {
  return {
    apply: async (object) => void (await lab.apply(DEFAULT_CLUSTER, object, id.namespace)),
    direct: async (command) => void (await lab.execute(id, command)),
    status: () => lab.status(id),
  };
}

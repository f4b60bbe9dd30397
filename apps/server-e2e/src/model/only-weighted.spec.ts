// A disowning may leave such a Service on pods whose target health is unknown, so the list must have no other.
import { buildModel, createObjects, ModelSluice } from '@sluice/lab-rehearsal';
import { objectsOf, rolloutOf } from '@sluice/lab-simulation';
import { sleep } from '@sluice/lab-world';
import { KubeRouting } from '@sluice/routers';
import { RolloutRepository } from '@sluice/saga';
import { expect, it } from 'vitest';

it.for([
  ['nginx', ['shop-stable', 'shop-canary']],
  ['alb', ['shop-canary']],
])('with a second Ingress to the stable Service on %s, only weights reach %j', async (row) => {
  const [stableIngress, expected] = row;
  const site = { strategy: 'routed', routers: ['alb'], stableIngress };
  const { world, clock } = buildModel();
  const sluice = new ModelSluice(world, clock);
  async function observe() {
    await createObjects(world, objectsOf(site));
    await sluice.submit(rolloutOf({ site, world: {}, rollout: {} }));
    await sleep(clock, 60_000);
    const { state } = await new RolloutRepository(sluice.store).load(sluice.id);
    const routing = new KubeRouting(world.kube, { client: world.elbv2, cache: sluice.store });
    return routing.observe({ id: state.id, wiring: state.config.wiring });
  }
  const view = await clock.run(observe());
  world.stop();
  expect(view.factsFor(undefined).onlyWeighted).toEqual(expected);
});

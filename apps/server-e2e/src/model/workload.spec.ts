// A `workloadRef` after the first revision, on the model.
import { buildModel, createObjects, ModelSluice, tagWorkload } from '@sluice/lab-rehearsal';
import { deploymentOf, objectsOf, rolloutOf } from '@sluice/lab-simulation';
import { sleep } from '@sluice/lab-world';
import { describe, expect, it } from 'vitest';

/** v2 is stable. */
async function serving(
  kind: 'Deployment' | 'ReplicaSet',
  scaleDown: 'never' | 'onsuccess' | 'progressively',
) {
  const { clock, api, world } = buildModel();
  const sluice = new ModelSluice(world, clock);
  const site = { strategy: 'basic', workloadRef: scaleDown } as const;
  const trial = { site, world: {}, rollout: { spec: { workloadRef: { kind } } } };
  const run = (seconds: number) => clock.run(sleep(clock, seconds * 1000));
  const tag = (version: string) => tagWorkload(world, { kind, name: 'shop' }, version);
  await createObjects(world, [...objectsOf(site), { ...deploymentOf(trial), kind }]);
  await sluice.apply(rolloutOf(trial));
  await run(100);
  await tag('v2');
  await run(100);
  const size = () => api.get(kind, 'lab', 'shop')!.spec.replicas;
  const scale = (replicas: number) => api.patch(kind, 'lab', 'shop', { spec: { replicas } });
  return { world, sluice, run, tag, size, scale };
}

describe.each(['onsuccess', 'progressively'] as const)(
  'a Deployment that is scaled up again, with %s',
  (scaleDown) => {
    it('is scaled down again', async () => {
      const { run, size, scale } = await serving('Deployment', scaleDown);
      scale(4);
      await run(100);
      expect(size()).toBe(0);
    });

    it("keeps its pods while the rollout's own cannot serve", async () => {
      const { world, run, size, scale } = await serving('Deployment', scaleDown);
      expect(size()).toBe(0);
      world.kubelet.breakVersion('v2');
      await run(30);
      scale(4);
      await run(600);
      expect(size()).toBe(4);
    });
  },
);

it('an edit of a referenced ReplicaSet is noticed at once', async () => {
  const { sluice, run, tag } = await serving('ReplicaSet', 'never');
  await tag('v3');
  await run(1);
  expect((await sluice.status())?.revisions[0]?.images).toEqual(['shop:v3']);
});

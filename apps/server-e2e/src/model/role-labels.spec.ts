// Rule 8 for role labels. A Service that the Rollout does not name selects the stable pods by their role.
import { buildModel, createObjects, ModelSluice } from '@sluice/lab-rehearsal';
import { objectsOf, rolloutOf } from '@sluice/lab-simulation';
import { Judge, sleep } from '@sluice/lab-world';
import { expect, it } from 'vitest';

const site = {
  strategy: 'routed',
  routers: ['alb'],
  pingPong: true,
  unnamed: { selects: 'stable', ingress: 'nginx' },
};
const canary = { steps: [], scaleDownDelaySeconds: 3600 };
const rollout = { spec: { replicas: 1, strategy: { canary } } };

it.for(['undo', 'rollback'])(
  "a stalled write cannot take a pod's role off after %s",
  async (type) => {
    const { api, world, clock } = buildModel();
    const stalled = [];
    let [isArmed, old] = [false, ''];
    const carry = async (_worker, { writes, kind, name }, perform) => {
      const isRoleOff = () => !api.get('ReplicaSet', 'lab', old).spec.template.metadata.labels.role;
      if (isArmed && writes && kind === 'Pod' && name.startsWith(old) && isRoleOff()) {
        isArmed = false;
        await new Promise((resolve) => stalled.push(resolve));
      }
      return perform();
    };
    const sluice = new ModelSluice(
      world,
      clock,
      { carry, jobDelays: () => [5], watchDelay: () => 0, skew: () => 0 },
      2,
    );
    const judge = new Judge(world);
    const roles = new Set();
    const until = async (holds) => {
      for (let left = 3000; !(await holds()); await sleep(clock, 100)) expect(left--).not.toBe(0);
    };

    await clock.run(
      (async () => {
        await createObjects(world, objectsOf(site));
        await sluice.submit(rolloutOf({ site, world: {}, rollout }));
        await sleep(clock, 60_000);
        judge.begin();
        old = api.list('ReplicaSet', 'lab')[0].metadata.name;
        await sluice.execute({ type: 'setImage', container: '*', image: 'shop:v2' });
        isArmed = true;
        await until(() => stalled.length > 0);
        await sluice.execute({ type });
        await sleep(clock, 300_000);
        api.watch('Pod', { namespace: 'lab' }, (_, { metadata }) => {
          if (metadata.name.startsWith(old)) roles.add(metadata.labels.role);
        });
        stalled[0]();
        await sleep(clock, 60_000);
      })(),
    );
    world.stop();
    expect(judge.violations).toEqual([]);
    expect([...roles]).toEqual(['stable']);
  },
);

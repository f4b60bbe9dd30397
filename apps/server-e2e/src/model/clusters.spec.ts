// One installation over several clusters, on the model. Each has a rollout lab/shop.
import { createObjects, FOR_SLUICE, Kubectl, ModelClusters } from '@sluice/lab-rehearsal';
import { canary, image } from '@sluice/lab-rehearsal/testing';
import { mergePatch } from '@sluice/lab-world';
import { expect, it } from 'vitest';

const asObject = mergePatch(canary.rollout, { metadata: { namespace: 'lab', labels: FOR_SLUICE } });
const [HOME, EU] = [{}, { cluster: 'eu' }].map((place) => ({
  ...place,
  namespace: 'lab',
  name: 'shop',
}));

/** v1 serves in both, and neither may drop a request. */
async function story(tell, { via = 'api', ...options } = {}) {
  const lab = new ModelClusters(['eu'], options);
  await lab.run(async () => {
    for (const { name, world } of lab.all) {
      await createObjects(world, canary.objects);
      await (via === 'api'
        ? lab.apply(name, canary.rollout)
        : new Kubectl(world, 'shop').apply(asObject));
    }
    await lab.wait(60);
    for (const { judge } of lab.all) judge.begin();
    await tell(lab);
  });
  expect(lab.violations).toEqual([]);
  return lab.errors;
}
const sizes = ({ api }) =>
  Object.fromEntries(
    api
      .list('ReplicaSet', 'lab')
      .map(({ spec }) => [spec.template.spec.containers[0].image.split(':')[1], spec.replicas]),
  );
const streams = (lab) => lab.store.streams('');

it.each(['down', 'hung'])(
  'releases as quickly in one cluster while the other is %s, and then in that',
  async (state) => {
    const promotedAfter = async (isAway) => {
      let took;
      const errors = await story(async (lab) => {
        if (isAway) lab.cluster().setApiServer(state);
        await lab.execute(HOME, image('v2'));
        // A pod's times are in whole seconds, so both releases begin on one.
        await lab.wait(1 - (lab.clock.now() % 1000) / 1000);
        const start = lab.clock.now();
        await lab.execute(EU, image('v3'));
        await lab.execute(EU, { type: 'promoteFull' });
        await lab.wait(120);
        took = lab.store.events.findLast(({ type }) => type === 'ReleasePromoted').at - start;
        if (isAway)
          expect((await lab.status(HOME)).message).toContain('cannot reach the API server');
        lab.fleet.killOne();
        lab.cluster().setApiServer('up');
        await lab.wait(120);
        expect(lab.all.map(sizes)).toEqual([
          { v1: 4, v2: 1 },
          { v1: 0, v3: 4 },
        ]);
      });
      expect(errors).toEqual([]);
      return took;
    };
    expect(await promotedAfter(true)).toBe(await promotedAfter(false));
  },
);

it("serves each cluster's objects without the database, and finds them again when it is lost", async () => {
  const errors = await story(
    async (lab) => {
      const eu = lab.cluster('eu');
      const kubectl = new Kubectl(eu.world, 'shop');
      await lab.repository.freezes.set(
        'lab',
        { reason: 'only at home' },
        { actor: 'a', source: 'cli' },
      );
      await kubectl.run(image('v2'));
      await lab.wait(60);
      expect(eu.api.get('Rollout', 'lab', 'shop').status.phase).toBe('Paused');
      lab.setDatabase('down');
      await kubectl.run({ type: 'scale', replicas: 8 });
      await lab.wait(60);
      expect(lab.all.map(sizes)).toEqual([{ v1: 4 }, { v1: 8, v2: 2 }]);
      lab.wipe();
      await lab.wait(120);
      expect(await streams(lab)).toEqual(['eu:lab/shop', 'lab/shop']);
      expect(await lab.status(EU)).toMatchObject({ cluster: 'eu', phase: 'Paused', replicas: 8 });
      expect(await lab.status(HOME)).toMatchObject({ phase: 'Healthy', replicas: 4 });
    },
    { via: 'object' },
  );
  expect(errors).toEqual([]);
});

it('runs an AnalysisRun and an Experiment in their own cluster, with its Secrets', () =>
  story(async (lab) => {
    const sent = [];
    lab.fleet.metrics = async ({ headers }) => (sent.push(headers), { status: 200, body: '{}' });
    const metadata = { namespace: 'lab', name: 'check', labels: FOR_SLUICE };
    for (const { name, api } of lab.all)
      api.create('Secret', { metadata, data: { key: btoa(`key of ${name}`) } });
    const { api } = lab.cluster('eu');
    const web = {
      url: 'http://metrics.example',
      headers: [{ key: 'x-key', value: '{{args.key}}' }],
    };
    const args = [{ name: 'key', valueFrom: { secretKeyRef: { name: 'check', key: 'key' } } }];
    api.create('AnalysisRun', {
      metadata,
      spec: { args, metrics: [{ name: 'm', provider: { web } }] },
    });
    const labels = { app: 'trial' };
    const template = {
      metadata: { labels },
      spec: { containers: [{ name: 'a', image: 'a:trial' }] },
    };
    const templates = [{ name: 'a', selector: { matchLabels: labels }, template }];
    api.create('Experiment', { metadata, spec: { templates } });
    await lab.wait(30);
    expect(sent).toMatchObject([{ 'x-key': 'key of eu' }]);
    expect(api.get('AnalysisRun', 'lab', 'check').status.phase).toBe('Successful');
    expect(api.get('Experiment', 'lab', 'check').status.phase).toBe('Running');
    expect(lab.all.map(sizes)).toEqual([{ v1: 4 }, { v1: 4, trial: 1 }]);
    expect((await streams(lab)).filter((name) => !name.includes('eu:lab/'))).toEqual(['lab/shop']);
  }));

it("leaves a workload alone whose checkpoint has another cluster's name, until it is removed there", () =>
  story(
    async (lab) => {
      const twin = { ...EU, cluster: 'twin' };
      const { state } = await lab.repository.load(EU);
      await lab.apply('twin', mergePatch(canary.rollout, { spec: { replicas: 6 } }));
      await lab.wait(120);
      expect((await lab.status(twin)).message).toContain('as part of the cluster eu, and not twin');
      expect((await lab.repository.load(EU)).version).toBe(state.version);
      expect(sizes(lab.cluster('eu'))).toEqual({ v1: 4 });
      await lab.execute(EU, { type: 'remove' });
      await lab.wait(120);
      expect(await lab.status(twin)).toMatchObject({ phase: 'Degraded', replicas: 4 });
      await lab.apply('twin', mergePatch(canary.rollout, { spec: { replicas: 6 } }));
      await lab.wait(120);
      expect(await lab.status(twin)).toMatchObject({ phase: 'Healthy', replicas: 6 });
      expect((await lab.store.report('eu:lab/shop')).wait).toBeUndefined();
    },
    {
      listed: ([home, eu]) => [
        home,
        eu,
        { elbv2: eu.elbv2, kube: { ...eu.kube, cluster: 'twin' } },
      ],
    },
  ));

it('halts a rollout whose cluster is not listed, and does not run it in the default one', async () => {
  const lab = new ModelClusters(['eu'], { listed: ([home]) => [home] });
  await lab.run(async () => {
    await createObjects(lab.cluster().world, canary.objects);
    await lab.apply('eu', canary.rollout);
    await lab.wait(30);
    expect((await lab.status(EU)).message).toContain('its cluster is not in SLUICE_CONFIG');
    expect(lab.all.map(sizes)).toEqual([{}, {}]);
  });
});

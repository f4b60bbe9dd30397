// Analysis in the course of a release, on the model.
import { buildModel, createObjects, ModelSluice } from '@sluice/lab-rehearsal';
import { analysisObjects, objectsOf, rolloutOf } from '@sluice/lab-simulation';
import { isJobPod, sleep } from '@sluice/lab-world';
import { describe, expect, it } from 'vitest';

const args = [{ name: 'hash', valueFrom: { podTemplateHashValue: 'Latest' } }];
const using = (templateName: string, more = {}) => ({
  templates: [{ templateName }],
  args,
  ...more,
});
const site = { strategy: 'routed', routers: ['alb'], pingPong: true } as const;

function jobTemplate(more: object) {
  const pod = {
    restartPolicy: 'Never',
    containers: [{ name: 'check', image: 'check:1' }],
    ...more,
  };
  const metrics = [{ name: 'check', provider: { job: { spec: { template: { spec: pod } } } } }];
  return { metadata: { namespace: 'lab', name: 'check' }, spec: { metrics } };
}

async function releasing(canary: object, world = {}, template?: object) {
  const model = buildModel();
  const sluice = new ModelSluice(model.world, model.clock);
  const service = { errors: 0 as number | string, calls: 0, delayMs: 0 };
  sluice.fleet.metrics = async () => {
    service.calls++;
    await sleep(model.clock, service.delayMs);
    return { status: 200, body: JSON.stringify({ errors: service.errors }) };
  };
  const run = async (seconds: number) => {
    await model.clock.run(sleep(model.clock, seconds * 1000));
    return (await sluice.status())!;
  };
  const deploy = (tag: string) =>
    sluice.execute({ type: 'setImage', container: '*', image: `shop:${tag}` });
  const events = (type: string) => sluice.store.events.filter((event) => event.type === type);
  await createObjects(model.world, [...objectsOf(site), ...analysisObjects()]);
  if (template) model.api.create('AnalysisTemplate', template);
  await sluice.apply(rolloutOf({ site, world: {}, rollout: { spec: { strategy: { canary } } } }));
  await run(60);
  model.world.configure(world);
  await deploy('v2');
  return { ...model, sluice, service, run, deploy, events };
}

it("an argument takes a field of a workloadRef's template as it is in the release", async () => {
  const { api, clock, world } = buildModel();
  const sluice = new ModelSluice(world, clock);
  const fieldPath = "spec.template.metadata.labels['version']";
  const version = { name: 'version', valueFrom: { fieldRef: { fieldPath } } };
  const canary = { steps: [{ analysis: using('once', { args: [...args, version] }) }] };
  const rollout = rolloutOf({ site, world: {}, rollout: { spec: { strategy: { canary } } } });
  const { template, ...spec } = rollout.spec;
  const metadata = { namespace: 'lab', name: 'shop' };
  await createObjects(world, [...objectsOf(site), ...analysisObjects()]);
  api.create('PodTemplate', { metadata, template });
  const workloadRef = { apiVersion: 'v1', kind: 'PodTemplate', name: 'shop' };
  await sluice.apply({ ...rollout, spec: { ...spec, workloadRef } });
  await clock.run(sleep(clock, 60_000));
  api.patch('PodTemplate', 'lab', 'shop', {
    template: { metadata: { labels: { version: '2.0' } } },
  });
  await clock.run(sleep(clock, 60_000));
  const started = sluice.store.events.filter(({ type }) => type === 'AnalysisStarted');
  expect(started).toMatchObject([{ data: { args: { version: '2.0' } } }]);
});

describe('an analysis', () => {
  it('starts only once its traffic has been verified, and a failure says why it aborts', async () => {
    const { run, service } = await releasing(
      { steps: [{ setWeight: 25 }], analysis: using('once') },
      { ruleLag: 70_000 },
    );
    service.errors = 0.2;
    await run(65);
    expect(service.calls).toBe(0);
    expect((await run(60)).message).toMatch(
      'v2 is withdrawn, as the metric m0 failed 1 of 1 measurement (the last value was {"errors":0.2}: asFloat(result.errors) < 0.1 does not hold)',
    );
  });

  it('goes on during a pause, from its starting step', async () => {
    const steps = [{ setWeight: 25 }, { pause: {} }, { pause: {} }];
    const { run, service, sluice } = await releasing({
      steps,
      analysis: using('endless', { startingStep: 2 }),
    });
    expect((await run(100)).analyses).toEqual([]);
    await sluice.execute({ type: 'promote' });
    await sluice.execute({ type: 'pause' });
    expect((await run(100)).analyses).toMatchObject([
      { verdict: 'Running', metrics: [{ successful: 4 }] },
    ]);
    service.errors = 1;
    expect((await run(60)).phase).toBe('Degraded');
  });

  it('pauses when it is inconclusive, until a promotion', async () => {
    const { run, service, sluice } = await releasing({
      steps: [{ setWeight: 25 }, { analysis: using('thrice') }],
    });
    service.errors = 0.5;
    expect(await run(1000)).toMatchObject({
      phase: 'Paused',
      message: expect.stringMatching('inconclusive'),
    });
    await sluice.execute({ type: 'promote' });
    expect((await run(100)).message).toMatch('v2 serves');
  });

  it('counts a measurement once, whenever its worker dies', async () => {
    const { run, service, sluice, events } = await releasing({
      steps: [{ analysis: using('thrice') }],
    });
    service.delayMs = 3000;
    for (const calls of [1, 3]) {
      while (service.calls < calls) await run(1);
      void sluice.crash();
    }
    expect((await run(200)).message).toMatch('v2 serves');
    expect(events('MeasurementTaken').map(({ data }) => data.number)).toEqual([1, 2, 3]);
    expect(service.calls).toBe(5);
  });

  it('holds up no abort while its provider is slow', async () => {
    const { run, service, sluice, events } = await releasing({
      steps: [{ setWeight: 25 }, { analysis: using('once') }],
    });
    service.delayMs = 9000;
    while (service.calls === 0) await run(1);
    await sluice.execute({ type: 'abort' });
    expect((await run(0.1)).revisions[0]?.traffic?.written).toBe(0);
    await run(60);
    expect([service.calls, events('MeasurementTaken').length]).toEqual([1, 0]);
  });

  it('is cancelled with its Job by a newer image', async () => {
    const { run, deploy, world, events } = await releasing({
      steps: [{ setWeight: 25 }, { analysis: using('job') }],
    });
    while (world.mirror.all('Job').length === 0) await run(1);
    await deploy('v3');
    await run(1);
    expect(world.mirror.all('Job')).toEqual([]);
    expect(events('AnalysisEnded')).toMatchObject([{ data: { verdict: 'Cancelled' } }]);
  });

  it.each([
    ['container', {}, '1'],
    ['init container', { initContainers: [{ name: 'seed', image: 'seed:2' }] }, '2'],
  ])("is inconclusive if the image of its Job's %s cannot be pulled", async (_what, more, tag) => {
    const { run, world } = await releasing(
      { steps: [{ setWeight: 25 }, { analysis: using('check') }] },
      { images: { [tag]: { unpullable: true } } },
      jobTemplate(more),
    );
    expect(await run(100)).toMatchObject({
      phase: 'Paused',
      message: expect.stringMatching('its Job cannot start: ImagePullBackOff'),
    });
    expect([world.mirror.all('Job'), world.mirror.all('Pod').filter(isJobPod)]).toEqual([[], []]);
  });

  it('is inconclusive at the progress deadline if its Job is refused a pod', async () => {
    const steps = [{ setWeight: 25 }, { pause: { duration: 90 } }, { analysis: using('check') }];
    const { run, api, world } = await releasing({ steps }, {}, jobTemplate({}));
    await run(60);
    const metadata = { namespace: 'lab', name: 'team' };
    api.create('ResourceQuota', { metadata, spec: { hard: { pods: 0 } } });
    expect((await run(100)).message).toMatch('no pod has been created for it');
    expect(await run(3600)).toMatchObject({
      phase: 'Paused',
      message: expect.stringMatching('its Job has not started in'),
    });
    expect(world.mirror.all('Job')).toEqual([]);
  });

  it('is given the target groups of the lanes as they are in each release, and the load balancer', async () => {
    const fields = [
      'canaryTargetGroup.arn',
      'stableTargetGroup.name',
      'canaryTargetGroup.fullName',
      'loadBalancer.fullName',
    ];
    const fromAlb = fields.map((name) => ({
      name,
      valueFrom: { fieldRef: { fieldPath: `status.alb.${name}` } },
    }));
    const { run, deploy, events, world } = await releasing({
      steps: [{ setWeight: 25 }, { analysis: using('once', { args: [...args, ...fromAlb] }) }],
    });
    await run(200);
    await deploy('v3');
    await run(200);
    const { LoadBalancers } = await world.elbv2.describeLoadBalancers({});
    const [ping, pong] = ['shop-ping', 'shop-pong'].map((name) =>
      world.mirror.all('TargetGroupBinding').find(({ spec }) => spec.serviceRef.name === name),
    );
    const given = (canary: typeof ping, stable: typeof ping) => ({
      'canaryTargetGroup.arn': canary.spec.targetGroupARN,
      'stableTargetGroup.name': stable.metadata.name,
      'canaryTargetGroup.fullName': canary.spec.targetGroupARN.split(':targetgroup/')[1],
      'loadBalancer.fullName': LoadBalancers[0].LoadBalancerArn.split(':loadbalancer/app/')[1],
    });
    expect(events('AnalysisStarted').map(({ data }) => data.args)).toMatchObject([
      given(pong, ping),
      given(ping, pong),
    ]);
  });

  it('with a missing template holds a release before it has pods, until that is there', async () => {
    const { run, api, world, deploy } = await releasing({ steps: [{ analysis: using('check') }] });
    const held = (tag) => ({
      phase: 'Degraded',
      message: expect.stringMatching(`holding ${tag}: AnalysisTemplate check does not exist`),
    });
    expect([await run(100), world.mirror.all('Pod')]).toMatchObject([held('v2'), []]);
    api.create('AnalysisTemplate', jobTemplate({}));
    expect((await run(100)).message).toMatch('v2 serves');
    api.delete('AnalysisTemplate', 'lab', 'check');
    await deploy('v3');
    expect(await run(100)).toMatchObject(held('v3'));
    expect(world.mirror.all('Pod')).toHaveLength(4);
  });

  it('waits for a template that goes in mid-release, and is skipped by a full promotion', async () => {
    const steps = [{ pause: { duration: 60 } }, { analysis: using('check') }];
    const { run, api, sluice } = await releasing({ steps }, {}, jobTemplate({}));
    await run(30);
    api.delete('AnalysisTemplate', 'lab', 'check');
    expect((await run(100)).message).toMatch('analysing v2: AnalysisTemplate check does not exist');
    await sluice.execute({ type: 'promoteFull' });
    expect((await run(100)).message).toMatch('v2 serves');
  });

  it('with a missing template holds no release that is promoted in full', async () => {
    const { run, sluice } = await releasing({ steps: [{ analysis: using('nowhere') }] });
    await sluice.execute({ type: 'promoteFull' });
    expect((await run(100)).message).toMatch('v2 serves');
  });
});

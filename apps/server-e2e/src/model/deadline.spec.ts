// The progress deadline beside analyses, pauses and people, on the model.
import { buildModel, createObjects, ModelSluice } from '@sluice/lab-rehearsal';
import { objectsOf, rolloutOf } from '@sluice/lab-simulation';
import { sleep, versionOf } from '@sluice/lab-world';
import { describe, expect, it } from 'vitest';

const site = { strategy: 'routed', routers: ['istio'] } as const;
const analysis = { templates: [{ templateName: 'check' }] };

/** Releases v2 under a deadline of 60 s that aborts. Its one measurement is taken after 5 minutes. */
async function releasing(canary: object, errors = 0) {
  const { clock, api, world } = buildModel();
  const sluice = new ModelSluice(world, clock);
  sluice.fleet.metrics = async () => ({ status: 200, body: JSON.stringify({ errors }) });
  const metric = {
    name: 'errors',
    initialDelay: '5m',
    successCondition: 'result.errors == 0',
    failureCondition: 'result.errors > 1',
    provider: { web: { url: 'http://metrics.example' } },
  };
  const template = {
    kind: 'AnalysisTemplate',
    metadata: { name: 'check' },
    spec: { metrics: [metric] },
  } as const;
  const run = async (seconds: number) => {
    await clock.run(sleep(clock, seconds * 1000));
    return (await sluice.status())!;
  };
  await createObjects(world, [...objectsOf(site), template]);
  const spec = { progressDeadlineSeconds: 60, progressDeadlineAbort: true, strategy: { canary } };
  await sluice.apply(rolloutOf({ site, world: {}, rollout: { spec } }));
  await run(60);
  await sluice.execute({ type: 'setImage', container: '*', image: 'shop:v2' });
  /** Its replacement takes `seconds` to start. */
  const losePod = (seconds: number) => {
    world.configure({ podStart: seconds * 1000 });
    const pod = api.list('Pod', 'lab').find((each) => versionOf(each.spec) === 'v2')!;
    api.delete('Pod', 'lab', pod.metadata.name);
  };
  const missed = () => sluice.store.events.filter(({ type }) => type === 'DeadlineExceeded').length;
  return { world, sluice, run, losePod, missed };
}

const half = { setWeight: 50 };

describe.each([
  ['a step analysis', { steps: [half, { analysis }] }],
  ['a background analysis', { steps: [half], analysis }],
  ['a timed pause', { steps: [half, { pause: { duration: '5m' } }] }],
])('%s that outlasts the deadline', (_name, canary) => {
  it('is not aborted by a scale-down', async () => {
    const { sluice, run, missed } = await releasing(canary);
    await run(200);
    await sluice.execute({ type: 'scale', replicas: 2 });
    expect([(await run(300)).phase, missed()]).toEqual(['Healthy', 0]);
  });

  it('is not aborted by a pod that is being replaced as it ends', async () => {
    const { run, losePod, missed } = await releasing(canary);
    await run(290);
    losePod(40);
    expect([(await run(300)).phase, missed()]).toEqual(['Healthy', 0]);
  });

  it('is aborted if the pod is still missing a deadline later', async () => {
    const { run, losePod, missed } = await releasing(canary);
    await run(290);
    losePod(3600);
    await run(50);
    expect(missed()).toBe(0);
    expect((await run(200)).message).toContain('it made no progress for 60 s');
  });
});

describe('a person who takes longer than the deadline', () => {
  it('can promote after an inconclusive analysis, while a pod is being replaced', async () => {
    const { sluice, run, losePod, missed } = await releasing({ steps: [half], analysis }, 1);
    expect((await run(1200)).message).toContain('inconclusive');
    losePod(20);
    await run(1);
    await sluice.execute({ type: 'promote' });
    await run(100);
    expect(missed()).toBe(0);
  });

  it('can resume, after which the deadline runs again', async () => {
    const { world, sluice, run, missed } = await releasing({ steps: [half] });
    world.configure({ podStart: 3_600_000 });
    await run(30);
    await sluice.execute({ type: 'pause' });
    await run(1200);
    await sluice.execute({ type: 'resume' });
    await run(50);
    expect(missed()).toBe(0);
    await run(50);
    expect(missed()).toBe(1);
  });
});

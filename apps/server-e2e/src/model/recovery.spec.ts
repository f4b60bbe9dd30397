// Outages, restores and rivals on the model. The judge watches every story.
import * as domain from '@sluice/domain';
import { CorruptStream } from '@sluice/event-store';
import { KubeCluster, KubeError } from '@sluice/kubernetes';
import { FOR_SLUICE, loadScenario, ModelSluice } from '@sluice/lab-rehearsal';
import { canary, image, story } from '@sluice/lab-rehearsal/testing';
import { mergePatch } from '@sluice/lab-world';
import { RolloutRepository } from '@sluice/saga';
import { describe, expect, it, vi } from 'vitest';

const STEPS = [{ setWeight: 25 }, { pause: {} }, { setWeight: 75 }, { pause: {} }];
const withSteps = { spec: { strategy: { canary: { steps: STEPS } } } };
const load = (name) => loadScenario(`scenarios/${name}.yaml`);
const STRATEGIES = {
  'ALB ping-pong': { from: await load('crash-during-drain'), patch: withSteps },
  nginx: { from: await load('deadline-aborts-a-bad-image'), patch: withSteps },
  'no router': { from: await load('no-router-supersede'), patch: withSteps },
  'blue-green': { from: await load('blue-green-abort-and-retry') },
};
const CHECKPOINT = 'sluice/checkpoint';
const PROMOTE = { type: 'promote' };
const ABORT = { type: 'abort' };
const scale = (replicas) => ({ type: 'scale', replicas });

const cases = (...lists) =>
  lists.reduce((rows, list) => rows.flatMap((row) => list.map((each) => [...row, each])), [[]]);

describe.each(cases(Object.keys(STRATEGIES), ['api', 'object']))(
  '%s, through the %s',
  (name, via) => {
    const options = { ...STRATEGIES[name], via };
    const lastPause = name === 'blue-green' ? 1 : 3;

    it.each(['restore', 'wipe'])('a %s keeps the pause, and then the abort', (loss) =>
      story(async ({ sluice, direct, release, wait, roles, sizes, shares }) => {
        await sluice.setDatabase('backup');
        await release('v2');
        if (lastPause > 1) await direct(PROMOTE);
        const before = [await roles(), sizes(), shares()];
        await sluice.setDatabase(loss);
        await wait(600);
        expect([await roles(), sizes(), shares()]).toEqual(before);
        expect(await sluice.status()).toMatchObject({ phase: 'Paused', currentStep: lastPause });

        await direct(ABORT, 1);
        await sluice.setDatabase(loss);
        await wait(600);
        expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
        expect(sizes()).toEqual({ v1: 4, v2: 0 });

        await direct({ type: 'promoteFull' }, 300);
        await sluice.setDatabase(loss);
        await wait(600);
        expect(await roles()).toEqual({ v1: 'old', v2: 'stable' });
        expect(await sluice.status()).toMatchObject({ phase: 'Healthy', undoTo: 1 });
      }, options),
    );

    it('with the database away, pods are added and traffic goes back, and no pod is removed', () =>
      story(async ({ sluice, world, offline, release, wait, pods, shares, sizes, recorded }) => {
        await release('v2');
        await sluice.setDatabase('down');
        await sluice.crash();
        const [before, since] = [pods(), world.clock.now()];
        await offline(scale(8));
        await wait(5);
        expect(sizes().v1 + sizes().v2).toBeGreaterThanOrEqual(8);
        await wait(55);
        await offline(ABORT);
        await wait(600);
        expect(shares()).toEqual({ v1: 100 });
        expect(pods()).toEqual(expect.arrayContaining(before));

        await sluice.setDatabase('up');
        await wait(300);
        expect(sizes()).toEqual({ v1: 8, v2: 0 });
        const [aborted, ...again] = recorded('ReleaseAborted');
        expect(again).toEqual([]);
        expect((aborted.at - since) / 1000).toBeCloseTo(61, -0.7);
      }, options));
  },
);

describe('while the database is away', () => {
  it('the object says so, and what is not safe waits for it', () =>
    story(async ({ sluice, direct, release, wait, object, sizes }) => {
      await sluice.setDatabase('down');
      await direct(scale(2));
      await release('v2');
      expect(sizes()).toEqual({ v1: 4 });
      expect(object().status).toMatchObject({
        phase: 'Progressing',
        message: expect.stringContaining('without its database'),
        conditions: expect.arrayContaining([
          expect.objectContaining({ type: 'DatabaseAvailable', status: 'False' }),
        ]),
      });
      await sluice.setDatabase('up');
      await wait(120);
      expect(sizes()).toEqual({ v1: 2, v2: 1 });
      expect(JSON.stringify(object().status)).not.toContain('atabase');
    }));

  it('an aborted revision that is kept keeps its role', () =>
    story(
      async ({ sluice, world, direct, release }) => {
        const canaries = () =>
          world.mirror.all('Pod').filter(({ metadata }) => metadata.labels.role === 'canary');
        await release('v2');
        await direct(ABORT, 60);
        expect(canaries()).toHaveLength(1);
        await sluice.setDatabase('down');
        await direct(scale(5), 60);
        expect(canaries()).not.toHaveLength(0);
      },
      {
        patch: {
          spec: {
            strategy: {
              canary: {
                abortScaleDownDelaySeconds: 0,
                canaryMetadata: { labels: { role: 'canary' } },
              },
            },
          },
        },
      },
    ));

  it('replicas that rise and fall again end where the object has them', () =>
    story(async ({ sluice, direct, wait, object, sizes }) => {
      await sluice.setDatabase('down');
      await direct(scale(9));
      await direct(scale(4));
      await sluice.crash();
      await sluice.setDatabase('up');
      await wait(200);
      expect([sizes(), object().spec.replicas]).toEqual([{ v1: 4 }, 4]);
    }));

  it('an abort goes before the promotions that wait with it', () =>
    story(async ({ sluice, direct, release, wait, roles, recorded }) => {
      await release('v2');
      await sluice.setDatabase('down');
      for (const type of ['promote', 'promoteFull', 'abort']) await direct({ type }, 0);
      await sluice.setDatabase('up');
      await wait(200);
      expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
      expect(recorded('FullPromotionRequested')).toEqual([]);
    }));

  it('a request that no worker had seen is decided again, and an approval is not', () =>
    story(
      async ({ sluice, offline, release, wait, roles }) => {
        await release('v2');
        const restarted = sluice.crash();
        await sluice.execute({ type: 'promoteFull' });
        await sluice.execute({
          type: 'setImage',
          container: '*',
          image: 'registry.example/shop:v3',
        });
        await sluice.setDatabase('down');
        await restarted;
        await offline(ABORT);
        await wait();
        await sluice.setDatabase('up');
        await wait(200);
        expect(await roles()).toEqual({ v1: 'stable', v2: 'old', v3: 'canary' });
      },
      { via: 'api' },
    ));

  it('an abort holds against an earlier request for its revision that no worker had seen', () =>
    story(
      async ({ sluice, offline, release, wait, roles }) => {
        await release('v2');
        const restarted = sluice.crash();
        await sluice.execute(image('v3'));
        await sluice.execute(image('v2'));
        await sluice.setDatabase('down');
        await restarted;
        await offline(ABORT);
        await wait();
        await sluice.setDatabase('up');
        await wait(200);
        expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
      },
      { via: 'api' },
    ));

  it.each([{ type: 'pause' }, image('v1')])(
    'a $type on the object goes before a pause that has run out',
    (direction) =>
      story(
        async ({ sluice, direct, release, wait, recorded }) => {
          await release('v2');
          await sluice.setDatabase('down');
          await direct(direction, 200.5);
          await sluice.setDatabase('up');
          await wait(200);
          expect(recorded('ReleasePromoted')).toHaveLength(1);
        },
        {
          patch: {
            spec: {
              strategy: { canary: { steps: [{ setWeight: 100 }, { pause: { duration: 120 } }] } },
            },
          },
        },
      ),
  );

  it.each(['before', 'after'])('a full promotion %s an offline abort does not undo it', (when) =>
    story(async ({ sluice, direct, release, wait, roles }) => {
      await release('v2');
      if (when === 'after') await direct(ABORT);
      await sluice.setDatabase('down');
      await wait(5);
      await direct({ type: 'promoteFull' });
      await sluice.directOffline(ABORT);
      await sluice.setDatabase('up');
      await wait(200);
      expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
    }),
  );

  it("an abort works though the canary's ReplicaSet is deleted, and survives a wipe", () =>
    story(async ({ api, judge, sluice, object, direct, release, wait, roles, shares }) => {
      await release('v2');
      await sluice.setDatabase('down');
      judge.excuseAll();
      const deleteCanary = () =>
        api.delete('ReplicaSet', 'lab', `shop-${object().status.currentPodHash}`);
      deleteCanary();
      await direct(ABORT);
      expect(shares()).toEqual({ v1: 100 });
      await sluice.setDatabase('up');
      await wait(200);
      deleteCanary();
      await sluice.setDatabase('wipe');
      await wait();
      expect((await sluice.status()).message).toContain('RolloutAborted');
      expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
    }));

  it('the versions that have waited for it take no pod away again', () =>
    story(async ({ sluice, direct, wait, recorded }) => {
      await sluice.setDatabase('down');
      for (const replicas of [5, 6, 7]) await direct(scale(replicas), 5);
      await sluice.setDatabase('up');
      await wait();
      expect(recorded('ReplicasSet').map(({ data }) => data.replicas)).toEqual([5, 6, 7]);
    }));

  it('more events than a checkpoint keeps lose only their history', () =>
    story(
      async ({ sluice, world, wait, sizes, recorded }) => {
        await sluice.setDatabase('down');
        const view = await new KubeCluster(world.kube).checkpoint(sluice.id);
        const at = world.clock.now();
        const events = [
          { type: 'RolloutPaused' },
          ...Array(400).fill({ type: 'ReplicasSet', replicas: 6 }),
        ];
        await view.write(
          domain.withOfflineEvents(
            view.latest,
            events.map((event) => ({ event, at })),
          ),
        );
        await sluice.setDatabase('up');
        await wait();
        expect(sizes()).toEqual({ v1: 6 });
        expect(await sluice.status()).toMatchObject({ paused: true, replicas: 6 });
        expect(recorded('ReplicasSet')).toHaveLength(301);
      },
      { via: 'api' },
    ));
});

describe('after the loss of the database', () => {
  it.each(['restore', 'wipe'])('an abort that is patched in before a %s holds', (loss) =>
    story(async ({ sluice, direct, release, wait, roles, object }) => {
      await sluice.setDatabase('backup');
      await release('v2');
      const restarted = sluice.setDatabase(loss);
      await direct(ABORT, 0);
      await restarted;
      await wait(200);
      expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
      expect(object().status.abort).toBe(true);
    }),
  );

  it.each(['restore', 'wipe'])(
    'so does one through the API after a %s, before a worker runs',
    (loss) =>
      story(
        async ({ sluice, release, wait, roles }) => {
          await sluice.setDatabase('backup');
          await release('v2');
          const restarted = sluice.setDatabase(loss);
          expect(await sluice.execute(ABORT)).toEqual({
            result: 'accepted',
            message: 'aborting v2',
          });
          await restarted;
          await wait(200);
          expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
        },
        { via: 'api' },
      ),
  );

  it('a revision that was aborted before it had pods stays aborted', () =>
    story(async ({ sluice, direct, release, wait, roles, sizes }) => {
      await sluice.execute({ type: 'freeze', reason: 'a holiday' });
      await release('v2');
      await direct(ABORT);
      await sluice.execute({ type: 'unfreeze' });
      await wait();
      await sluice.setDatabase('wipe');
      await wait(200);
      expect([await roles(), sizes()]).toEqual([
        { v1: 'stable', v2: 'aborted' },
        { v1: 4, v2: 0 },
      ]);
    }));

  it("a revision that its namespace's freeze held still waits", () =>
    story(async ({ sluice, release, wait, roles }) => {
      const freezes = new RolloutRepository(sluice.store).freezes;
      await freezes.set('lab', { reason: 'a holiday' }, { actor: 'lab', source: 'cli' });
      await release('v2');
      await sluice.setDatabase('wipe');
      await wait(200);
      expect(await roles()).toEqual({ v1: 'stable', v2: 'waiting' });
      await sluice.execute({ type: 'unfreeze' });
      await wait();
      expect(await roles()).toEqual({ v1: 'stable', v2: 'canary' });
    }));

  it('a removed rollout stays removed', () =>
    story(
      async ({ sluice, direct, wait }) => {
        await sluice.setDatabase('backup');
        await direct({ type: 'remove' });
        for (const loss of ['restore', 'wipe']) {
          await sluice.setDatabase(loss);
          await wait();
          expect(await sluice.status()).toBeUndefined();
        }
      },
      { via: 'api' },
    ));

  it("an argument's value is kept off the cluster, and applying it again undoes no abort", () => {
    const web = { url: 'http://metrics.example/{{args.key}}' };
    const template = {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'AnalysisTemplate',
      metadata: { name: 'keyed' },
      spec: { args: [{ name: 'key' }], metrics: [{ name: 'up', provider: { web } }] },
    };
    const analysis = {
      templates: [{ templateName: 'keyed' }],
      args: [{ name: 'key', value: 'hunter2' }],
    };
    const patch = {
      spec: { strategy: { canary: { steps: [...STEPS.slice(0, 2), { analysis }] } } },
    };
    return story(
      async ({ sluice, manifest, direct, release, wait, roles, recorded }) => {
        await release('v2');
        await sluice.setDatabase('wipe');
        await wait();
        expect(JSON.stringify(recorded('CheckpointRestored'))).not.toContain('hunter2');
        await direct(PROMOTE);
        expect((await sluice.status()).message).toContain('key was lost with the database');
        await direct(ABORT);
        const containers = manifest.spec.template.spec.containers.map((each) => ({
          ...each,
          image: 'registry.example/shop:v2',
        }));
        await sluice.submit(mergePatch(manifest, { spec: { template: { spec: { containers } } } }));
        await wait();
        expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
        for (const type of ['retry', 'promote']) await direct({ type });
        expect(recorded('AnalysisStarted')).toMatchObject([{ data: { args: { key: 'hunter2' } } }]);
      },
      { via: 'api', patch, from: { ...canary, objects: [...canary.objects, template] } },
    );
  });

  describe('with no checkpoint either', () => {
    const forget = async ({ sluice, api }, loss) => {
      const restarted = sluice.setDatabase(loss);
      for (const { metadata } of api.list('ReplicaSet', 'lab'))
        api.patch('ReplicaSet', 'lab', metadata.name, {
          metadata: { annotations: { [CHECKPOINT]: '1.9.x.damaged' } },
        });
      await restarted;
    };

    it('the API holds a canary at 75% and asks, and an abort goes back', () =>
      story(
        async (lab) => {
          const { sluice, direct, release, wait, shares, sizes } = lab;
          await sluice.setDatabase('backup');
          await release('v2');
          await direct(PROMOTE);
          await forget(lab, 'restore');
          await wait(600);
          expect(shares()).toEqual({ v1: 25, v2: 75 });
          expect((await sluice.status()).message).toContain('held as it was found');
          await direct(scale(8));
          expect(sizes()).toEqual({ v1: 8, v2: 6 });
          await sluice.setDatabase('down');
          await sluice.directOffline(ABORT);
          await wait();
          expect(shares()).toEqual({ v1: 100 });
          await sluice.setDatabase('up');
          await wait(200);
          expect([shares(), sizes()]).toEqual([{ v1: 100 }, { v1: 8, v2: 0 }]);
        },
        { via: 'api', patch: withSteps },
      ));

    it.each(cases(['restore', 'wipe'], ['canary', 'aborted']))(
      "after a %s, an object's status says that v2 is the %s",
      (loss, role) =>
        story(
          async (lab) => {
            const { sluice, direct, release, wait, roles } = lab;
            await sluice.setDatabase('backup');
            await release('v2');
            await direct(PROMOTE);
            if (role === 'aborted') await direct(ABORT, 1);
            await forget(lab, loss);
            await wait(600);
            expect(await roles()).toEqual({ v1: 'stable', v2: role });
          },
          { patch: withSteps },
        ),
    );
  });
});

describe.each(['api', 'object'])('a second installation, beside one that the %s drives', (via) => {
  it('stands back and says why, and takes over only once the first is gone', () =>
    story(
      async ({ sluice, world, direct, release, wait, roles, sizes }) => {
        await release('v2');
        const second = Object.assign(new ModelSluice(world, world.clock), { id: sluice.id });
        await wait(30);
        expect(await second.status()).toMatchObject({
          phase: 'Degraded',
          message: expect.stringContaining('another installation'),
        });
        expect(await second.execute({ type: 'promoteFull' })).toMatchObject({ code: 'conflict' });
        const logged = second.store.events.length;
        await direct(ABORT, 3600);
        expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
        expect(second.store.events).toHaveLength(logged);

        sluice.fleet.stop();
        await wait(420);
        expect((await second.status()).message).toContain('RolloutAborted');
        await second.execute(scale(5));
        await wait();
        expect(sizes()).toEqual({ v1: 5, v2: 0 });
      },
      { via },
    ));
});

describe('a halted rollout still scales up and aborts', () => {
  const survive = async ({ sluice, direct, shares, sizes }) => {
    await direct(scale(8), 5);
    expect(sizes()).toEqual({ v1: 8, v2: 2 });
    await direct(ABORT, 200);
    expect([shares(), sizes()]).toEqual([{ v1: 100 }, { v1: 8, v2: 2 }]);
    expect(await sluice.store.report('lab/shop')).toMatchObject({ wait: { step: 'halted' } });
  };

  it('with a corrupt stream', () =>
    story(async (lab) => {
      await lab.release('v2');
      const fault = new CorruptStream('lab/shop', 3, 'the event does not match its hash');
      const { store } = lab.sluice;
      const read = store.read.bind(store);
      store.read = (stream, after) =>
        stream === 'lab/shop' ? Promise.reject(fault) : read(stream, after);
      store.readMany = async () => [fault];
      await survive(lab);
    }));

  it('with a bug in its plan', () =>
    story(async (lab) => {
      await lab.release('v2');
      const spy = vi.spyOn(domain, 'plan').mockImplementation(() => {
        throw new Error('a bug');
      });
      await survive(lab).finally(() => spy.mockRestore());
    }));
});

it('an object whose spec has never been valid keeps scaling, is loud, and goes on once it is mended', () =>
  story(async ({ sluice, edit, direct, release, wait, object, pods, sizes, shares, roles }) => {
    await release('v2');
    const [label] = Object.keys(FOR_SLUICE);
    edit({ metadata: { labels: { [label]: null } } });
    await wait();
    const before = pods();
    edit({ spec: { strategy: { canary: { trafficRouting: { smi: {} } } } } });
    edit({ metadata: { labels: FOR_SLUICE } });
    await wait();
    await direct(scale(8), 5);
    await direct(ABORT);
    expect([sizes(), shares()]).toEqual([
      { v1: 8, v2: 2 },
      { v1: 75, v2: 25 },
    ]);
    expect(await sluice.status()).toMatchObject({
      phase: 'Degraded',
      message: expect.stringMatching(/InvalidSpec.*smi/),
      wait: { step: 'blocked' },
    });
    expect(object().status.message).toContain('smi');
    expect(pods()).toEqual(expect.arrayContaining(before));

    edit({ spec: { strategy: { canary: { trafficRouting: { smi: null } } } } });
    await wait(200);
    expect([await roles(), sizes()]).toEqual([
      { v1: 'stable', v2: 'aborted' },
      { v1: 8, v2: 0 },
    ]);
  }));

it('a policy that denies every change of the stable ReplicaSet stops no abort, and is told of', () =>
  story(async ({ api, sluice, object, direct, release, shares }) => {
    await release('v2');
    const [patch, stable] = [api.patch.bind(api), `shop-${object().status.stableRS}`];
    api.patch = (kind, namespace, name, ...rest) => {
      if (name === stable) throw new KubeError(403, 'its image is not signed');
      return patch(kind, namespace, name, ...rest);
    };
    await direct(ABORT);
    expect(shares()).toEqual({ v1: 100 });
    expect((await sluice.status()).message).toContain('its image is not signed');
  }));

it('an abort is heard after etcd has been restored, with lower resourceVersions', () =>
  story(async ({ api, direct, release, roles }) => {
    api.version += 100_000;
    await release('v2');
    api.version -= 50_000;
    await direct(ABORT);
    expect(await roles()).toEqual({ v1: 'stable', v2: 'aborted' });
  }));

it('a stable ReplicaSet that is deleted in a pause makes it Degraded until its pods are back', () =>
  story(async ({ api, world, judge, sluice, release, wait, object }) => {
    await release('v2');
    judge.excuseAll();
    world.configure({ podStart: 30_000 });
    api.delete('ReplicaSet', 'lab', `shop-${object().status.stableRS}`);
    await wait(10);
    expect(object().status).toMatchObject({
      phase: 'Degraded',
      message: expect.stringContaining('0 of 4 pods of v1'),
    });
    await wait();
    await sluice.setDatabase('wipe');
    await wait();
    expect(await sluice.status()).toMatchObject({ phase: 'Paused', currentStep: 1 });
  }));

describe.each(Object.keys(STRATEGIES))(
  '%s: an object that loses its label in mid-release',
  (name) => {
    it.each([0.5, 8, 16])('after %d s has nothing left that Argo does not know', (seconds) =>
      story(async ({ api, edit, direct, release, wait }) => {
        await release('v2', 0);
        await direct({ type: 'promoteFull' }, seconds);
        edit({ metadata: { labels: { [Object.keys(FOR_SLUICE)[0]]: null } } });
        await wait();
        const selectors = api.list('Service', 'lab').map(({ spec }) => spec.selector);
        expect(JSON.stringify(selectors)).not.toContain('sluice');
        for (const { metadata, spec } of api.list('ReplicaSet', 'lab')) {
          const overlooked = JSON.parse(
            metadata.annotations['rollout.argoproj.io/ephemeral-metadata'] ?? '{}',
          );
          const { labels, annotations } = spec.template.metadata;
          const marks = Object.keys({ ...labels, ...annotations }).filter((key) =>
            key.includes('sluice'),
          );
          expect(Object.keys({ ...overlooked.labels, ...overlooked.annotations })).toEqual(
            expect.arrayContaining(marks),
          );
        }
      }, STRATEGIES[name]),
    );
  },
);

// The way back to a plain Deployment on the model, with the judge looking on from start to end.
import { ObjectHandover } from '@sluice/intake';
import { FINALIZER } from '@sluice/kubernetes';
import {
  buildModel,
  createObjects,
  FOR_SLUICE,
  ModelSluice,
  tagWorkload,
} from '@sluice/lab-rehearsal';
import { deploymentOf, objectsOf, rolloutOf, type Site } from '@sluice/lab-simulation';
import { isReady, Judge, mergePatch, plainDemand, sleep } from '@sluice/lab-world';
import { TO_DEPLOYMENT } from '@sluice/manifest';
import { RolloutRepository } from '@sluice/saga';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';

const id = { namespace: 'lab', name: 'shop' };
const HASH = 'rollouts-pod-template-hash';
const BARE = { hook: 'none', noProbe: true } as const;
const ALB: Site = { strategy: 'routed', routers: ['alb'], pingPong: true };
const BORROWED: Site = { ...ALB, ...BARE, workloadRef: 'onsuccess' };
const PAUSING = { spec: { strategy: { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } } } };

/** A Rollout object with four pods of v1, and no other pod. */
async function serving(site: Site, rollout = {}) {
  const { clock, api, world } = buildModel();
  const sluice = new ModelSluice(world, clock);
  sluice.id = id;
  const trial = { site, world: {}, rollout };
  const run = (seconds: number) => clock.run(sleep(clock, seconds * 1000));
  const status = () => clock.run(sluice.status());
  const object = () => api.get('Rollout', 'lab', 'shop');
  const pods = (isOwn: boolean) =>
    api.list('Pod', 'lab').filter(({ metadata }) => HASH in metadata.labels === isOwn);
  const until = async (holds: () => unknown) => {
    for (let waited = 0; !(await holds()); waited++) {
      if (waited > 600) throw new Error(`it is stuck: ${(await status())?.message}`);
      await run(1);
    }
  };
  const patch = (kind, change) => api.patch(kind, 'lab', 'shop', change);
  const annotate = (value) =>
    patch('Rollout', { metadata: { annotations: { [TO_DEPLOYMENT]: value } } });

  const empty = site.workloadRef
    ? [mergePatch(deploymentOf(trial), { spec: { replicas: 0 } })]
    : [];
  await createObjects(world, [...objectsOf(site), ...empty]);
  api.create('Rollout', mergePatch(rolloutOf(trial), { metadata: { ...id, labels: FOR_SLUICE } }));
  await run(180);
  const judge = new Judge(world);
  judge.starvation.demand = { ...plainDemand(4), previews: ['shop-canary'] };
  judge.begin();

  const [instance] = Object.values(FOR_SLUICE);
  const repository = new RolloutRepository(sluice.store);
  const handover = new ObjectHandover(
    world.kube,
    repository,
    {},
    instance,
    { namespace: 'argo-rollouts' },
    (ms) => sleep(clock, ms),
  );
  return {
    ...{ api, world, sluice, judge, run, status, object, pods, until, patch, annotate },
    disown: () => clock.run(handover.disown(id, false)),
    remove: () => api.delete('Rollout', 'lab', 'shop'),
    release: (tag: string) => tagWorkload(world, { kind: 'Deployment', name: 'shop' }, tag),
    says: (text: string) => until(async () => (await status())?.message.includes(text)),
    /** Asks as the command does, and applies the Deployment if it is given one. */
    async leave() {
      const { files } = await clock.run(handover.review(id, { direction: 'to-deployment' }));
      await clock.run(handover.toDeployment(id, false));
      for (const { text } of files) api.create('Deployment', parse(text));
    },
    /** The object is gone, and what is left needs no Sluice. */
    async expectPlain() {
      await until(() => !object());
      await run(60);
      expect(judge.violations).toEqual([]);
      expect([pods(true).length, pods(false).filter(isReady).length]).toEqual([0, 4]);
      const routing = ['Service', 'DestinationRule'].flatMap((kind) => api.list(kind, 'lab'));
      expect(JSON.stringify(routing.map(({ spec }) => spec))).not.toMatch(/hash|sluice/);
    },
  };
}

const routed = (router, more = {}): Site => ({ strategy: 'routed', routers: [router], ...more });
const ROLES = {
  roleSelectors: true,
  canaryIngress: 'alb',
  unnamed: { selects: 'stable' },
} as const;
const SITES: Record<string, Site> = {
  'an ALB with ping-pong': ALB,
  'an ALB, with selectors by role': routed('alb', ROLES),
  nginx: routed('nginx'),
  'Istio by host': routed('istio'),
  'Istio by subset': routed('istio-subsets', { roleSelectors: true }),
  'a Gateway': routed('gateway'),
  'a Gateway on an ALB': routed('gateway-alb'),
  'blue-green': { strategy: 'blueGreen', stableIngress: 'alb', canaryIngress: 'nginx' },
  'a canary with no router': { strategy: 'basic' },
  'the same, with a stable Service': { strategy: 'basic', stableIngress: 'nginx' },
};

describe.each(Object.entries(SITES))('with %s, and pods with no hook or probe', (_name, site) => {
  it('a Rollout with its own template leaves to the Deployment that it is given', async () => {
    const { leave, says, remove, expectPlain, object } = await serving({ ...site, ...BARE });
    expect(object().metadata.finalizers).toBeUndefined();
    await leave();
    await says('Deployment shop has taken over');
    remove();
    expect(object()).toBeUndefined();
    await expectPlain();
  });

  it('a deleted Rollout waits for its workloadRef to take over', async () => {
    const { remove, expectPlain } = await serving({ ...site, ...BARE, workloadRef: 'onsuccess' });
    remove();
    await expectPlain();
  });
});

describe('a handover', () => {
  it('goes on after each crash, and through an outage of the database', async () => {
    const { sluice, leave, run, pods, says, remove, expectPlain } = await serving(BORROWED);
    await leave();
    for (let crashes = 0; pods(true).length > 0 && crashes < 100; crashes++) {
      void sluice.crash();
      await run(7);
    }
    await says('has taken over');
    await sluice.setDatabase('down');
    await run(120);
    expect(pods(true)).toEqual([]);
    remove();
    await expectPlain();
  });

  it.each([
    ['as its pods start', 'of its 4 pods ready'],
    ['in the drain', 'draining pods of v1'],
    ['at its end', 'has taken over'],
  ])('can be called off %s', async (_when, message) => {
    const { api, judge, leave, says, annotate, run, pods, object } = await serving(BORROWED);
    await leave();
    await says(message);
    annotate(null);
    await says('v1 serves with 4 pods');
    await run(60);
    expect([pods(true).length, pods(false).length, judge.violations]).toEqual([4, 0, []]);
    expect(JSON.stringify(api.get('Deployment', 'lab', 'shop'))).not.toMatch(/sluice|Probe/);
    expect(object().metadata.finalizers).toEqual([FINALIZER]);
  });

  it('can be called off by a commit that also has a new image', async () => {
    const { judge, sluice, run, leave, says, patch } = await serving(routed('nginx'));
    await leave();
    await says('has taken over');
    const refusal = sluice.execute({ type: 'setImage', container: '*', image: 'shop:v2' });
    await run(1);
    expect(await refusal).toMatchObject({
      message: expect.stringContaining('no release would start'),
    });
    const template = { spec: { containers: [{ name: 'shop', image: 'shop:v2' }] } };
    patch('Rollout', { metadata: { annotations: { [TO_DEPLOYMENT]: null } }, spec: { template } });
    await says('v2 serves with 4 pods');
    expect(judge.violations).toEqual([]);
  });

  it('says that the Deployment is missing', async () => {
    const { annotate, run, status } = await serving(ALB);
    annotate('web');
    await run(60);
    expect((await status()).message).toContain('Deployment web: it does not exist yet');
  });

  it('leaves alone a Deployment of that name with another image', async () => {
    const { api, annotate, says, pods, run } = await serving(ALB);
    const { spec } = deploymentOf({ site: ALB, world: {}, rollout: {} });
    const old = {
      replicas: 0,
      template: { spec: { containers: [{ name: 'shop', image: 'shop:v0' }] } },
    };
    api.create('Deployment', { metadata: id, spec: mergePatch(spec, old) });
    annotate('shop');
    await says('it has other images than v1');
    await run(60);
    expect(pods(false)).toEqual([]);
  });

  it("keeps the Rollout's pods while AWS cannot say that the others are healthy", async () => {
    const { api, world, remove, run, pods, expectPlain } = await serving(BORROWED);
    world.configure({ awsThrottled: true });
    remove();
    await run(600);
    expect(pods(true)).toHaveLength(4);
    const isPinned = (name) => HASH in api.get('Service', 'lab', name).spec.selector;
    // Only the idle lane has been opened to them.
    expect(['shop-ping', 'shop-pong'].map(isPinned)).toEqual([true, false]);
    world.configure({ awsThrottled: false });
    await expectPlain();
  });
});

describe('a Rollout with a workloadRef that is deleted', () => {
  it('in mid-release withdraws the canary first', async () => {
    const { release, status, until, remove, expectPlain } = await serving(BORROWED, PAUSING);
    await release('v2');
    await until(async () => (await status()).phase === 'Paused');
    remove();
    await expectPlain();
  });

  it('does not hand over to a template that was aborted', async () => {
    const story = await serving(BORROWED, PAUSING);
    const { api, release, status, until, run, pods, remove, expectPlain } = story;
    await release('v2');
    await until(async () => (await status()).phase === 'Paused');
    api.patch('Rollout', 'lab', 'shop', { status: { abort: true } }, 'status');
    await run(1);
    remove();
    await run(300);
    expect([pods(false), (await status()).wait.reason]).toEqual([
      [],
      expect.stringContaining('aborted'),
    ]);
    await release('v1');
    await expectPlain();
  });

  it('does not hand over to a template that Git still has after a rollback', async () => {
    const story = await serving(BORROWED);
    const { sluice, patch, release, says, run, pods, disown, remove, expectPlain } = story;
    patch('Rollout', { metadata: { annotations: { 'argocd.argoproj.io/tracking-id': 'a' } } });
    await release('v2');
    await says('v2 serves with 4 pods');
    void sluice.execute({ type: 'rollback' });
    await says('v1 serves with 4 pods');
    await run(120);
    await expect(disown()).rejects.toThrow('a rollback holds against Git: first commit shop=');
    remove();
    await says('v2, which was rolled back: give it that of v1');
    await run(120);
    expect(pods(false)).toEqual([]);
    await release('v1');
    await expectPlain();
  });

  it('does not need the canary Service, if that is deleted with it', async () => {
    const { api, remove, expectPlain } = await serving(
      routed('nginx', { workloadRef: 'onsuccess' }),
    );
    api.delete('Service', 'lab', 'shop-canary');
    remove();
    await expectPlain();
  });

  it('waits for Git to give the Deployment replicas, if that says 0', async () => {
    const { patch, remove, says, expectPlain } = await serving({ ...ALB, workloadRef: 'never' });
    patch('Deployment', { metadata: { annotations: { 'argocd.argoproj.io/tracking-id': 'a' } } });
    remove();
    await says('give it 4 replicas there');
    patch('Deployment', { spec: { replicas: 4 } });
    await expectPlain();
  });

  it('goes at once if its Deployment is deleted too', async () => {
    const { api, remove, run, object } = await serving(BORROWED);
    remove();
    api.delete('Deployment', 'lab', 'shop');
    await run(2);
    expect(object()).toBeUndefined();
  });

  it('gets the Deployment to serve even if its ReplicaSets are taken first', async () => {
    const { api, judge, remove, run, object } = await serving(BORROWED);
    remove();
    for (const { metadata } of api.list('ReplicaSet', 'lab'))
      if (HASH in metadata.labels) api.delete('ReplicaSet', 'lab', metadata.name);
    await run(60);
    expect([object(), judge.whyNotServing()]).toEqual([undefined, undefined]);
  });
});

it.each(['disown', 'the label alone'])('%s takes the finalizer off', async (how) => {
  const { object, patch, disown, run } = await serving(BORROWED);
  patch('Rollout', { metadata: { finalizers: ['other/keep', ...object().metadata.finalizers] } });
  if (how === 'disown') await disown();
  else {
    patch('Rollout', { metadata: { labels: null } });
    await run(5);
  }
  expect(object().metadata.finalizers).toEqual(['other/keep']);
});

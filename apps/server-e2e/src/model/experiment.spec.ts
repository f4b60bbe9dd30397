// The experiment step on the model. The scenarios have its plain course, and the simulator its faults.
import { FOR_SLUICE, syncOnModel } from '@sluice/lab-rehearsal';
import { story } from '@sluice/lab-rehearsal/testing';
import { mergePatch } from '@sluice/lab-world';
import { describe, expect, it } from 'vitest';
import { siteStory } from '../support/site-story';

const HASH = 'rollouts-pod-template-hash';
const templates = [
  { name: 'baseline', specRef: 'stable', weight: 10 },
  { name: 'candidate', specRef: 'canary', weight: 10, service: { name: 'trial' } },
];
const steps = [{ experiment: { templates, duration: '10m' } }, { pause: {} }];
const patch = { spec: { strategy: { canary: { steps } } } };
const neverReady = (version) => ({ images: { [version]: { neverReady: true } } });

const leftovers = ({ api }) => [
  ...api.list('Service', 'lab').filter(({ metadata }) => metadata.labels?.['sluice/experiment']),
  ...api.list('Pod', 'lab').filter(({ metadata }) => metadata.labels['sluice/hash']),
];

describe('an experiment whose pods cannot start', () => {
  it("aborts the release if they are the new version's", () =>
    story(
      async (lab) => {
        lab.world.configure(neverReady('v2'));
        await lab.release('v2', 700);
        expect(lab.object().status.message).toMatch(/RolloutAborted.*experiment's candidate/);
        expect([lab.shares(), leftovers(lab)]).toEqual([{ v1: 100 }, []]);
      },
      { patch },
    ));

  it("pauses it if they are the stable version's, and the plugin's promote goes on", () =>
    story(
      async (lab) => {
        lab.world.configure(neverReady('v1'));
        await lab.release('v2', 700);
        expect(lab.object().status).toMatchObject({
          phase: 'Paused',
          pauseConditions: [{ reason: 'InconclusiveExperiment' }],
          message: 'InconclusiveExperiment',
          conditions: expect.arrayContaining([
            expect.objectContaining({
              type: 'Paused',
              message: expect.stringContaining("experiment's baseline"),
            }),
          ]),
        });
        expect(leftovers(lab)).toEqual([]);
        await lab.direct({ type: 'promote' });
        expect(lab.object().status.currentStepIndex).toBe(1);
      },
      { patch },
    ));
});

it('an experiment leaves alone a Service that has the name of its own', () =>
  story(
    async ({ api, release, direct, object }) => {
      const spec = { selector: { app: 'other' }, ports: [{ port: 80 }] };
      const before = api.create('Service', { metadata: { namespace: 'lab', name: 'trial' }, spec });
      await release('v2');
      expect(object().status.message).toContain('Service trial exists already');
      await direct({ type: 'abort' }, 120);
      expect(api.get('Service', 'lab', 'trial')).toEqual(before);
    },
    { patch },
  ));

it('an abort takes the weights off an experiment while the database is away', () =>
  story(
    async ({ sluice, release, direct, shares }) => {
      await release('v2', 120);
      expect(shares()).toEqual({ v1: 90, v2: 10 });
      await sluice.setDatabase('down');
      await direct({ type: 'abort' }, 120);
      expect(shares()).toEqual({ v1: 100 });
    },
    { patch },
  ));

it('an experiment that went with its Rollout does not come back with the next of that name', () =>
  story(
    async (lab) => {
      const { api, judge, release, wait, manifest, object, recorded } = lab;
      await release('v2', 120);
      api.delete('Rollout', 'lab', 'shop');
      await wait(30);
      api.create('Rollout', mergePatch(manifest, { metadata: { labels: FOR_SLUICE } }));
      for (let seconds = 0; seconds < 120; seconds++) {
        await wait(1);
        expect(
          api.list('Pod', 'lab').filter(({ metadata }) => metadata.labels['sluice/hash']),
        ).toEqual([]);
      }
      expect(object().status.phase).toBe('Healthy');
      expect(leftovers(lab)).toEqual([]);
      await release('v3', 120);
      expect(recorded('ExperimentRunning')).toHaveLength(2);
      // The deletion was an outage, and a wanted one.
      judge.violations.length = 0;
    },
    { patch },
  ));

it('with Istio subsets, each template has one while the route lists it, and a sync keeps those', () =>
  siteStory('istio-subsets', async ({ api, world, edit, release, direct }) => {
    const rule = () => api.get('DestinationRule', 'lab', 'subsets');
    const { spec } = rule();
    edit(patch);
    await release('v2', 200);
    const added = rule().spec.subsets.slice(2);
    const hashOf = ({ name }) => api.get('Service', 'lab', name).spec.selector[HASH];
    expect(added.map(({ name }) => name)).toEqual([expect.stringContaining('baseline'), 'trial']);
    expect(added.map(({ labels }) => labels)).toEqual(
      added.map((each) => ({ [HASH]: hashOf(each) })),
    );
    await syncOnModel(world, 'DestinationRule', 'subsets', { metadata: {}, spec });
    expect(rule().spec.subsets.slice(2)).toEqual(added);
    await direct({ type: 'abort' }, 300);
    expect(rule().spec.subsets.map(({ name }) => name)).toEqual(['stable', 'canary']);
    expect(Object.keys(rule().metadata.annotations)).not.toContain('subsets.sluice/shop');
  }));

describe('an experiment whose lane is called with TLS', () => {
  const tls = { trafficPolicy: { tls: { mode: 'SIMPLE' } } };
  const policy = (...names) => ({ targetRefs: names.map((name) => ({ kind: 'Service', name })) });
  const one = {
    spec: { strategy: { canary: { steps: [{ experiment: { templates: [templates[1]] } }] } } },
  };

  it.each([
    ['istio', 'DestinationRule', { host: 'shop-stable', ...tls }, 0],
    ['istio', 'DestinationRule', { host: '*.lab.svc.cluster.local', ...tls }, 10],
    ['istio-subsets', 'DestinationRule', { host: 'shop.lab.svc.cluster.local', ...tls }, 0],
    ['gateway', 'BackendTLSPolicy', policy('shop-stable', 'shop-canary'), 0],
    ['gateway', 'BackendTLSPolicy', policy('shop-stable', 'shop-canary', 'trial'), 10],
  ])('on %s, with the %s %j, gets %i percent', (router, kind, spec, share) =>
    siteStory(router, async (lab) => {
      lab.api.create(kind, { metadata: { namespace: 'lab', name: 'tls' }, spec });
      lab.edit(one);
      await lab.release('v2', 200);
      const weights = lab
        .recorded('TrafficShifted')
        .map(({ data }) => data.split.experiment?.weights.trial ?? 0);
      expect(Math.max(...weights)).toBe(share);
      if (share > 0) return;
      expect(await lab.sluice.status()).toMatchObject({
        phase: 'Paused',
        message: expect.stringContaining('none does so for trial'),
      });
      expect(leftovers(lab)).toEqual([]);
    }),
  );
});

it.each([
  ['has its own probe', { readinessProbe: { tcpSocket: { port: 8080 } } }, [80, 8080, 9000]],
  ['needs the default probe', {}, [80, 8080]],
])(
  "an experiment's Service has the ports of a container that %s, and Istio is told the lane's",
  (_, probe, expected) =>
    siteStory('istio', async ({ api, edit, wait }) => {
      const ports = [{ containerPort: 8080 }, { containerPort: 9000 }];
      const containers = [{ name: 'shop', image: 'registry.example/shop:v2', ports, ...probe }];
      edit(mergePatch(patch, { spec: { template: { spec: { containers } } } }));
      await wait(200);
      expect(api.get('Service', 'lab', 'trial').spec.ports.map(({ port }) => port)).toEqual(
        expected,
      );
      const [{ route }] = api.get('VirtualService', 'lab', 'mesh').spec.http;
      expect(route.at(-1).destination).toEqual({ host: 'trial', port: { number: 80 } });
    }),
);

it('an experiment whose analysis cannot start gives its requests back, and says why', () =>
  story(async (lab) => {
    const metric = { name: 'up', provider: { web: { url: 'http://{{args.host}}' } } };
    const spec = { args: [{ name: 'host' }], metrics: [metric] };
    lab.api.create('AnalysisTemplate', { metadata: { namespace: 'lab', name: 'up' }, spec });
    const experiment = { templates, analyses: [{ name: 'up', templateName: 'up' }] };
    lab.edit({ spec: { strategy: { canary: { steps: [{ experiment }] } } } });
    await lab.release('v2', 400);
    expect(await lab.sluice.status()).toMatchObject({
      phase: 'Paused',
      message: expect.stringMatching(/an analysis cannot start: .*host/),
    });
    expect([lab.shares(), leftovers(lab)]).toEqual([{ v1: 100 }, []]);
  }));

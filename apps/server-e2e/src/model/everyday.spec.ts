// What makes a release quick and cheap, and where that must stop.
import { foldOne } from '@sluice/saga';
import { createObjects } from '@sluice/lab-rehearsal';
import { canary, story } from '@sluice/lab-rehearsal/testing';
import { objectsOf, rolloutOf } from '@sluice/lab-simulation';
import { declare, mergePatch, siteIngress } from '@sluice/lab-world';
import { deserialize, serialize } from 'node:v8';
import { describe, expect, it, vi } from 'vitest';

const weights = (...all) => all.map((setWeight) => ({ setWeight }));

const site = { strategy: 'routed', routers: ['alb'] };

function onAlb({ steps, more = {}, annotations = {}, objects = [] }, tell) {
  const spec = { replicas: 10, strategy: { canary: { steps, ...more } } };
  const rollout = rolloutOf({ site, world: {}, rollout: { spec } });
  const from = { ...canary, rollout, objects: [...objectsOf(site), ...objects] };
  // A first release would have to pass the gates too, so annotations come after it.
  const annotated = async (lab) => {
    await lab.sluice.submit(mergePatch(lab.manifest, { metadata: { annotations } }));
    await tell(lab);
  };
  return story(annotated, { from, via: 'api' });
}

describe("while the first step's rules are slow to follow, the canary has", () => {
  const gate = JSON.stringify([{ name: 'review', approvals: 1, before: 3 }]);
  it.each([
    ['the pods of the promotion, after weights alone', 10, { steps: weights(10, 30) }],
    [
      'none for what follows a pause',
      3,
      { steps: [...weights(10, 30), { pause: {} }, ...weights(80)] },
    ],
    [
      'none for what follows a gate',
      3,
      { steps: weights(10, 30, 80), annotations: { 'sluice/gates': gate } },
    ],
    [
      'only its own with dynamicStableScale',
      1,
      { steps: weights(10, 30), more: { dynamicStableScale: true } },
    ],
  ])('%s', (_, pods, plan) =>
    onAlb(plan, async ({ world, release, sizes, shares }) => {
      world.configure({ ruleLag: 300_000 });
      await release('v2');
      expect([sizes().v2, shares()]).toEqual([pods, { v1: 100 }]);
    }),
  );

  it('only its own until they are Ready', () =>
    onAlb({ steps: weights(10, 30) }, async ({ world, release, sizes }) => {
      world.configure({ podStart: 300_000 });
      await release('v2');
      expect(sizes().v2).toBe(1);
    }));
});

it('the rules are not read before their usual lag has passed, unless it is for an abort', () =>
  onAlb({ steps: [10, 20].flatMap((each) => [...weights(each), { pause: {} }]) }, async (lab) => {
    lab.world.configure({ ruleLag: 8000 });
    await lab.release('v2');
    const reads = vi.spyOn(lab.world.elbv2, 'describeRules');
    await lab.direct({ type: 'promote' }, 0);
    while (lab.recorded('TrafficShifted').length < 2) await lab.wait(0.1);
    await lab.wait(7);
    expect(reads).not.toHaveBeenCalled();
    expect((await lab.sluice.status()).message).toMatch(/has lately needed \d s/);
    const verified = lab.recorded('TrafficVerified').length;
    await lab.wait(2);
    expect(lab.recorded('TrafficVerified')).toHaveLength(verified + 1);

    await lab.wait();
    reads.mockClear();
    await lab.direct({ type: 'abort' }, 1);
    expect(reads).toHaveBeenCalled();
  }));

it('the time that it took to make the load balancer is not taken for that of a health check', () =>
  onAlb({ steps: weights(10) }, async ({ release, recorded }) => {
    await release('v2');
    const [requested] = recorded('RevisionRequested').slice(-1);
    const { revision } = recorded('ReleaseStarted').at(-1).data;
    const proven = recorded('CapacityVerified').find(({ data }) => data.revision === revision);
    // A label spreads, a pod starts, is registered and passes its check in 3.5 s. The ALB took twice that.
    expect(proven.at - requested.at).toBeLessThan(4500);
  }));

it('in a crowded namespace, a Service that comes in mid-release is drained like the others', () => {
  const serviceFor = (name, app) =>
    declare('Service', name, { selector: { app }, ports: [{ port: 80, targetPort: 8080 }] });
  const labels = { app: 'other' };
  const containers = [{ ...canary.rollout.spec.template.spec.containers[0], image: 'other:1' }];
  const template = { metadata: { labels }, spec: { containers } };
  const objects = [
    declare('Deployment', 'other', { replicas: 1, selector: { matchLabels: labels }, template }),
    ...Array.from({ length: 25 }, (_, n) => `other-${n}`).flatMap((name) => [
      serviceFor(name, 'other'),
      siteIngress({}, 'alb', name, { name, port: { number: 80 } }),
    ]),
  ];
  // The pods' sleep is shorter than this, so they have to leave each Service before they go.
  const annotations = { 'sluice/settle': '20s' };
  return onAlb({ steps: [...weights(20), { pause: {} }], annotations, objects }, async (lab) => {
    const lists = vi.spyOn(lab.world.kube, 'list');
    await lab.release('v2', 120);
    await createObjects(lab.world, [serviceFor('late', 'shop')]);
    await lab.direct({ type: 'promote' }, 300);
    expect(await lab.roles()).toEqual({ v1: 'old', v2: 'stable' });
    expect(lab.recorded('PodDrainStarted').at(-1).data.services).toContain('late');
    const kinds = ['Pod', 'Service', 'Ingress', 'TargetGroupBinding'];
    expect(kinds.filter((kind) => lists.mock.calls.some(([each]) => each === kind))).toEqual([
      'Pod',
    ]);
  });
});

it('a state that has been through a snapshot after any event goes on as the full fold does', () =>
  onAlb({ steps: [...weights(20), { pause: {} }] }, async ({ sluice, release, direct }) => {
    await release('v2');
    await release('v3');
    await direct({ type: 'abort' });
    await direct({ type: 'retry' });
    await direct({ type: 'promoteFull' }, 300);
    const { events } = await sluice.store.read('lab/shop', 0);
    const stored = events.reduce(
      (state, each) => deserialize(serialize(foldOne(state, each))),
      undefined,
    );
    expect(events.length).toBeGreaterThan(60);
    expect(stored).toStrictEqual(events.reduce(foldOne, undefined));
  }));

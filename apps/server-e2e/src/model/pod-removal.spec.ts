// What a scenario cannot check of how pods go: the objects themselves.
import { loadScenario, openModelStage, rehearse } from '@sluice/lab-rehearsal';
import { mergePatch } from '@sluice/lab-world';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';

const base = await loadScenario(
  join(import.meta.dirname, '../../../../scenarios/no-probe-slow-start.yaml'),
);
const defaults = (value) => ({ metadata: { annotations: { 'sluice/pod-defaults': value } } });
const healthy = (v1) => ({ until: { phase: 'Healthy', pods: { v1 } } });

/** Its first pods are as an earlier controller made them: with no hook. */
async function play(steps, { objects = [], watch = () => undefined } = {}) {
  let world;
  const verdict = await rehearse(
    {
      ...base,
      rollout: mergePatch(base.rollout, defaults('false')),
      objects: [...base.objects, ...objects],
      script: steps.map((step, line) => ({ step, line })),
    },
    openModelStage,
    { onStart: ({ stage, judge }) => watch((world = stage.world), judge) },
  );
  expect(verdict.failures).toEqual([]);
  return world;
}

describe('pods that were made with no hook', () => {
  it('keep running when their ReplicaSet is given one, and later go with no drop', async () => {
    const world = await play([{ patch: defaults(null) }, healthy(4), { scale: 1 }, healthy(1)]);
    expect(world.kubelet.everRan()).toHaveLength(4);
    const [replicaSet, ...others] = world.mirror.all('ReplicaSet');
    expect(others).toEqual([]);
    expect(replicaSet.spec.template.spec).toMatchObject({
      terminationGracePeriodSeconds: 32,
      containers: [
        {
          lifecycle: { preStop: { sleep: { seconds: 2 } } },
          readinessProbe: { tcpSocket: { port: 8080 } },
        },
      ],
    });
  });

  it('keep every label that a NetworkPolicy could select, and leave the Service as it was', async () => {
    const seen = new Set();
    const watch = ({ mirror }) =>
      mirror.on('Pod', (pod) => pod && seen.add(pod.metadata.labels.app));
    const world = await play([{ scale: 2 }, healthy(2)], { watch });
    expect([...seen]).toEqual(['shop']);
    const { metadata, spec } = world.mirror.get('Service', 'shop');
    expect([spec.selector, metadata.annotations ?? {}]).toEqual([{ app: 'shop' }, {}]);
  });

  it("leave a Service that they share without taking another workload's pods out", async () => {
    const { selector, template } = mergePatch(base.rollout.spec, {
      selector: { matchLabels: { track: 'other' } },
      template: { metadata: { labels: { track: 'other' } } },
    });
    const containers = [{ ...template.spec.containers[0], image: 'shop:other' }];
    const spec = { replicas: 2, selector, template: { ...template, spec: { containers } } };
    const objects = [{ kind: 'Deployment', metadata: { name: 'other' }, spec }];
    const counts = new Set();
    const watch = ({ mirror }) =>
      mirror.on('EndpointSlice', ({ endpoints }) =>
        counts.add(endpoints.filter(({ targetRef }) => /^other/.test(targetRef.name)).length),
      );
    await play([{ scale: 2 }, healthy(2)], { objects, watch });
    expect([...counts]).toEqual([2]);
  });

  it('begin their drain again if a sync puts the selector back', async () => {
    let isSynced = false;
    const watch = ({ mirror, kube, clock, namespace }) =>
      mirror.on('Service', ({ spec }) => {
        if (isSynced || !spec.selector['serving.sluice/shop']) return;
        isSynced = true;
        const selector = { 'serving.sluice/shop': null };
        clock.after(2000, () => kube.patch('Service', namespace, 'shop', { spec: { selector } }));
      });
    await play([{ scale: 2 }, healthy(2)], { watch });
    expect(isSynced).toBe(true);
  });

  it('are put back if the pods that were to take over fail first', async () => {
    let chosen;
    const watch = ({ mirror }, judge) =>
      mirror.on('Pod', (pod) => {
        if (chosen || !pod?.metadata.annotations?.['drain.sluice/shop']) return;
        chosen = pod.metadata.name;
        judge.breakPods('v2');
      });
    const world = await play(
      [{ patch: defaults(null), deploy: 'v2' }, { hold: { for: 40_000, minPods: { v1: 4 } } }],
      { watch },
    );
    const [{ endpoints }] = world.mirror.all('EndpointSlice');
    expect(endpoints.map(({ targetRef }) => targetRef.name)).toContain(chosen);
  });

  it('stay for as long as AWS does not say that they have left', async () => {
    await play([
      { world: { awsThrottled: true } },
      { scale: 2 },
      { hold: { for: 60_000, pods: { v1: 4 } } },
      { world: { awsThrottled: false } },
      healthy(2),
    ]);
  });
});

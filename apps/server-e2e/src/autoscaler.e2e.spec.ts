import { openStageOn, RealCluster, serveResourceMetrics } from '@sluice/lab-real';
import { loadScenario, Player } from '@sluice/lab-rehearsal';
import { Judge } from '@sluice/lab-world';
import { expect, it, onTestFinished } from 'vitest';

const patience = { timeout: 90_000, interval: 200 };

it("a canary's extra pods do not drive a real autoscaler with a memory target, and real use does", async () => {
  const cluster = await RealCluster.start();
  onTestFinished(() => cluster.stop());
  // Four pods are just enough. Counted with the canary's two, they would call for six.
  let memory = '85Mi';
  onTestFinished(await serveResourceMetrics(cluster.plane, () => ({ memory })));
  const stage = await openStageOn(cluster, { via: 'object' });
  onTestFinished(stage.close);
  const { kube, namespace } = stage.world;
  const player = new Player(
    await loadScenario('scenarios/gateway-supersede.yaml'),
    stage,
    new Judge(stage.world),
  );
  await player.setUp();
  const target = { type: 'AverageValue', averageValue: '100Mi' };
  await kube.create('HorizontalPodAutoscaler', {
    metadata: { namespace, name: 'shop' },
    spec: {
      scaleTargetRef: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name: 'shop' },
      minReplicas: 1,
      maxReplicas: 6,
      metrics: [{ type: 'Resource', resource: { name: 'memory', target } }],
    },
  });
  const autoscaler = async () =>
    (await kube.get('HorizontalPodAutoscaler', namespace, 'shop')).status;
  const replicas = async () => (await kube.get('Rollout', namespace, 'shop')).spec.replicas;
  const reads = (averageValue) => ({
    currentMetrics: [{ resource: { current: { averageValue } } }],
  });
  await expect.poll(autoscaler, patience).toMatchObject(reads(memory));

  await player.play({ deploy: 'v2' });
  await player.play({ until: { phase: 'Paused', traffic: { v2: 25 } } });
  await player.play('promote');
  await player.play({ until: { phase: 'Paused', traffic: { v2: 50 }, pods: { v1: 4, v2: 2 } } });
  memory = '86Mi';
  await expect.poll(autoscaler, patience).toMatchObject(reads(memory));
  expect(await autoscaler()).toMatchObject({ desiredReplicas: 4 });
  expect(await replicas()).toBe(4);

  memory = '150Mi';
  await expect.poll(replicas, patience).toBe(6);
  await player.play({ until: { pods: { v1: 6, v2: 3 } } });
});

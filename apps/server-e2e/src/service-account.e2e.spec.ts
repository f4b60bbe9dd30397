import { connectKubernetes } from '@sluice/kubernetes';
import { openStageOn, RealCluster } from '@sluice/lab-real';
import { expect, it, onTestFinished } from 'vitest';

it("a stage's server is refused what the chart does not grant, and the stage then fails", async () => {
  const cluster = await RealCluster.start();
  onTestFinished(() => cluster.stop());
  const { world, controller, close } = await openStageOn(cluster, {});
  onTestFinished(close);
  const kube = connectKubernetes(controller.settings.KUBECONFIG);
  const statusOf = (call) =>
    call.then(
      () => 'allowed',
      ({ status }) => status,
    );

  expect(await statusOf(kube.get('Secret', world.namespace, 'any'))).toBe('allowed');
  expect(await statusOf(kube.list('Service', 'default'))).toBe('allowed');
  expect(await statusOf(kube.get('Secret', 'default', 'any'))).toBe(403);
  expect(await statusOf(kube.patch('Service', 'default', 'kubernetes', {}))).toBe(403);
  expect(await statusOf(kube.list('Secret', world.namespace))).toBe(403);
  expect(await statusOf(kube.delete('Service', world.namespace, 'any'))).toBe(403);
  await expect(close()).rejects.toThrow(/lacks the right to "get" resource "secrets" named "any"/);
});

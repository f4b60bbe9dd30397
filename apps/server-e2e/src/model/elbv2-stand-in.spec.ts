import { loadScenario, openModelStage, rehearse } from '@sluice/lab-rehearsal';
import { join } from 'node:path';
import { expect, it } from 'vitest';

const SCENARIO = join(import.meta.dirname, '../../../../scenarios/supersede-burst.yaml');

it("leads from an Ingress's host name to its target groups by their tags", async () => {
  const stage = await openModelStage({});
  const { elbv2, kube } = stage.world;
  const verdict = await rehearse(
    { ...(await loadScenario(SCENARIO)), script: [] },
    async () => stage,
  );
  // Those of the set-up are not counted, and a rollout at rest makes none.
  expect(elbv2.calls).toBeGreaterThan(0);
  expect(verdict).toMatchObject({ passed: true, awsCalls: 0 });

  const [{ hostname }] = (await kube.get('Ingress', 'lab', 'shop')).status.loadBalancer.ingress;
  const { LoadBalancers } = await elbv2.describeLoadBalancers({});
  const { LoadBalancerArn } = LoadBalancers.find(({ DNSName }) => DNSName === hostname);
  const { TargetGroups } = await elbv2.describeTargetGroups({ LoadBalancerArn });
  const ResourceArns = TargetGroups.map(({ TargetGroupArn }) => TargetGroupArn);
  const tags = (await elbv2.describeTags({ ResourceArns })).TagDescriptions.flatMap(
    ({ Tags }) => Tags,
  );
  const resources = tags.filter(({ Key }) => Key === 'ingress.k8s.aws/resource');
  expect(resources.map(({ Value }) => Value).sort()).toEqual([
    'lab/shop-shop-ping:80',
    'lab/shop-shop-pong:80',
  ]);
});

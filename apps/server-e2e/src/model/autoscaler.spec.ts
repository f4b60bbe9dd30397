import { KubeError } from '@sluice/kubernetes';
import { story } from '@sluice/lab-rehearsal/testing';
import { expect, it } from 'vitest';

const patch = { spec: { strategy: { canary: { steps: [{ setWeight: 100 }, { pause: {} }] } } } };

function autoscaler(api, name, averageUtilization) {
  const scaleTargetRef = { kind: 'Rollout', name: 'shop' };
  const metrics = [{ resource: { name, target: { averageUtilization: 100 } } }];
  api.create('HorizontalPodAutoscaler', {
    metadata: { namespace: 'lab', name: 'shop' },
    spec: { scaleTargetRef, metrics },
  });
  const currentMetrics = [{ resource: { name, current: { averageUtilization } } }];
  api.patch('HorizontalPodAutoscaler', 'lab', 'shop', { status: { currentMetrics } }, 'status');
}

it.for([
  ['memory', 85, 4],
  ['memory', 65, 6],
  ['memory', 40, 8],
  ['cpu', 85, 8],
])(
  'with %s at %i percent of its target, an autoscaler is shown %i of 8 pods',
  ([name, use, shown]) =>
    story(
      async ({ api, release, object }) => {
        autoscaler(api, name, use);
        await release('v2');
        const { selector, HPAReplicas } = object().status;
        const hidden = selector.includes('!sluice/surplus')
          ? api.list('Pod', 'lab', { 'sluice/surplus': 'true' })
          : [];
        expect([HPAReplicas, 8 - hidden.length]).toEqual([shown, shown]);
        expect(hidden.map(({ spec }) => spec.containers[0].image).join()).not.toContain('v2');
      },
      { patch },
    ),
);

it('the status goes on where Sluice may not list autoscalers', () =>
  story(
    async ({ api, release, object }) => {
      const list = api.list.bind(api);
      api.list = (kind, ...rest) => {
        if (kind === 'HorizontalPodAutoscaler') throw new KubeError(403, 'forbidden');
        return list(kind, ...rest);
      };
      await release('v2');
      expect(object().status.phase).toBe('Paused');
    },
    { patch },
  ));

import { buildModel, createObjects } from '@sluice/lab-rehearsal';
import { declare, sleep } from '@sluice/lab-world';
import { describe, expect, it } from 'vitest';
import { TrialJudge } from './trial-judge';

function lane(version) {
  const labels = { version };
  const containers = [{ name: 'web', image: `shop:${version}`, ports: [{ containerPort: 8080 }] }];
  return [
    declare('ReplicaSet', version, {
      replicas: 1,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    }),
    declare('Service', version, { selector: labels, ports: [{ port: 80, targetPort: 8080 }] }),
  ];
}

const backend = (name, weight) => ({ kind: 'Service', name, weight });

describe('a lane whose pods the world has broken', () => {
  it.each([
    ['keeps weight 0', [backend('v1', 0)]],
    ['is taken off the route', []],
  ])('is no longer excused if it gets the share of a sound one that %s', async (_, others) => {
    const { clock, world } = buildModel();
    const judge = new TrialJudge(world);
    const spec = { to: backend('v2', 20), alternateBackends: [backend('v1', 80)] };
    const story = async () => {
      await createObjects(world, [...lane('v1'), ...lane('v2'), declare('Route', 'front', spec)]);
      await sleep(clock, 30_000);
      judge.begin();
      judge.breakPods('v2');
      await sleep(clock, 30_000);
      expect(judge.violations).toEqual([]);

      await world.kube.patch('Route', world.namespace, 'front', {
        spec: { to: backend('v2', 100), alternateBackends: others },
      });
      await sleep(clock, 30_000);
    };
    await clock.run(story());
    expect(judge.violations.map(({ kind }) => kind)).toEqual(['dropped']);
  });
});

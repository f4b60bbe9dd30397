import type { PodOverlay } from '@sluice/domain';
import { expect, it } from 'vitest';
import { overlayPatch, overlaidAffinity, overlaidMetadata, withoutOverlay } from './pod-overlay';
import { withDefaults } from './pod-defaults';

const template = {
  metadata: { labels: { app: 'shop', tier: 'web' }, annotations: {} },
  spec: { containers: [{ name: 'shop', image: 'shop:v1' }] },
};
const plain: PodOverlay = { pairs: [], minReadySeconds: 0 };
const canary: PodOverlay = {
  ...plain,
  role: { labels: { role: 'canary' }, annotations: { note: 'new' } },
  pairs: ['one.two.7'],
  avoid: { revision: 'one', how: 'required' },
};

it('takes off what it put on, and nothing that others put on', () => {
  const pod = overlaidMetadata(template, { injected: 'yes' }, canary);
  expect(overlayPatch(pod, template, plain)).toEqual({
    labels: { role: null, 'pair.sluice/one.two.7': null },
    annotations: {
      note: null,
      'sluice/role': null,
      'sluice/role-labels': null,
      'sluice/role-annotations': null,
    },
  });
});

it("gives back the template's own value of a label that a role had replaced", () => {
  const pod = overlaidMetadata(template, {}, { ...plain, role: { labels: { tier: 'preview' } } });
  expect(overlayPatch(pod, template, plain)).toMatchObject({ labels: { tier: 'web' } });
});

it('recovers a template from its ReplicaSet', () => {
  const own = { 'sluice/rollout': 'shop', 'rollouts-pod-template-hash': 'two' };
  const affinity = overlaidAffinity(template, canary);
  const found = withoutOverlay({
    metadata: overlaidMetadata(template, own, canary),
    spec: { ...template.spec, affinity },
  });
  expect(JSON.stringify(affinity)).toContain('"one"');
  expect(JSON.stringify(found)).not.toContain('"one"');
  expect(found.metadata).toEqual(template.metadata);
});

it('recovers a template from one with an added hook and probe, and keeps what was its own', () => {
  const own = { name: 'proxy', image: 'proxy:1', lifecycle: { preStop: { httpGet: {} } } };
  const app = { ...template.spec.containers[0], lifecycle: { postStart: { httpGet: {} } } };
  const spec = { terminationGracePeriodSeconds: 10, containers: [app, own] };
  const added = withDefaults(spec, { sleepSeconds: 30, probe: { container: 'shop', port: 80 } });
  expect(added.spec).toMatchObject({
    terminationGracePeriodSeconds: 40,
    containers: [{ lifecycle: { postStart: {}, preStop: { sleep: { seconds: 30 } } } }, own],
  });
  const metadata = { ...template.metadata, annotations: added.annotations };
  expect(withoutOverlay({ metadata, spec: added.spec })).toEqual({
    metadata: template.metadata,
    spec,
  });
});

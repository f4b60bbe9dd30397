import { describe, expect, it } from 'vitest';
import { buildModel } from '../model/model-stage';
import { ObjectController } from './object-controller';

const labels = { app: 'shop' };
const template = (tag, more = {}) => ({
  metadata: { labels: { ...labels, ...more } },
  spec: { containers: [{ name: 'shop', image: `shop:${tag}` }] },
});
const manifest = (spec = {}) => ({
  metadata: { namespace: 'lab', name: 'shop' },
  spec: {
    selector: { matchLabels: labels },
    template: template('v2'),
    strategy: { canary: { steps: [{ setWeight: 25 }, { pause: {} }] } },
    ...spec,
  },
});

/** A Rollout that no controller serves, with the status that one might have left. */
async function unserved(status = {}, spec = {}) {
  const { api, world } = buildModel();
  const user = new ObjectController(world, undefined);
  await user.apply(manifest(spec));
  api.patch('Rollout', 'lab', 'shop', { status }, 'status');
  return { api, user, live: () => api.get('Rollout', 'lab', 'shop') };
}

const paused = { controllerPause: true, pauseConditions: [{ reason: 'CanaryPauseStep' }] };
const inconclusive = { currentStepAnalysisRunStatus: { status: 'Inconclusive' } };

describe('a user with only the Rollout object', () => {
  it.each([
    ['promote', { ...paused, currentStepIndex: 1 }, { controllerPause: true, currentStepIndex: 1 }],
    ['promote', { currentStepIndex: 0 }, { currentStepIndex: 1 }],
    ['promote', { currentStepIndex: 2 }, { currentStepIndex: 2 }],
    [
      'promote',
      { ...paused, canary: inconclusive, currentStepIndex: 0 },
      { controllerPause: false, canary: inconclusive, currentStepIndex: 1 },
    ],
    ['promoteFull', { currentPodHash: 'b' }, { currentPodHash: 'b', promoteFull: true }],
    ['promoteFull', { currentPodHash: 'a', stableRS: 'a' }, { currentPodHash: 'a', stableRS: 'a' }],
    ['abort', {}, { abort: true }],
    ['retry', { abort: true }, { abort: false }],
  ])('%s turns the status %j into %j', async (type, before, after) => {
    const { user, live } = await unserved(before);
    await user.direct({ type });
    expect(live().status).toEqual(after);
  });

  it('applies a manifest over what other verbs wrote, and removes what it no longer has', async () => {
    const { user, live } = await unserved({}, { minReadySeconds: 5 });
    await user.direct({ type: 'scale', replicas: 8 });
    await user.direct({ type: 'pause' });
    await user.apply(manifest({ template: template('v3') }));
    expect(live().spec).toEqual(
      manifest({ template: template('v3'), replicas: 8, paused: true }).spec,
    );
  });

  it('undoes to the template of the second newest ReplicaSet that the Rollout owns', async () => {
    const { api, user, live } = await unserved({}, { template: template('v3', { new: 'yes' }) });
    const { uid } = live().metadata;
    for (const [revision, owner] of [uid, 'another', uid].entries()) {
      const name = `v${revision + 1}`;
      const annotations = { 'rollout.argoproj.io/revision': String(revision + 1) };
      const ownerReferences = [{ uid: owner, controller: true }];
      api.create('ReplicaSet', {
        metadata: { namespace: 'lab', name, labels, annotations, ownerReferences },
        spec: {
          replicas: 0,
          selector: { matchLabels: labels },
          template: template(name, { 'rollouts-pod-template-hash': name }),
        },
      });
    }
    await user.direct({ type: 'undo' });
    expect(live().spec.template).toEqual(template('v1'));
  });

  it.each([{ type: 'scale', replicas: 8 }, { type: 'promote' }])(
    'does not believe a phase from before a $type',
    async (command) => {
      const { user } = await unserved({ ...paused, phase: 'Paused', observedGeneration: '1' });
      expect((await user.status()).phase).toBe('Paused');
      await user.direct(command);
      expect((await user.status()).phase).toBe('Progressing');
    },
  );
});

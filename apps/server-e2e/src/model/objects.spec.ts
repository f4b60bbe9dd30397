// Rollout objects on the model. Scenarios cover releases through them; these are the corners.
import { FOR_SLUICE, loadScenario } from '@sluice/lab-rehearsal';
import { image, story } from '@sluice/lab-rehearsal/testing';
import { mergePatch } from '@sluice/lab-world';
import { describe, expect, it } from 'vitest';

const blueGreen = await loadScenario('scenarios/blue-green-abort-and-retry.yaml');
const HASH = 'rollouts-pod-template-hash';
const NO_LABEL = { metadata: { labels: { [Object.keys(FOR_SLUICE)[0]]: null } } };

describe('what an object shows', () => {
  it('includes an Event for each pause, abort and retry, once', () =>
    story(async ({ api, kubectl, release, wait }) => {
      await release('v2');
      for (const type of ['promote', 'abort', 'retry'])
        await kubectl.run({ type }).then(() => wait());
      const told = api.list('Event', 'lab').map(({ type, reason }) => `${type} ${reason}`);
      expect(told.filter((each) => /Paused|Aborted|Retry/.test(each))).toEqual([
        'Normal RolloutPaused',
        'Normal RolloutPaused',
        'Warning RolloutAborted',
        'Normal RolloutRetry',
        'Normal RolloutPaused',
      ]);
    }));

  it("counts only the active side's pods as ready in blue-green", () =>
    story(
      async ({ release, object }) => {
        await release('v2');
        const { replicas, updatedReplicas, readyReplicas } = object().status;
        expect(updatedReplicas).toBeGreaterThan(0);
        expect(readyReplicas).toBe(replicas - updatedReplicas);
      },
      { from: blueGreen },
    ));
});

describe('an invalid spec', () => {
  it('can still be paused and scaled', () =>
    story(async ({ edit, sluice, wait, pods }) => {
      edit({ spec: { strategy: { canary: { steps: [{ setWeight: 150 }] } } } });
      await wait();
      edit({ spec: { paused: true, replicas: 6 } });
      await wait();
      expect(await sluice.status()).toMatchObject({ paused: true, phase: 'Degraded' });
      expect(pods()).toHaveLength(6);
      edit({ spec: { paused: false, strategy: { canary: { steps: [] } } } });
      await wait();
      expect(await sluice.status()).toMatchObject({ paused: false, phase: 'Healthy' });
      expect(pods()).toHaveLength(6);
    }));
});

describe('patches of the status', () => {
  it('count once, whoever reads them and however often', () =>
    story(async ({ kubectl, sluice, release, wait, object, recorded }) => {
      await release('v2');
      expect(object().status).toMatchObject({
        phase: 'Paused',
        currentStepIndex: 1,
        controllerPause: true,
      });
      await kubectl.run({ type: 'promote' });
      await sluice.crash();
      await wait();
      expect(object().status).toMatchObject({ phase: 'Paused', currentStepIndex: 3 });
      expect(recorded('StepCompleted').map(({ data }) => data.index)).toEqual([0, 1, 2]);
    }));

  it('wait for the database, and keep their order', () =>
    story(async ({ kubectl, sluice, release, wait, object, recorded }) => {
      await release('v2');
      await sluice.setDatabase('down');
      for (const direction of [
        { type: 'abort' },
        { type: 'retry' },
        { type: 'abort' },
        image('v3'),
      ])
        await kubectl.run(direction);
      await wait();
      await sluice.setDatabase('up');
      await wait(120);
      expect([recorded('ReleaseAborted').length, recorded('RetryRequested').length]).toEqual([
        2, 1,
      ]);
      expect(object().status).toMatchObject({
        phase: 'Paused',
        message: 'CanaryPauseStep',
        conditions: expect.arrayContaining([
          expect.objectContaining({ type: 'Paused', message: expect.stringContaining('v3') }),
        ]),
      });
      expect(object().status.abort).toBeUndefined();
    }));

  it('promote no revision but the one that they were made for', () =>
    story(async ({ kubectl, sluice, release, wait, object }) => {
      await release('v2');
      await sluice.setDatabase('down');
      await kubectl.run(image('v3'));
      await kubectl.run({ type: 'promoteFull' });
      await sluice.setDatabase('up');
      await wait(120);
      expect(object().status).toMatchObject({ phase: 'Paused', currentStepIndex: 1 });
    }));
});

it('an object at rest is not written to', () =>
  story(async ({ wait, object }) => {
    const before = object();
    await wait(3600);
    expect(object()).toBe(before);
    expect(before.status).toMatchObject({
      phase: 'Healthy',
      observedGeneration: '1',
      HPAReplicas: 4,
      selector: 'app=shop',
    });
  }));

it('an invalid spec is Degraded, and leaves what serves alone until it is mended', () =>
  story(async ({ edit, wait, object, pods, recorded }) => {
    const before = pods();
    edit({ spec: { replicas: 1, strategy: { canary: { steps: [{ plugin: {} }] } } } });
    await wait();
    expect(object().status).toMatchObject({
      phase: 'Degraded',
      message: expect.stringMatching(/^InvalidSpec: spec.strategy.canary.steps\[0\].plugin/),
    });
    expect([pods(), recorded('CommandRefused').length]).toEqual([before, 1]);
    edit({ spec: { replicas: 5, strategy: { canary: { steps: [] } } } });
    await wait();
    expect(object().status).toMatchObject({ phase: 'Healthy', readyReplicas: 5 });
  }));

describe('the API', () => {
  it('writes its changes to the object, and an edit of something else does not take them back', () =>
    story(async ({ sluice, edit, wait, object, recorded }) => {
      await sluice.execute(image('v2'));
      edit({ spec: { minReadySeconds: 1 } });
      await sluice.execute(image('v3'));
      await sluice.execute({ type: 'scale', replicas: 6 });
      await wait();
      expect(object().spec).toMatchObject({
        replicas: 6,
        template: { spec: { containers: [{ image: image('v3').image }] } },
      });
      expect(recorded('RevisionRequested')).toHaveLength(3);
      expect(await sluice.execute({ type: 'remove' })).toMatchObject({ result: 'refused' });
    }));

  it('leaves alone what Argo CD would revert, unless the rollout opts in', () =>
    story(
      async ({ sluice, edit, wait }) => {
        expect(await sluice.execute(image('v2'))).toMatchObject({
          result: 'refused',
          message: expect.stringContaining('in Git'),
        });
        edit({ metadata: { annotations: { 'sluice/allow-api-edits': 'true' } } });
        await wait(1);
        expect(await sluice.execute(image('v2'))).toMatchObject({ result: 'accepted' });
      },
      {
        patch: {
          metadata: {
            annotations: { 'argocd.argoproj.io/tracking-id': 'shop:argoproj.io/Rollout:lab/shop' },
          },
        },
      },
    ));
});

describe('as under Argo', () => {
  it('the first release ends on ping, and a Rollout that has never paused has no such condition', () =>
    story(async ({ object }) => {
      const { canary, conditions } = object().status;
      expect(canary.stablePingPong).toBe('ping');
      expect(conditions.map(({ type }) => type)).not.toContain('Paused');
    }));

  it("an aborted revision's pods stay for their delay, though a newer image comes", () =>
    story(
      async ({ release, direct, wait, sizes }) => {
        await release('v2');
        await direct({ type: 'abort' }, 30);
        await release('v3', 120);
        expect(sizes()).toEqual({ v1: 4, v2: 1, v3: 1 });
        await wait(200);
        expect(sizes()).toEqual({ v1: 4, v2: 0, v3: 1 });
      },
      { patch: { spec: { strategy: { canary: { abortScaleDownDelaySeconds: 300 } } } } },
    ));
});

describe('beside Argo', () => {
  const viaApi = ({ sluice, manifest }) => sluice.apply(manifest);

  it('a rollout with no object stays pinned when Argo takes the hash out, and does not fight', () =>
    story(
      async ({ api, sluice, wait }) => {
        await sluice.execute(image('v2'));
        await wait();
        const stripped = api.patch('Service', 'lab', 'shop-ping', {
          spec: { selector: { [HASH]: null } },
        });
        await wait();
        expect(api.get('Service', 'lab', 'shop-ping')).toBe(stripped);
        expect(api.list('Pod', 'lab', stripped.spec.selector)).toHaveLength(4);
      },
      { setUp: viaApi },
    ));

  it('an object takes over from the API in mid-release', () =>
    story(
      async ({ sluice, kubectl, manifest, wait, object }) => {
        await sluice.execute(image('v2'));
        const template = JSON.parse(JSON.stringify(manifest.spec.template).replace(':v1', ':v2'));
        await kubectl.apply(
          mergePatch(manifest, { metadata: { labels: FOR_SLUICE }, spec: { template } }),
        );
        await wait();
        await kubectl.run({ type: 'promoteFull' });
        await wait();
        expect(object().status).toMatchObject({
          phase: 'Healthy',
          updatedReplicas: 4,
          replicas: 4,
        });
      },
      { setUp: viaApi },
    ));

  /** As Argo leaves a rollout: its own hash, the API server's defaults, and a claim on the Ingress. */
  function underArgo({ api, manifest }) {
    const { metadata } = api.create('Rollout', manifest);
    const labels = { app: 'shop', [HASH]: '8c5c9b4f' };
    const spec = { ...manifest.spec.template.spec, dnsPolicy: 'ClusterFirst', securityContext: {} };
    const ownerReferences = [
      { kind: 'Rollout', name: 'shop', uid: metadata.uid, controller: true },
    ];
    api.create('ReplicaSet', {
      metadata: {
        namespace: 'lab',
        name: 'shop-8c5c9b4f',
        labels,
        ownerReferences,
        annotations: { 'rollout.argoproj.io/revision': '7' },
      },
      spec: {
        replicas: 4,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec },
      },
    });
    api.patch('Service', 'lab', 'shop-ping', { spec: { selector: labels } });
    const TargetGroups = ['ping', 'pong'].map((lane, index) => ({
      ServiceName: `shop-${lane}`,
      ServicePort: '80',
      Weight: index ? 0 : 100,
    }));
    const annotations = {
      'alb.ingress.kubernetes.io/actions.shop-root': JSON.stringify({
        Type: 'forward',
        ForwardConfig: { TargetGroups },
      }),
      'rollouts.argoproj.io/managed-alb-annotations': '{"shop":["a"],"till":["b"]}',
    };
    api.patch('Ingress', 'lab', 'shop', { metadata: { annotations } });
    const status = { stableRS: '8c5c9b4f', currentPodHash: '8c5c9b4f', observedGeneration: '1' };
    api.patch('Rollout', 'lab', 'shop', { status }, 'status');
  }

  it('the label alone takes a rollout over, even with an edit, and no pod is restarted', () =>
    story(
      async ({ api, edit, wait, pods, object, release }) => {
        const before = pods();
        edit({ metadata: { labels: FOR_SLUICE }, spec: { revisionHistoryLimit: 3 } });
        await wait();
        expect(pods()).toEqual(before);
        expect(object().status).toMatchObject({
          phase: 'Healthy',
          stableRS: '8c5c9b4f',
          canary: { stablePingPong: 'ping' },
        });
        const marks = (kind, name) => api.get(kind, 'lab', name).metadata.annotations;
        expect(marks('Ingress', 'shop')['rollouts.argoproj.io/managed-alb-annotations']).toBe(
          '{"till":["b"]}',
        );
        expect(marks('Service', 'shop-ping')['argo-rollouts.argoproj.io/managed-by-rollouts']).toBe(
          'shop',
        );
        await release('v2');
        expect(
          marks('ReplicaSet', `shop-${object().status.currentPodHash}`)[
            'rollout.argoproj.io/revision'
          ],
        ).toBe('8');
      },
      { setUp: underArgo },
    ));

  it('from Argo has no Event for a release that is past, so nobody is notified of one', () =>
    story(
      async ({ api, edit, wait, object }) => {
        edit({ metadata: { labels: FOR_SLUICE } });
        await wait();
        expect(object().status.phase).toBe('Healthy');
        // The idle lane's Service is pinned now.
        const reasons = api.list('Event', 'lab').map(({ reason }) => reason);
        expect(reasons).toEqual(['RolloutAdopted', 'SwitchService']);
      },
      { setUp: underArgo },
    ));

  it('without the label Sluice writes nothing more, and with it again goes on from the cluster', () =>
    story(async ({ api, edit, wait, pods, object, sluice }) => {
      edit(NO_LABEL);
      const [{ metadata }] = api.list('ReplicaSet', 'lab');
      api.patch('ReplicaSet', 'lab', metadata.name, { spec: { replicas: 5 } });
      edit({ spec: { replicas: 5 } });
      await wait();
      const before = pods();
      expect([before.length, await sluice.status()]).toEqual([5, undefined]);
      edit({ metadata: { labels: FOR_SLUICE } });
      await wait();
      expect([pods(), object().status.phase]).toEqual([before, 'Healthy']);
    }));
});

it('a deleted object does not get its ReplicaSet back', () =>
  story(async ({ api, judge, wait, recorded }) => {
    judge.excuseAll();
    api.delete('Rollout', 'lab', 'shop');
    api.delete('ReplicaSet', 'lab', api.list('ReplicaSet', 'lab')[0].metadata.name);
    await wait();
    expect([api.list('ReplicaSet', 'lab'), recorded('ObjectDisowned').length]).toEqual([[], 1]);
  }));

describe('apply, once the object has gone', () => {
  const withImage = (manifest, tag) =>
    JSON.parse(JSON.stringify(manifest).replace(':v1', `:${tag}`));
  const roles = async (sluice) =>
    (await sluice.status()).revisions.map(
      ({ images, role, pods }) => `${images[0].split(':')[1]} ${role} ${pods.ready}`,
    );

  it('keeps the pods of one that was disowned, even when that is deleted afterwards', () =>
    story(async ({ api, edit, sluice, manifest, wait, pods }) => {
      const before = pods();
      edit(NO_LABEL);
      await wait();
      await sluice.apply(manifest);
      await wait();
      expect(await sluice.status()).toMatchObject({ phase: 'Healthy', owner: 'api' });
      // With the template's labels, a Deployment would adopt it.
      expect(api.list('ReplicaSet', 'lab', { app: 'shop' })).toEqual([]);
      api.delete('Rollout', 'lab', 'shop');
      await wait();
      expect(pods()).toEqual(before);
      await sluice.execute(image('v2'));
      await sluice.execute({ type: 'promoteFull' });
      await wait(120);
      expect(await roles(sluice)).toEqual(['v2 stable 4', 'v1 old 0']);
    }));

  it('releases the revision that was under way when its ReplicaSets were deleted', () =>
    story(async ({ api, judge, sluice, manifest, release, wait, pods }) => {
      await release('v2');
      judge.excuseAll();
      judge.starvation.demand = { replicas: 0, smallestCanary: 0 };
      api.delete('Rollout', 'lab', 'shop');
      await wait();
      expect(pods()).toEqual([]);
      await sluice.apply(withImage(manifest, 'v2'));
      await wait(180);
      expect(await roles(sluice)).toEqual(['v2 canary 1', 'v1 stable 4']);
    }));

  it('does not go back to its own stable revision if another controller has moved on', () =>
    story(async ({ api, edit, sluice, manifest, wait, pods }) => {
      edit(NO_LABEL);
      await wait();
      const [old] = api.list('ReplicaSet', 'lab');
      const labels = { app: 'shop', [HASH]: '8c5c9b4f' };
      const { ownerReferences } = old.metadata;
      const annotations = {
        'rollout.argoproj.io/revision': '2',
        'rollout.argoproj.io/desired-replicas': '4',
      };
      const { spec } = withImage(manifest, 'v2').spec.template;
      api.create('ReplicaSet', {
        metadata: { namespace: 'lab', name: 'shop-8c5c9b4f', labels, annotations, ownerReferences },
        spec: {
          replicas: 4,
          selector: { matchLabels: labels },
          template: { metadata: { labels }, spec },
        },
      });
      await wait();
      for (const selector of [{ [HASH]: null }, labels]) {
        for (const { metadata } of api.list('Service', 'lab'))
          api.patch('Service', 'lab', metadata.name, { spec: { selector } });
        await wait();
      }
      api.patch('ReplicaSet', 'lab', old.metadata.name, { spec: { replicas: 0 } });
      await wait();
      const before = pods();
      await sluice.apply(withImage(manifest, 'v2'));
      await wait();
      expect((await sluice.status()).message).toContain('held as it was found');
      await sluice.apply(withImage(manifest, 'v2'));
      await wait();
      expect([pods(), await roles(sluice)]).toEqual([before, ['v2 stable 4', 'v1 old 0']]);
    }));
});

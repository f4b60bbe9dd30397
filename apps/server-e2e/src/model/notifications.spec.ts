// Which of Argo's triggers a release fires, on the model.
import { Dispatcher } from '@sluice/application';
import { occasionsOf } from '@sluice/intake';
import { loadScenario } from '@sluice/lab-rehearsal';
import { story } from '@sluice/lab-rehearsal/testing';
import { analysisObjects } from '@sluice/lab-simulation';
import { TRIGGERS } from '@sluice/manifest';
import { expect, it } from 'vitest';

const shop = await loadScenario('scenarios/crash-during-drain.yaml');
const args = [{ name: 'hash', value: 'hunter2' }];
const steps = [
  { setWeight: 25 },
  { analysis: { templates: [{ templateName: 'once' }], args } },
  { pause: {} },
];
const everything = [
  { trigger: [...TRIGGERS.keys()], destinations: [{ service: 'slack', recipients: ['shop'] }] },
];
const annotations = { 'notifications.argoproj.io/subscriptions': JSON.stringify(everything) };

/** Each call gives the messages since the last. */
function follower({ store }, kube) {
  let position = store.events.at(-1).position;
  const entries = [];
  const dispatcher = new Dispatcher({
    kube,
    occasionsOf,
    log: store,
    documents: store,
    cursors: { claim: async () => position, advance: async (...to) => !!(position = to[2]) },
    outbox: { add: async (added) => entries.push(...added) },
    settings: { namespace: 'argo-rollouts', selfService: false },
    consoleUrl: 'https://sluice.example',
    onTrouble: (error) => expect.unreachable(String(error)),
  });
  return async () => {
    while (await dispatcher.step());
    return entries.splice(0).map(({ body }) => body.message);
  };
}

it("releases fire each trigger that Argo ships, with their own image and no argument's value", () =>
  story(
    async ({ sluice, world, release, direct }) => {
      const next = follower(sluice, world.kube);
      const fired = (messages, pattern) =>
        messages
          .filter(({ trigger }) => pattern.test(trigger))
          .map(({ trigger, images }) => `${trigger} ${images[0].split(':')[1]}`);

      sluice.fleet.metrics = async () => ({ status: 200, body: '{"errors":0}' });
      await release('v2', 180);
      await direct({ type: 'promote' }, 300);
      const promoted = await next();
      expect(fired(promoted, /rollout|analysis/)).toEqual([
        'on-rollout-updated v2',
        'on-rollout-step-completed v2',
        'on-analysis-run-running v2',
        'on-analysis-run-successful v2',
        'on-rollout-step-completed v2',
        'on-rollout-paused v2',
        'on-rollout-step-completed v2',
        'on-rollout-resumed v2',
        'on-rollout-completed v2',
      ]);
      expect(fired(promoted, /scaling/).at(-1)).toBe('on-scaling-replica-set v1');

      sluice.fleet.metrics = async () => ({ status: 200, body: '{"errors":100}' });
      await release('v3', 300);
      sluice.fleet.metrics = async () => ({ status: 500, body: 'no such hash: hunter2' });
      await release('v4', 400);
      const aborted = await next();
      expect(fired(aborted, /failed|error|aborted/)).toEqual([
        'on-analysis-run-failed v3',
        'on-rollout-aborted v3',
        'on-analysis-run-error v4',
        'on-rollout-aborted v4',
      ]);
      expect(JSON.stringify(aborted)).not.toContain('hunter2');
    },
    {
      from: { ...shop, objects: [...shop.objects, ...analysisObjects()] },
      patch: { metadata: { annotations }, spec: { strategy: { canary: { steps } } } },
    },
  ));

it('a rollback reaches those who follow what is stable', () =>
  story(
    async ({ sluice, world, release, wait }) => {
      await release('v2', 300);
      const next = follower(sluice, world.kube);
      await sluice.execute({ type: 'rollback' });
      await wait();
      expect(await next()).toMatchObject([
        { title: 'Rollout lab/shop is rolled back', images: ['registry.example/shop:v1'] },
      ]);
    },
    {
      patch: {
        metadata: {
          annotations: { 'notifications.argoproj.io/subscribe.on-rollout-completed.slack': 'shop' },
        },
        spec: { strategy: { canary: { steps: [] } } },
      },
    },
  ));

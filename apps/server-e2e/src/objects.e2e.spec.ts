import { openRealStage } from '@sluice/lab-real';
import { FOR_SLUICE, loadScenario, ObjectController, Player } from '@sluice/lab-rehearsal';
import { Judge } from '@sluice/lab-world';
import { expect, it, onTestFinished } from 'vitest';

const patience = { timeout: 60_000, interval: 200 };

it('a Rollout object is disowned and adopted only at rest, and keeps its pods', async () => {
  const stage = await openRealStage();
  onTestFinished(stage.close);
  const { world, controller: sluice } = stage;
  const controller = new ObjectController(world, sluice, FOR_SLUICE);
  const scenario = await loadScenario('scenarios/crash-during-drain.yaml');
  const player = new Player(scenario, { ...stage, controller }, new Judge(world));
  await player.setUp();
  const [client, id] = [await sluice.client(), { namespace: world.namespace, name: 'shop' }];
  const result = (...how) => client.handOver(id, ...how).then(({ result }) => result, String);
  const owner = () => client.status(id).then(({ owner }) => owner, String);
  const pods = () => world.mirror.all('Pod').map(({ metadata }) => metadata.uid);
  const before = pods();

  expect(await result('adopt')).toBe('unchanged');
  await expect.poll(() => result('disown', { dryRun: true }), patience).toBe('accepted');
  expect(await owner()).toBe('object');
  await expect.poll(() => result('disown', { reason: 'a trial' }), patience).toBe('accepted');
  await expect.poll(owner, patience).toContain('there is no rollout');
  expect(await result('adopt')).toBe('accepted');
  await expect.poll(owner, patience).toBe('object');
  expect(pods()).toEqual(before);

  // It comes back from the ReplicaSet with the API server's defaults, and is the same revision.
  await player.play({ deploy: 'v2' });
  await player.play({ until: { phase: 'Paused' } });
  expect(await result('disown')).toContain('mid-release');
  await player.play('undo');
  await player.play({ until: { phase: 'Healthy' } });
  expect((await client.status(id)).revisions).toMatchObject([
    { number: 3, role: 'stable' },
    { number: 2 },
  ]);

  const reasons = async () =>
    (await world.kube.list('Event', id.namespace)).map(({ reason }) => reason);
  await expect.poll(reasons, patience).toContain('RolloutSuperseded');
  const { items } = await client.audit({ ...id, type: 'HandoverRequested' });
  expect(items.at(-1)).toMatchObject({
    actor: 'admin',
    summary: 'disown requested',
    reason: 'a trial',
  });
});

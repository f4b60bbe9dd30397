// Trains for the console to show. The site has no worker, so the tests run a train's own pass by hand.
import { TrainProcess } from '@sluice/application';
import { formatRolloutId, TRAIN_STREAMS, type RolloutId } from '@sluice/domain';
import { PostgresEventLog, PostgresReconcileSchedule } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { given, image } from './histories';
import { site } from './site';

let trains = 0;

/** Bob's run 1, of v3, is past staging. It is held before production, for an approval and a soak. */
export async function givenTrain(): Promise<{
  name: string;
  staging: RolloutId;
  production: RolloutId;
}> {
  const name = `train-${++trains}`;
  const staging = await given('tried', name);
  const production = await given('windowed', `eu:${name}`);
  const gates = [
    { name: 'sign-off', approvals: 1 },
    { name: 'soaked', after: formatRolloutId(staging), soak: '24h' },
  ];
  const stages = [
    { name: 'staging', rollouts: [formatRolloutId(staging)] },
    { name: 'production', rollouts: [formatRolloutId(production)], gates },
  ];
  const train = { apiVersion: 'sluice/v1', kind: 'Train', metadata: { name }, spec: { stages } };
  await site.bob.apply({ manifests: [{ file: 'train.json', text: JSON.stringify(train) }] });
  await site.bob.runTrain(name, { images: [image('v3').image], reason: 'the spring release' });
  await passOver(name);
  return { name, staging, production };
}

export async function passOver(train: string): Promise<void> {
  const [log, schedule] = [
    new PostgresEventLog(site.database),
    new PostgresReconcileSchedule(site.database),
  ];
  const repository = new RolloutRepository(log);
  const process = new TrainProcess({ log, schedule, repository, wake: () => undefined });
  const lease = await schedule.claim(TRAIN_STREAMS + train, 60_000);
  const pass = lease && (await process.pass(lease.stream, lease.report));
  if (!pass) throw new Error(`no pass is due for ${train}`);
  await schedule.finish(lease, { ...pass, dueInMs: 0 });
}

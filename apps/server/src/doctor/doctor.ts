import { type INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ClusterAdapters, ConfigReader, ReconcileTrigger, type Where } from '@sluice/application';
import type { Check } from '@sluice/client';
import {
  EVERY_CLUSTER,
  formatRolloutId,
  isRolloutStream,
  namespaceListOf,
  parseRolloutId,
  type RolloutId,
} from '@sluice/domain';
import { CorruptStream, Database, EventLog, knownSchema } from '@sluice/event-store';
import { Workers } from '@sluice/intake';
import { RolloutRepository } from '@sluice/saga';
import { type ConnectedCluster, ConnectedClusters } from '../clusters/connect';
import { InfrastructureModule } from '../infrastructure/infrastructure.module';
import { createLogger } from '../logging';
import { value } from '../providers';
import { readSettings, type Settings } from '../settings';
import { checkCloudWatch, checkElbv2 } from './check-aws';
import { checkCluster } from './check-cluster';
import { checkDatabase } from './check-database';
import { checkNotificationConfig, checkSubscriptionsOf } from './check-notifications';
import { checkRecord } from './check-record';
import { RolloutChecker, type AwsNeeds } from './check-rollout';
import { failure, ok, warning, type Finding } from './findings';
import { ReadOnlyDatabase } from './read-only-database';

/** How many rollouts are looked at together. */
const BATCH = 8;
/** Stands in until `serve` has made the private database. Nothing connects to it. */
const NO_DATABASE = 'postgres://none.invalid/';

/** Checks what a server with these settings would rely on. It needs none to run, and changes nothing. */
export async function* doctor(
  env: NodeJS.ProcessEnv,
  { cluster: only = EVERY_CLUSTER, namespace }: Where = {},
): AsyncGenerator<Check> {
  const settings = readSettings({ ...env, DATABASE_URL: env['DATABASE_URL'] || NO_DATABASE });
  const database = new ReadOnlyDatabase(settings.DATABASE_URL);
  const idle = (): void => undefined;
  const trigger = value(ReconcileTrigger, { wake: idle, hurry: idle });
  const root = InfrastructureModule.forRoot(settings, createLogger('silent'), database, [trigger]);
  const app = await NestFactory.createApplicationContext(root, {
    logger: false,
    abortOnError: false,
  });
  try {
    const clusters = app.get(ConnectedClusters);
    const chosen = clusters.matching(only);
    const { findings, hasLog } = env['DATABASE_URL']
      ? await checkDatabase(database, knownSchema())
      : NOT_MADE;
    yield* about('database', findings);
    const ids = (hasLog ? await app.get(EventLog).streams('') : [])
      .filter(isRolloutStream)
      .map(parseRolloutId)
      .filter((id) => id.namespace === (namespace ?? id.namespace));
    for (const cluster of chosen) {
      const own = ids.filter((id) => id.cluster === cluster.kube.cluster);
      yield* examine({ app, settings, hasLog }, cluster, own);
    }
    if (only !== EVERY_CLUSTER) return;
    for (const id of ids.filter(({ cluster }) => !clusters.find(cluster))) {
      const [loaded] = await app.get(RolloutRepository).loadMany([id]);
      if (!(loaded instanceof Error) && loaded?.state?.standing === 'removed') continue;
      const unlisted = failure('its cluster is not in SLUICE_CONFIG', 'list it there again');
      yield* about(formatRolloutId(id), [unlisted]);
    }
  } finally {
    await database.close();
  }
}

interface Installation {
  readonly app: INestApplicationContext;
  readonly settings: Settings;
  readonly hasLog: boolean;
}

/** One cluster, its rollouts, and what they need of AWS. */
async function* examine(
  { app, settings, hasLog }: Installation,
  cluster: ConnectedCluster,
  ids: RolloutId[],
): AsyncGenerator<Check> {
  const { name, kube, namespaces } = cluster;
  const its = (subject: string): string => (kube.cluster ? `${subject} ${name}` : subject);
  const { findings, isReachable } = await checkCluster(settings, cluster);
  yield* about(its('cluster'), findings);
  if (hasLog && isReachable && !kube.cluster && !settings.SLUICE_SHADOW)
    yield* about('record', [await checkRecord(kube, app.get(Database), settings)]);
  const notifications = new ConfigReader(kube, settings.subscriptions);
  if (isReachable) yield* about(its('notifications'), await checkNotificationConfig(notifications));

  const { saga } = app.get(Workers).require(name);
  const { templates } = app.get(ClusterAdapters).of(name);
  const checker = new RolloutChecker({ kube, saga, templates });
  const findingsOf = async (id: RolloutId): Promise<readonly Finding[]> => {
    try {
      const { state, now } = await app.get(RolloutRepository).load(id);
      if (!state || state.standing === 'removed') return [];
      if (namespaces?.includes(id.namespace) === false)
        return [failure(`its namespace is not in ${namespaceListOf(id)}`, 'add it there')];
      // If the cluster does not answer, asking about each rollout would only take long.
      const wiring = isReachable
        ? await checker.checkCluster(state, now)
        : [warning('its wiring was not checked', 'give Sluice a cluster that answers')];
      const unsent = isReachable ? await checkSubscriptionsOf(state, notifications) : [];
      return [...wiring, ...unsent, ...checker.checkLog(state)];
    } catch (error) {
      if (!(error instanceof CorruptStream)) throw error;
      return [failure(error.message, 'upgrade Sluice if it says so, or else restore a backup')];
    }
  };
  const check = async (id: RolloutId): Promise<readonly Check[]> =>
    about(formatRolloutId(id), await findingsOf(id));
  while (ids.length > 0) yield* (await Promise.all(ids.splice(0, BATCH).map(check))).flat();

  for await (const finding of checkAws(cluster, settings, checker.needs))
    yield* about(its('aws'), [finding]);
}

const NOT_MADE = {
  hasLog: false,
  findings: [
    warning(
      'DATABASE_URL is not set, and there is no private database yet',
      'set DATABASE_URL, or let sluice serve make one',
    ),
  ],
};

function about(subject: string, findings: readonly Finding[]): readonly Check[] {
  return findings.map((finding) => ({ subject, ...finding }));
}

async function* checkAws(
  { aws, elbv2, cloudWatch, budget, kube }: ConnectedCluster,
  settings: Settings,
  needs: AwsNeeds,
): AsyncGenerator<Finding> {
  if (kube.cluster && aws.roleArn && aws.region && !budget && !settings.awsAccount)
    yield warning(
      "it shares the default cluster's budget of calls, since the server's own account is not known",
      'set AWS_ACCOUNT_ID',
    );
  if (needs.elbv2 || aws.region || aws.endpoint || settings.AWS_ENDPOINT_URL)
    yield* checkElbv2(elbv2.client, needs.groups);
  else if (!needs.cloudWatch) yield ok('not tried: no rollout needs it, and AWS_REGION is not set');
  if (needs.cloudWatch) yield await checkCloudWatch(cloudWatch);
}

import { Module, type DynamicModule, type Provider } from '@nestjs/common';
import { ApiOptions } from '@sluice/api';
import {
  Access,
  Clusters,
  ManifestReader,
  Oidc,
  RecordKeeper,
  SignIn,
  TokenStore,
} from '@sluice/application';
import { AuditTrail } from '@sluice/audit';
import {
  Database,
  EventLog,
  PostgresEventLog,
  PostgresReconcileSchedule,
  PostgresMembership,
  PostgresRecordCheck,
  ReconcileSchedule,
} from '@sluice/event-store';
import { NoCluster, RecordConfigMap } from '@sluice/kubernetes';
import { ShadowStore } from '@sluice/shadow';
import type { Logger } from 'pino';
import { connectClusters, ConnectedClusters } from '../clusters/connect';
import { RolloutMeters } from '../metrics/argo/rollout-meters';
import { Meters } from '../metrics/meters';
import { Scraper } from '../metrics/scraper';
import { value } from '../providers';
import type { Settings } from '../settings';
import { sagaProviders } from './saga.providers';
import { Shard } from '@sluice/saga';

const noRecord = (): Promise<never> =>
  Promise.reject(new NoCluster(0, 'a server in shadow mode keeps no record on the cluster'));
const NO_RECORD = { get: noRecord, create: noRecord, patch: noRecord };

/** The real adapters, for every other module. It starts nothing, so `doctor` uses it too. */
@Module({})
export class InfrastructureModule {
  /** `queue` must provide a `ReconcileTrigger`. */
  static forRoot(
    settings: Settings,
    logger: Logger,
    database: Database,
    queue: Provider[],
  ): DynamicModule {
    const log = new PostgresEventLog(database);
    const meters = new Meters(log, settings.clusters);
    const clusters = connectClusters(settings, logger, meters.awsCall);
    const rolloutMeters = new RolloutMeters(log);
    const oidc = new Oidc(settings.oidc, settings.outbound.forOperator);
    const tokens = new TokenStore(log);
    const configMap = new RecordConfigMap(
      settings.SLUICE_SHADOW ? NO_RECORD : clusters.require().kube,
      settings.recordPlace,
    );
    const check = new PostgresRecordCheck(database);
    const record = new RecordKeeper({ log, tokens, configMap, check });
    const membership = new PostgresMembership(database);
    const providers = [
      ...queue,
      value(Database, database),
      value(EventLog, log),
      value(PostgresMembership, membership),
      value(Shard, new Shard(membership.id)),
      value(ReconcileSchedule, new PostgresReconcileSchedule(database)),
      value(AuditTrail, new AuditTrail(database, log)),
      value(ShadowStore, new ShadowStore(database)),
      value(ManifestReader, new ManifestReader(import.meta.dirname)),
      value(RolloutMeters, rolloutMeters),
      value(Scraper, new Scraper(meters.registry, database, settings.clusters)),
      value(Clusters, clusters),
      value(ConnectedClusters, clusters),
      ...sagaProviders(settings, logger, meters, rolloutMeters),
      value(Access, new Access(clusters)),
      value(TokenStore, tokens),
      value(RecordKeeper, record),
      value(SignIn, new SignIn(tokens, record, oidc, settings.SLUICE_ADMIN_TOKEN)),
      value(ApiOptions, {
        requestsPerSecond: settings.SLUICE_RATE_LIMIT,
        webhookSecrets: settings.webhookSecrets,
        dist: import.meta.dirname,
      }),
    ];
    return { module: InfrastructureModule, global: true, providers, exports: providers };
  }
}

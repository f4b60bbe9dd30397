import { connectAws, KubeAnalyst, TemplateLibrary } from '@sluice/analysis';
import {
  Access,
  manifestReaderIn,
  RecordKeeper,
  TokenStore,
  type Ports,
} from '@sluice/application';
import { AuditTrail } from '@sluice/audit';
import {
  PostgresDocuments,
  PostgresEventLog,
  PostgresRecordCheck,
  PostgresSharedCache,
  type Database,
} from '@sluice/event-store';
import { ObjectHandover, Worker } from '@sluice/intake';
import { RecordConfigMap, type KubeClient } from '@sluice/kubernetes';
import type { Aws } from '@sluice/metric-providers';
import { connectElbv2, KubeRouting, type Elbv2Client } from '@sluice/routers';
import { RolloutRepository, type Saga } from '@sluice/saga';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { connectCluster } from './cluster';
import { Meters } from './metrics/meters';
import { RolloutLog } from './rollout-log';
import type { Settings } from './settings';

interface Footing extends Pick<Ports, 'schedule' | 'wake' | 'hurry'> {
  readonly database: Database;
  readonly logger: Logger;
}

export interface Core extends Ports {
  readonly saga: Saga;
  readonly worker: Worker;
  readonly meters: Meters;
  readonly kube: KubeClient;
  readonly elbv2: Elbv2Client;
  readonly cloudWatch: Aws;
}

const pause = (ms: number): Promise<void> => sleep(ms, undefined, { ref: false });

/** Puts the real adapters behind the ports. It starts nothing. */
export function assemble(
  settings: Settings,
  { database, schedule, wake, hurry, logger }: Footing,
): Core {
  const { namespaces, SLUICE_INSTANCE_ID: instance } = settings;
  const log = new PostgresEventLog(database);
  const documents = new PostgresDocuments(database);
  const meters = new Meters(log);
  const rolloutLog = new RolloutLog(logger, (rollout) => repository.lastSeen(rollout));
  const repository: RolloutRepository = new RolloutRepository(
    log,
    (recorded) => {
      rolloutLog.event(recorded);
      meters.event(recorded).catch((error: unknown) => {
        rolloutLog.warn(recorded.stored.stream, error, 'an event is missing from the metrics');
      });
    },
    (id, type) => worker.recovery.beforeCommand(id, type, pause),
  );
  const kube = connectCluster(settings.KUBECONFIG, logger);
  const { aws, forTemplates } = settings.outbound;
  const elbv2 = connectElbv2({ ...aws, onCall: meters.awsCall });
  const cloudWatch = connectAws(aws);
  const templates = new TemplateLibrary(kube, log, documents);
  const worker: Worker = new Worker({
    kube,
    log,
    schedule,
    repository,
    wake,
    instance,
    namespaces,
    cache: new PostgresSharedCache(database),
    routing: (cache) => new KubeRouting(kube, { client: elbv2, cache, sleep }),
    analyst: new KubeAnalyst({
      kube,
      documents,
      library: templates,
      send: forTemplates,
      aws: cloudWatch,
      now: Date.now,
      prometheusAddress: settings.ARGO_ROLLOUTS_PROMETHEUS_ADDRESS,
    }),
    sleep: pause,
    onReport: (rollout, report, previous) =>
      rolloutLog.waits(rollout, previous?.wait, report?.wait),
    onHalt: (rollout, error) => rolloutLog.error(rollout, error),
    onTrouble: (rollout, error, what) => rolloutLog.warn(rollout, error, what),
  });
  const tokens = new TokenStore(log);
  const configMap = new RecordConfigMap(kube, settings.recordPlace);
  const { saga } = worker;
  return {
    log,
    schedule,
    repository,
    saga,
    worker,
    meters,
    kube,
    elbv2,
    cloudWatch,
    wake,
    hurry,
    templates,
    manifests: manifestReaderIn(import.meta.dirname),
    handover: new ObjectHandover(kube, repository, saga, instance),
    audit: new AuditTrail(database, log),
    access: new Access(namespaces),
    tokens,
    record: new RecordKeeper({ log, tokens, configMap, check: new PostgresRecordCheck(database) }),
  };
}

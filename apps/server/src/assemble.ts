import { connectAws, Egress, KubeAnalyst, TemplateLibrary, type Aws } from '@sluice/analysis';
import { Access, RecordKeeper, TokenStore, type Ports } from '@sluice/application';
import { AuditTrail } from '@sluice/audit';
import {
  PostgresBoard,
  PostgresDocuments,
  PostgresEventLog,
  PostgresRecordCheck,
  type Database,
} from '@sluice/event-store';
import { Intake, ObjectHandover } from '@sluice/intake';
import { KubeCluster, RecordConfigMap, type KubeClient } from '@sluice/kubernetes';
import { connectElbv2, KubeRouting, type Elbv2Client } from '@sluice/routers';
import { Journal, Saga } from '@sluice/saga';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { connectCluster } from './cluster';
import { Meters } from './metrics/meters';
import { RolloutLog } from './rollout-log';
import type { Settings } from './settings';

interface Footing extends Pick<Ports, 'agenda' | 'wake' | 'hurry'> {
  readonly database: Database;
  readonly logger: Logger;
}

export interface Core extends Ports {
  readonly saga: Saga;
  readonly intake: Intake;
  readonly meters: Meters;
  readonly kube: KubeClient;
  readonly elbv2: Elbv2Client;
  readonly cloudWatch: Aws;
}

/** Puts the real adapters behind the ports. It starts nothing. */
export function assemble(
  settings: Settings,
  { database, agenda, wake, hurry, logger }: Footing,
): Core {
  const { namespaces, SLUICE_INSTANCE_ID: instance } = settings;
  const log = new PostgresEventLog(database);
  const documents = new PostgresDocuments(database);
  const meters = new Meters(log);
  const rolloutLog = new RolloutLog(logger, (rollout) => journal.lastSeen(rollout));
  const journal: Journal = new Journal(log, (recorded) => {
    rolloutLog.event(recorded);
    meters.event(recorded).catch((error: unknown) => {
      rolloutLog.warn(recorded.stored.stream, error, 'an event is missing from the metrics');
    });
  });
  const kube = connectCluster(settings.KUBECONFIG, logger);
  const aws = { region: settings.AWS_REGION, endpoint: settings.AWS_ENDPOINT_URL };
  const elbv2 = connectElbv2({ ...aws, onCall: meters.awsCall });
  const cloudWatch = connectAws(aws);
  const templates = new TemplateLibrary(kube, log, documents);
  const intake = new Intake({
    ...{ kube, log, agenda, journal, wake, instance, namespaces },
    sleep: (ms) => sleep(ms, undefined, { ref: false }),
    onError: (rollout, error) =>
      rolloutLog.warn(rollout, error, 'a Rollout object is not up to date'),
  });
  const saga = new Saga({
    onReport(rollout, report, previous) {
      rolloutLog.waits(rollout, previous?.wait, report?.wait);
      intake.refresh(rollout);
    },
    journal,
    agenda,
    namespaces,
    cluster: new KubeCluster(kube),
    routing: new KubeRouting(kube, {
      client: elbv2,
      board: new PostgresBoard(database),
      sleep,
    }),
    analyst: new KubeAnalyst({
      kube,
      documents,
      library: templates,
      send: new Egress(settings.SLUICE_ALLOWED_HOSTS).send,
      aws: cloudWatch,
      now: Date.now,
      prometheusAddress: settings.ARGO_ROLLOUTS_PROMETHEUS_ADDRESS,
    }),
    onError: (rollout, error) => rolloutLog.error(rollout, error),
  });
  const tokens = new TokenStore(log);
  const configMap = new RecordConfigMap(kube, settings.recordPlace);
  return {
    log,
    agenda,
    journal,
    saga,
    intake,
    meters,
    kube,
    elbv2,
    cloudWatch,
    wake,
    hurry,
    templates,
    handover: new ObjectHandover(kube, journal, saga, instance),
    audit: new AuditTrail(database, log),
    access: new Access(namespaces),
    tokens,
    record: new RecordKeeper({ log, tokens, configMap, check: new PostgresRecordCheck(database) }),
  };
}

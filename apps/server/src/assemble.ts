import { connectAws, Egress, KubeAnalyst, TemplateLibrary } from '@sluice/analysis';
import { Access, TokenStore, type Ports } from '@sluice/application';
import { AuditTrail } from '@sluice/audit';
import {
  PostgresBoard,
  PostgresDocuments,
  PostgresEventLog,
  type Database,
} from '@sluice/event-store';
import { Intake, ObjectHandover } from '@sluice/intake';
import { KubeCluster } from '@sluice/kubernetes';
import { connectElbv2, KubeRouting } from '@sluice/routers';
import { Journal, Saga } from '@sluice/saga';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { connectCluster } from './cluster';
import { messageOf } from './logging';
import type { Settings } from './settings';

interface Footing extends Pick<Ports, 'agenda' | 'wake' | 'hurry'> {
  readonly database: Database;
  readonly logger: Logger;
}

/** Puts the real adapters behind the ports. It starts nothing. */
export function assemble(
  settings: Settings,
  { database, agenda, wake, hurry, logger }: Footing,
): Ports & { saga: Saga; intake: Intake } {
  const { namespaces, SLUICE_INSTANCE_ID: instance } = settings;
  const log = new PostgresEventLog(database);
  const documents = new PostgresDocuments(database);
  const journal = new Journal(log);
  const kube = connectCluster(settings.KUBECONFIG, logger);
  const aws = { region: settings.AWS_REGION, endpoint: settings.AWS_ENDPOINT_URL };
  const templates = new TemplateLibrary(kube, log, documents);
  const intake = new Intake({
    ...{ kube, log, agenda, journal, wake, instance, namespaces },
    sleep: (ms) => sleep(ms, undefined, { ref: false }),
    onError: (rollout, error) =>
      logger.warn({ rollout, cause: messageOf(error) }, 'a Rollout object is not up to date'),
  });
  const saga = new Saga({
    onReport: (rollout) => intake.refresh(rollout),
    journal,
    agenda,
    namespaces,
    cluster: new KubeCluster(kube),
    routing: new KubeRouting(kube, {
      client: connectElbv2(aws),
      board: new PostgresBoard(database),
      sleep,
    }),
    analyst: new KubeAnalyst({
      kube,
      documents,
      library: templates,
      send: new Egress(settings.SLUICE_ALLOWED_HOSTS).send,
      aws: connectAws(aws),
      now: Date.now,
      prometheusAddress: settings.ARGO_ROLLOUTS_PROMETHEUS_ADDRESS,
    }),
    onError: (rollout, error) => logger.error({ rollout, err: error }, messageOf(error)),
  });
  return {
    log,
    agenda,
    journal,
    saga,
    intake,
    wake,
    hurry,
    templates,
    handover: new ObjectHandover(kube, journal, saga, instance),
    audit: new AuditTrail(database, log),
    access: new Access(namespaces),
    tokens: new TokenStore(log),
  };
}

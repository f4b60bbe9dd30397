import { Module } from '@nestjs/common';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { ApiModule, createHttpServer, Door, serveConsole, serveOpenApi } from '@sluice/api';
import { ApplicationModule, Notifier, Oidc, SignIn } from '@sluice/application';
import type { AuditTrail } from '@sluice/audit';
import {
  Database,
  PostgresCursors,
  PostgresDocuments,
  PostgresEventLog,
  PostgresReconcileSchedule,
  SchemaTooNew,
} from '@sluice/event-store';
import { SyncGuard } from '@sluice/routers';
import { Waker } from '@sluice/saga';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { assemble, type Core } from './assemble';
import { connectCluster } from './cluster';
import { watchDatabase } from './database-watch';
import { HealthController } from './health-controller';
import { BullQueue } from './job-queue';
import { listen, usableHost } from './listen';
import { nestLogger, Outage } from './logging';
import { MetricsController } from './metrics/metrics-controller';
import { Scraper } from './metrics/scraper';
import { Passes } from './passes';
import { postgresBackend, redisBackend } from './queue-backends';
import type { Settings } from './settings';
import { serveSyncWebhook } from './sync-webhook';

@Module({ controllers: [HealthController, MetricsController] })
class ServerModule {}

/** Wires everything together and starts it. Resolves to the function that stops it. */
export async function startServer(
  settings: Settings,
  logger: Logger,
): Promise<() => Promise<void>> {
  const { SLUICE_ROLES: roles, REDIS_URL, DATABASE_URL } = settings;
  const isWorker = roles.includes('worker');

  // First, since it needs no database.
  const webhook = await startWebhook(settings, logger);
  const database = new Database(DATABASE_URL);
  const outage = new Outage(logger, 'the database');
  await database.check().catch((error: unknown) => {
    if (error instanceof SchemaTooNew) throw error;
    outage.note(error);
  });
  const schedule = new PostgresReconcileSchedule(database);
  const backend = REDIS_URL ? redisBackend(REDIS_URL) : postgresBackend(DATABASE_URL);
  const queue = new BullQueue(backend, new Outage(logger, 'the job queue'));
  const { wake } = new Waker({
    schedule,
    addJobs: (streams) => queue.addAll(streams),
    sleep: (ms) => sleep(ms, undefined, { ref: false }),
    onError: (error) => outage.note(error),
  });
  const hurry = (stream: string): void => void queue.addFirst(stream);
  const core = assemble(settings, { database, schedule, wake, hurry, logger });
  const { saga, worker } = core;
  const passes = new Passes(saga, schedule, queue, outage);

  const app = await createApp(settings, core, database, logger);
  await listen(app, settings.SLUICE_HOST, settings.SLUICE_PORT);

  const stopping = new AbortController();
  void queue.open(isWorker ? passes.run : undefined);
  void core.record.run(stopping.signal, (cause) =>
    logger.warn({ cause }, 'the record on the cluster is not following the log'),
  );
  if (isWorker) {
    stopping.signal.addEventListener('abort', worker.watch());
    void watchDatabase(database, (state) => worker.hearOfDatabase(state), stopping.signal);
    void passes.sweepUntilStopped();
    notify(settings, database, logger, stopping.signal);
    void project(core.audit, outage, stopping.signal);
  }
  const url = await app.getUrl();
  logger.info(
    { url, roles, database: database.address, queue: REDIS_URL ? 'redis' : 'postgres' },
    'listening',
  );

  return async () => {
    stopping.abort();
    await Promise.all([app.close(), passes.stop()]);
    await queue.close();
    await database.close();
    await webhook?.close();
  };
}

async function startWebhook(
  settings: Settings,
  logger: Logger,
): Promise<{ close(): Promise<void> } | undefined> {
  const { SLUICE_ADMISSION_TLS: folder, SLUICE_ADMISSION_PORT: port, namespaces } = settings;
  if (!folder) return undefined;
  const host = await usableHost(settings.SLUICE_HOST);
  const guard = new SyncGuard(connectCluster(settings.KUBECONFIG, logger));
  const webhook = await serveSyncWebhook({ guard, folder, host, port, namespaces, logger });
  logger.info({ webhook: webhook.url }, 'guarding routes against syncs');
  return webhook;
}

/** A worker alone answers only its probes and its metrics. */
async function createApp(
  settings: Settings,
  ports: Core,
  database: Database,
  logger: Logger,
): Promise<NestFastifyApplication> {
  const isApi = settings.SLUICE_ROLES.includes('api');
  const oidc = new Oidc(settings.oidc, settings.outbound.forOperator);
  const door = new Door({
    signIn: new SignIn(ports, oidc, settings.SLUICE_ADMIN_TOKEN),
    requestsPerSecond: settings.SLUICE_RATE_LIMIT,
    webhookSecrets: settings.webhookSecrets,
    dist: import.meta.dirname,
  });
  const root = {
    module: ServerModule,
    imports: isApi ? [ApplicationModule.on(ports), ApiModule.behind(door)] : [],
    providers: [
      { provide: Database, useValue: database },
      { provide: Scraper, useValue: new Scraper(ports.meters.registry, database) },
    ],
  };
  const app = await createHttpServer(root, door, nestLogger(logger));
  if (isApi) {
    serveOpenApi(app, ApiModule);
    // This runs from dist.
    serveConsole(app, join(import.meta.dirname, 'console'));
  }
  return app;
}

function notify(settings: Settings, database: Database, logger: Logger, signal: AbortSignal): void {
  const options = {
    log: new PostgresEventLog(database),
    documents: new PostgresDocuments(database),
    cursors: new PostgresCursors(database),
    send: settings.outbound.forOperator,
    onTrouble: (target: string, cause: string): void =>
      logger.warn({ target, cause }, 'a notification was not delivered'),
  };
  for (const target of settings.notifications) void new Notifier(target, options).run(signal);
}

const PROJECT_EVERY_MS = 2000;

/** A search catches up by itself. This only keeps what it has to catch up with short. */
async function project(audit: AuditTrail, outage: Outage, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await audit.projector.catchUp().catch((error: unknown) => signal.aborted || outage.note(error));
    await sleep(PROJECT_EVERY_MS, undefined, { ref: false });
  }
}

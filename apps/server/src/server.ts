import {
  ApiModule,
  createHttpServer,
  serveConsole,
  serveIdentityProviders,
  serveOpenApi,
} from '@sluice/api';
import { Database, SchemaTooNew } from '@sluice/event-store';
import { SyncGuard } from '@sluice/routers';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { connectClusters } from './clusters/connect';
import { listen } from './listen';
import { nestLogger, Outage } from './logging';
import { startMetricsServer } from './metrics/argo/metrics-server';
import { ServerModule } from './server.module';
import type { Settings } from './settings';
import { startSyncWebhook } from './sync-webhook';

interface Closable {
  close(): Promise<unknown>;
}

/** Starts the server. Resolves to the function that stops it. */
export async function startServer(
  settings: Settings,
  logger: Logger,
): Promise<() => Promise<void>> {
  const parts: (Closable | undefined)[] = [];
  const stop = async (): Promise<void> => {
    for (const part of parts.toReversed()) await part?.close();
  };
  try {
    for await (const part of startParts(settings, logger)) parts.push(part);
  } catch (error) {
    // A port or a connection that stayed open would keep the process from ending.
    await stop();
    throw error;
  }
  return stop;
}

/** Yields each part that has to be closed, as soon as it exists. */
async function* startParts(
  settings: Settings,
  logger: Logger,
): AsyncGenerator<Closable | undefined> {
  const { SLUICE_SHADOW: isShadow, REDIS_URL, DATABASE_URL } = settings;
  const roles = isShadow ? ['api', 'shadow'] : settings.SLUICE_ROLES;

  // First, since it needs no database.
  const guards = connectClusters(settings, logger).all.map(({ name, namespaces, kube }) => ({
    name,
    namespaces,
    guard: new SyncGuard(kube),
  }));
  yield isShadow ? undefined : await startSyncWebhook(settings, guards, logger);
  const database = new Database(DATABASE_URL);
  yield database;
  const outage = new Outage(logger, 'the database');
  await database.check().catch((error: unknown) => {
    if (error instanceof SchemaTooNew) throw error;
    outage.note(error);
  });
  const root = ServerModule.forRoot(settings, logger, database, outage);
  const app = await createHttpServer(root, nestLogger(logger));
  // Its hooks stop the background tasks, wait for requests and passes, and then close the queue.
  yield app;
  if (roles.includes('api')) {
    serveOpenApi(app, ApiModule);
    // This runs from dist.
    serveConsole(app, join(import.meta.dirname, 'console'), settings.oidc);
    serveIdentityProviders(app, settings.oidc);
  }
  // In shadow mode Argo runs the rollouts, and exports these itself.
  const metrics = isShadow ? undefined : await startMetricsServer(app, settings, logger);
  yield metrics;
  await listen(app, settings.SLUICE_HOST, settings.SLUICE_PORT);
  const url = await app.getUrl();
  logger.info(
    {
      url,
      metrics: metrics?.url,
      roles,
      database: database.address,
      queue: REDIS_URL ? 'redis' : 'postgres',
    },
    'listening',
  );
}

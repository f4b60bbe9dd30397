import { Module, type INestApplication } from '@nestjs/common';
import { connectAws, Egress, KubeAnalyst, TemplateLibrary } from '@sluice/analysis';
import { ApiModule, createHttpServer, serveOpenApi } from '@sluice/api';
import { ApplicationModule } from '@sluice/application';
import {
  Database,
  PostgresAgenda,
  PostgresDocuments,
  PostgresEventLog,
  SchemaTooNew,
} from '@sluice/event-store';
import { KubeCluster } from '@sluice/kubernetes';
import { connectElbv2, KubeRouting } from '@sluice/routers';
import { Journal, Saga } from '@sluice/saga';
import type { Logger } from 'pino';
import { connectCluster } from './cluster';
import { HealthController } from './health-controller';
import { BullQueue } from './job-queue';
import { messageOf, nestLogger, Outage } from './logging';
import { Passes } from './passes';
import { postgresBackend, redisBackend } from './queue-backends';
import type { Settings } from './settings';
import { Waker } from './waker';

@Module({ controllers: [HealthController] })
class ServerModule {}

/** Wires everything together and starts it. Resolves to the function that stops it. */
export async function startServer(
  settings: Settings,
  logger: Logger,
): Promise<() => Promise<void>> {
  const roles = settings.SLUICE_ROLES;
  const [isApi, isWorker] = [roles.includes('api'), roles.includes('worker')];

  const database = new Database(settings.DATABASE_URL);
  const outage = new Outage(logger, 'the database');
  await database.check().catch((error: unknown) => {
    if (error instanceof SchemaTooNew) throw error;
    outage.note(error);
  });
  const log = new PostgresEventLog(database);
  const agenda = new PostgresAgenda(database);
  const journal = new Journal(log);

  const kube = connectCluster(settings.KUBECONFIG, logger);
  const aws = { region: settings.AWS_REGION, endpoint: settings.AWS_ENDPOINT_URL };
  const documents = new PostgresDocuments(database);
  const templates = new TemplateLibrary(kube, log, documents);
  const analyst = new KubeAnalyst({
    kube,
    documents,
    library: templates,
    send: new Egress(settings.SLUICE_ALLOWED_HOSTS).send,
    aws: connectAws(aws),
    now: Date.now,
    prometheusAddress: settings.ARGO_ROLLOUTS_PROMETHEUS_ADDRESS,
  });
  const saga = new Saga({
    journal,
    agenda,
    cluster: new KubeCluster(kube),
    routing: new KubeRouting(kube, connectElbv2(aws), Date.now),
    analyst,
    onError: (rollout, error) => logger.error({ rollout, err: error }, messageOf(error)),
  });

  const { REDIS_URL, DATABASE_URL } = settings;
  const backend = REDIS_URL ? redisBackend(REDIS_URL) : postgresBackend(DATABASE_URL);
  const queue = new BullQueue(backend, new Outage(logger, 'the job queue'));
  const { wake } = new Waker(agenda, queue, outage);
  const passes = new Passes(saga, agenda, queue, outage);

  const application = ApplicationModule.on({ log, agenda, journal, saga, templates, wake });
  const app = await createHttpServer(
    {
      module: ServerModule,
      imports: isApi ? [application, ApiModule] : [],
      providers: [{ provide: Database, useValue: database }],
    },
    nestLogger(logger),
  );
  if (isApi) serveOpenApi(app);
  await listen(app, settings.SLUICE_PORT);

  void queue.open(isWorker ? passes.run : undefined);
  const unwatch = isWorker ? saga.watch(wake) : undefined;
  if (isWorker) void passes.sweepUntilStopped();
  logger.info(
    {
      url: await app.getUrl(),
      roles,
      database: database.address,
      queue: REDIS_URL ? 'redis' : 'postgres',
    },
    'listening',
  );

  return async () => {
    unwatch?.();
    await Promise.all([app.close(), passes.stop()]);
    await queue.close();
    await database.close();
  };
}

/** On loopback only, since nobody has to sign in. */
async function listen(app: INestApplication, port: number): Promise<void> {
  try {
    await app.listen(port, '127.0.0.1');
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw cause;
    throw new Error(`port ${port} is in use: choose another with --port or SLUICE_PORT`, { cause });
  }
}

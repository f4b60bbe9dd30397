import { Module, type DynamicModule, type Type } from '@nestjs/common';
import { ApiModule, AuthModule } from '@sluice/api';
import { ApplicationModule, RecordKeeper } from '@sluice/application';
import type { Database } from '@sluice/event-store';
import type { Logger } from 'pino';
import { HealthController } from './health.controller';
import { InfrastructureModule } from './infrastructure/infrastructure.module';
import type { Outage } from './logging';
import { MetricsController } from './metrics/metrics.controller';
import { backgroundTask } from './providers';
import { BullQueue } from './queue/job-queue';
import { queueProviders } from './queue/queue.providers';
import type { Settings } from './settings';
import { WorkerModule } from './worker/worker.module';

/** The root module. A worker alone answers only its probes and its metrics. */
@Module({ imports: [AuthModule], controllers: [HealthController, MetricsController] })
export class ServerModule {
  static forRoot(
    settings: Settings,
    logger: Logger,
    database: Database,
    outage: Outage,
  ): DynamicModule {
    const roles = settings.SLUICE_ROLES;
    const queue = queueProviders(settings, logger, outage);
    const imports: (DynamicModule | Type)[] = [
      InfrastructureModule.forRoot(settings, logger, database, queue),
    ];
    const providers = [
      backgroundTask([RecordKeeper], (signal, record) =>
        record.run(signal, (cause) =>
          logger.warn({ cause }, 'the record on the cluster is not following the log'),
        ),
      ),
    ];
    if (roles.includes('api')) imports.push(ApplicationModule, ApiModule);
    if (roles.includes('worker')) imports.push(WorkerModule.forRoot(settings, logger));
    // With no worker to consume the queue, it is opened only to add jobs.
    else providers.push(backgroundTask([BullQueue], (_signal, jobs) => jobs.open()));
    return { module: ServerModule, imports, providers };
  }
}

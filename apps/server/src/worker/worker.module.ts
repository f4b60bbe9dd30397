import { Module, type DynamicModule, type Provider } from '@nestjs/common';
import { Notifier } from '@sluice/application';
import { AuditTrail } from '@sluice/audit';
import {
  Database,
  PostgresCursors,
  PostgresDocuments,
  PostgresEventLog,
} from '@sluice/event-store';
import { Workers } from '@sluice/intake';
import { Shard } from '@sluice/saga';
import type { Logger } from 'pino';
import { Outage } from '../logging';
import { pause } from '../pause';
import { backgroundTask } from '../providers';
import type { Settings } from '../settings';
import { watchDatabase } from './database-watch';
import { PassRunner } from './pass-runner';
import { subscriptionProviders } from './subscriptions';
import { WarmUp } from './warm-up';
import { Heartbeat } from './heartbeat';

const PROJECT_EVERY_MS = 2000;

const sweeps = backgroundTask([PassRunner], (_signal, passes) => passes.sweepUntilStopped());

const heartbeats = backgroundTask([Heartbeat], (signal, heartbeat) => heartbeat.start(signal));

const watches = backgroundTask([Workers, Database, Shard], (signal, workers, database, shard) => {
  signal.addEventListener('abort', workers.watch());
  const report = (state: 'up' | 'away'): void => {
    // Nobody can tell any more which workers are running, so each serves everything.
    if (state === 'away') shard.setPeers([]);
    workers.hearOfDatabase(state);
  };
  void watchDatabase(database, report, signal);
});

/** A search catches up by itself. This only keeps what it has to catch up with short. */
const auditProjector = backgroundTask([AuditTrail, Outage], async (signal, audit, outage) => {
  while (!signal.aborted) {
    await audit.projector.catchUp().catch((error: unknown) => signal.aborted || outage.note(error));
    await pause(PROJECT_EVERY_MS);
  }
});

function notifiers(settings: Settings, logger: Logger): Provider {
  return backgroundTask([Database], (signal, database) => {
    const options = {
      log: new PostgresEventLog(database),
      documents: new PostgresDocuments(database),
      cursors: new PostgresCursors(database),
      send: settings.outbound.forOperator,
      onTrouble: (target: string, cause: string): void =>
        logger.warn({ target, cause }, 'a notification was not delivered'),
    };
    for (const target of settings.notifications) void new Notifier(target, options).run(signal);
  });
}

/** The worker role: all that goes on with no request. */
@Module({ providers: [PassRunner, Heartbeat, WarmUp, heartbeats, sweeps, watches, auditProjector] })
export class WorkerModule {
  static forRoot(settings: Settings, logger: Logger): DynamicModule {
    const providers = [notifiers(settings, logger), ...subscriptionProviders(settings, logger)];
    return { module: WorkerModule, providers };
  }
}

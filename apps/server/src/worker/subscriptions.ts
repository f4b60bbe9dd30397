import type { Provider } from '@nestjs/common';
import { Dispatcher, OutboxSender, type Attempt } from '@sluice/application';
import { formatRolloutId } from '@sluice/domain';
import {
  Database,
  EventLog,
  LogUnavailable,
  PostgresCursors,
  PostgresDocuments,
  PostgresOutbox,
} from '@sluice/event-store';
import { occasionsOf } from '@sluice/intake';
import { messageOf } from '@sluice/util';
import type { Logger } from 'pino';
import { ConnectedClusters } from '../clusters/connect';
import { RolloutMeters } from '../metrics/argo/rollout-meters';
import { backgroundTask, factory } from '../providers';
import type { Settings } from '../settings';

/** Serves Argo's notification subscriptions. */
export function subscriptionProviders(settings: Settings, logger: Logger): Provider[] {
  const onTrouble = (error: unknown, rollout?: string): void => {
    // The sweep of passes says once that the database is away.
    if (error instanceof LogUnavailable) return;
    const what = rollout ? "an event's notifications are left out" : 'notifications are waiting';
    logger.warn({ rollout, cause: messageOf(error) }, what);
  };
  const logFailure = ({ notification, failure }: Attempt): void => {
    if (!failure) return;
    const { trigger } = notification.message;
    const { service } = notification.destination;
    logger.warn(
      { rollout: formatRolloutId(notification.event), trigger, service, cause: failure.cause },
      failure.isFinal ? 'a notification is given up' : 'a notification will be tried again',
    );
  };
  const shared = { settings: settings.subscriptions, onTrouble };
  return [
    factory(
      OutboxSender,
      [Database, ConnectedClusters, RolloutMeters],
      (database, clusters, meters) =>
        new OutboxSender({
          ...shared,
          clusters: clusters.all.map(({ kube }) => kube),
          outbox: new PostgresOutbox(database),
          networks: settings.outbound.networks,
          onAttempt(attempt) {
            meters.attempt(attempt);
            logFailure(attempt);
          },
        }),
    ),
    {
      provide: Symbol('notifications under way'),
      inject: [OutboxSender],
      useFactory: (sender: OutboxSender) => ({ onApplicationShutdown: () => sender.drain() }),
    },
    backgroundTask([OutboxSender], (signal, sender) => sender.run(signal)),
    backgroundTask([Database, EventLog, ConnectedClusters], (signal, database, log, clusters) =>
      clusters.all.map(({ kube }) =>
        new Dispatcher({
          ...shared,
          kube,
          log,
          occasionsOf,
          documents: new PostgresDocuments(database),
          cursors: new PostgresCursors(database),
          outbox: new PostgresOutbox(database),
          consoleUrl: settings.SLUICE_CONSOLE_URL ?? `http://127.0.0.1:${settings.SLUICE_PORT}/`,
        }).run(signal),
      ),
    ),
  ];
}

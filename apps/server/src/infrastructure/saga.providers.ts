import type { Provider } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { KubeAnalyst, TemplateLibrary } from '@sluice/analysis';
import { ClusterAdapters, ReconcileTrigger } from '@sluice/application';
import {
  Database,
  EventLog,
  PostgresDocuments,
  PostgresSharedCache,
  PostgresSnapshots,
  ReconcileSchedule,
} from '@sluice/event-store';
import { ObjectHandover, type WorkerOptions, Workers } from '@sluice/intake';
import { KubeRouting } from '@sluice/routers';
import { RolloutRepository, RolloutSnapshots, Shard } from '@sluice/saga';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { type ConnectedCluster, ConnectedClusters } from '../clusters/connect';
import { fromAfar } from '../clusters/remote-egress';
import type { RolloutMeters } from '../metrics/argo/rollout-meters';
import type { Meters } from '../metrics/meters';
import { pause } from '../pause';
import { factory } from '../providers';
import type { Settings } from '../settings';
import { ReadLimiter } from '../worker/read-limiter';
import { RolloutLogger } from './rollout-logger';

/** The build puts a digest of the sources that fold events here. Code that is run unbuilt shares no snapshot. */
declare const FOLDING_DIGEST: string | undefined;
const FOLDING_CODE = typeof FOLDING_DIGEST === 'string' ? FOLDING_DIGEST : randomUUID();

/** The repository, and a saga for each cluster. The API needs them too, to check wiring and to read checkpoints. */
export function sagaProviders(
  settings: Settings,
  logger: Logger,
  meters: Meters,
  rolloutMeters: RolloutMeters,
): Provider[] {
  const { SLUICE_INSTANCE_ID: instance } = settings;
  // The repository and its two users need each other, so each looks the other up when it is called.
  return [
    factory(
      RolloutLogger,
      [ModuleRef],
      (module) =>
        new RolloutLogger(logger, (rollout) => module.get(RolloutRepository).lastSeen(rollout)),
    ),
    factory(
      RolloutRepository,
      [Database, EventLog, RolloutLogger, ModuleRef],
      (database, log, rolloutLog, module) =>
        new RolloutRepository(
          log,
          (recorded) => {
            rolloutLog.event(recorded);
            Promise.all([meters.event(recorded), rolloutMeters.event(recorded)]).catch(
              (error: unknown) => {
                rolloutLog.warn(
                  recorded.stored.stream,
                  error,
                  'an event is missing from the metrics',
                );
              },
            );
          },
          async (id, type) =>
            module.get(Workers).find(id.cluster)?.recovery.beforeCommand(id, type, pause),
          settings.gates,
          new RolloutSnapshots(new PostgresSnapshots(database, FOLDING_CODE)),
        ),
    ),
    factory(
      Workers,
      [
        Database,
        EventLog,
        ReconcileSchedule,
        RolloutRepository,
        ReconcileTrigger,
        ConnectedClusters,
        RolloutLogger,
        Shard,
      ],
      (database, log, schedule, repository, { wake }, clusters, rolloutLog, shard) => {
        const documents = new PostgresDocuments(database);
        const { forTemplates } = settings.outbound;
        const optionsFor = (cluster: ConnectedCluster): WorkerOptions => {
          const { kube, namespaces, elbv2, cloudWatch, prometheusAddress } = cluster;
          return {
            kube,
            log,
            schedule,
            repository,
            wake,
            instance,
            namespaces,
            shard,
            inTurn: new ReadLimiter().inTurn,
            cache: new PostgresSharedCache(database),
            routing: (cache) => new KubeRouting(kube, { ...elbv2, cache, sleep }),
            analyst: new KubeAnalyst({
              kube,
              documents,
              prometheusAddress,
              library: new TemplateLibrary(kube, log, documents),
              send: kube.cluster ? fromAfar(forTemplates, cluster) : forTemplates,
              aws: cloudWatch,
              now: Date.now,
            }),
            sleep: pause,
            onReport: (rollout, report, previous) =>
              rolloutLog.waits(rollout, previous?.wait, report?.wait),
            onHalt: (rollout, error) => {
              rolloutMeters.error(rollout);
              rolloutLog.error(rollout, error);
            },
            onTrouble: (rollout, error, what) => {
              rolloutMeters.error(rollout);
              rolloutLog.warn(rollout, error, what);
            },
          };
        };
        return new Workers(clusters.all.map(optionsFor));
      },
    ),
    factory(
      ClusterAdapters,
      [ConnectedClusters, Workers, Database, EventLog, RolloutRepository],
      (clusters, workers, database, log, repository) => ({
        of(name) {
          const { kube } = clusters.require(name);
          const { saga } = workers.require(name);
          return {
            saga,
            templates: new TemplateLibrary(kube, log, new PostgresDocuments(database)),
            handover: new ObjectHandover(kube, repository, saga, instance, settings.subscriptions),
          };
        },
      }),
    ),
  ];
}

import type { Provider } from '@nestjs/common';
import { ReconcileTrigger } from '@sluice/application';
import { clusterOfStream } from '@sluice/domain';
import { ReconcileSchedule } from '@sluice/event-store';
import { Shard, type Wake, Waker, type WakerPorts } from '@sluice/saga';
import type { Logger } from 'pino';
import { Outage } from '../logging';
import { pause } from '../pause';
import { factory, value } from '../providers';
import type { Settings } from '../settings';
import { BullQueue } from './job-queue';
import { postgresBackend, redisBackend } from './queue-backends';
import { Jobs } from './jobs';

/** The job queue, and the way that commands and watches add to it. `outage` is the database's. */
export function queueProviders(
  { REDIS_URL, DATABASE_URL, clusters }: Settings,
  logger: Logger,
  outage: Outage,
): Provider[] {
  const backend = REDIS_URL
    ? redisBackend(REDIS_URL, clusters.length)
    : postgresBackend(DATABASE_URL, clusters.length);
  const queue = new BullQueue(backend, new Outage(logger, 'the job queue'));
  return [
    value(Outage, outage),
    value(BullQueue, queue),
    factory(Jobs, [Shard], (shard) => new Jobs(queue, shard)),
    factory(ReconcileTrigger, [ReconcileSchedule, Jobs], (schedule, jobs) => {
      // One for each cluster: the flood of one that has come back must not put the others' changes behind it.
      const wakers = new Map<string | undefined, Waker>();
      const ports: WakerPorts = {
        schedule,
        addJobs: (streams) => jobs.addAll(streams),
        sleep: pause,
        onError: (error) => outage.note(error),
      };
      const wake: Wake = (stream, isInBulk) => {
        const cluster = clusterOfStream(stream);
        const waker = wakers.get(cluster) ?? new Waker(ports);
        wakers.set(cluster, waker);
        waker.wake(stream, isInBulk);
      };
      return { wake, hurry: (stream: string) => void queue.addFirst(stream) };
    }),
  ];
}

import type { Provider } from '@nestjs/common';
import { ReconcileTrigger } from '@sluice/application';
import { ReconcileSchedule } from '@sluice/event-store';
import { Waker } from '@sluice/saga';
import type { Logger } from 'pino';
import { Outage } from '../logging';
import { pause } from '../pause';
import { factory, value } from '../providers';
import type { Settings } from '../settings';
import { BullQueue } from './job-queue';
import { postgresBackend, redisBackend } from './queue-backends';

/** The job queue, and the way that commands and watches add to it. `outage` is the database's. */
export function queueProviders(
  { REDIS_URL, DATABASE_URL }: Settings,
  logger: Logger,
  outage: Outage,
): Provider[] {
  const backend = REDIS_URL ? redisBackend(REDIS_URL) : postgresBackend(DATABASE_URL);
  const queue = new BullQueue(backend, new Outage(logger, 'the job queue'));
  return [
    value(Outage, outage),
    value(BullQueue, queue),
    factory(ReconcileTrigger, [ReconcileSchedule], (schedule) => {
      const { wake } = new Waker({
        schedule,
        addJobs: (streams) => queue.addAll(streams),
        sleep: pause,
        onError: (error) => outage.note(error),
      });
      return { wake, hurry: (stream: string) => void queue.addFirst(stream) };
    }),
  ];
}

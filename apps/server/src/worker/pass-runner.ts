import {
  Inject,
  Injectable,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import { clusterOfStream } from '@sluice/domain';
import { ReconcileSchedule } from '@sluice/event-store';
import { Workers } from '@sluice/intake';
import { Shard } from '@sluice/saga';
import PQueue from 'p-queue';
import { Outage } from '../logging';
import { RolloutMeters } from '../metrics/argo/rollout-meters';
import { pause } from '../pause';
import { Jobs } from '../queue/jobs';
import { CONCURRENCY } from '../queue/queue-backends';

const SWEEP_MS = 1000;
const SWEEP_LIMIT = 200;
/** It doubles with each sweep. What fell due while no worker ran must not fill one whose code is not compiled yet. */
const FIRST_SWEEP_LIMIT = 4;
/** A job that comes a moment early finds nothing due, and the stream waits for the next sweep. */
const CLOCK_MARGIN_MS = 5;

/**
 * Runs a pass for each job, and sweeps the schedule for jobs that were lost. Each cluster has its own
 * room for passes, and so have the streams of no cluster. A stream whose room is full waits here and
 * gives its job back, so a cluster that is slow or away never holds more than its share of the jobs.
 */
@Injectable()
export class PassRunner implements OnModuleDestroy, OnApplicationShutdown {
  private readonly rooms = new Map<string | undefined, PQueue>();
  /** Whether each stream that waits for room is urgent. */
  private readonly waiting = new Map<string, boolean>();
  private stopping = false;

  constructor(
    @Inject(Workers) private readonly workers: Workers,
    @Inject(ReconcileSchedule) private readonly schedule: ReconcileSchedule,
    @Inject(Jobs) private readonly jobs: Jobs,
    @Inject(Shard) private readonly shard: Shard,
    @Inject(Outage) private readonly outage: Outage,
    @Inject(RolloutMeters) private readonly meters: RolloutMeters,
  ) {
    jobs.keepFor((stream) => this.enqueue(stream, false));
  }

  /** Never rejects: a stream whose pass failed is still due, and a sweep finds it. */
  readonly run = async (stream: string, isUrgent = false): Promise<void> => {
    const isFull = this.roomOf(stream).pending >= CONCURRENCY;
    const pass = this.enqueue(stream, isUrgent);
    if (!isFull) await pass;
  };

  async sweepUntilStopped(): Promise<void> {
    for (let limit = FIRST_SWEEP_LIMIT; !this.stopping; limit = Math.min(2 * limit, SWEEP_LIMIT)) {
      await this.sweep(limit).catch((error: unknown) => this.outage.note(error));
      await pause(SWEEP_MS);
    }
  }

  onModuleDestroy(): void {
    this.stopping = true;
  }

  /** Not sooner, so that passes finish while the HTTP server is closing. */
  async onApplicationShutdown(): Promise<void> {
    await Promise.all([...this.rooms.values()].map((room) => room.onIdle()));
  }

  private async enqueue(stream: string, isUrgent: boolean): Promise<void> {
    const waits = this.waiting.get(stream);
    if (this.stopping || waits || waits === isUrgent) return;
    this.waiting.set(stream, isUrgent);
    await this.roomOf(stream).add(
      async () => {
        this.waiting.delete(stream);
        if (!this.stopping)
          await this.pass(stream).catch((error: unknown) => this.outage.note(error));
      },
      { priority: Number(isUrgent) },
    );
  }

  private roomOf(stream: string): PQueue {
    const cluster = clusterOfStream(stream);
    const room = this.rooms.get(cluster) ?? new PQueue({ concurrency: CONCURRENCY });
    this.rooms.set(cluster, room);
    return room;
  }

  private async pass(stream: string): Promise<void> {
    const start = performance.now();
    const dueInMs = await this.workers.work(stream);
    if (dueInMs === undefined) return;
    this.meters.pass(stream, (performance.now() - start) / 1000);
    await this.jobs.addNext(stream, dueInMs && dueInMs + CLOCK_MARGIN_MS);
  }

  private async sweep(limit: number): Promise<void> {
    const due = await this.schedule.due(Math.round(limit / this.shard.fleetShare));
    this.outage.clear();
    for (const stream of due) {
      if (this.waiting.has(stream) || !this.shard.hasStream(stream)) continue;
      // The queue may be away, or every cluster may. An abort should not have to wait for the one,
      // nor a stream of no cluster for the others.
      if (clusterOfStream(stream) && (await this.jobs.addOnce(stream))) continue;
      void this.run(stream);
    }
  }
}

import type { ReconcileSchedule } from '@sluice/event-store';
import type { Saga } from '@sluice/saga';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobQueue } from './job-queue';
import type { Outage } from './logging';
import { CONCURRENCY } from './queue-backends';

const SWEEP_MS = 1000;
const SWEEP_LIMIT = 200;
/** A job that comes a moment early finds nothing due, and the stream waits for the next sweep. */
const CLOCK_MARGIN_MS = 5;

/** The worker role: it runs a pass for each job, and sweeps the agenda for jobs that were lost. */
export class Passes {
  private readonly underWay = new Set<Promise<void>>();
  private stopping = false;

  constructor(
    private readonly saga: Pick<Saga, 'work'>,
    private readonly schedule: Pick<ReconcileSchedule, 'due'>,
    private readonly queue: JobQueue,
    private readonly outage: Pick<Outage, 'note' | 'clear'>,
  ) {}

  /** Never rejects: a stream whose pass failed is still due, and a sweep finds it. */
  readonly run = async (stream: string): Promise<void> => {
    if (this.stopping) return;
    const pass = this.pass(stream).catch((error: unknown) => this.outage.note(error));
    this.underWay.add(pass);
    await pass;
    this.underWay.delete(pass);
  };

  async sweepUntilStopped(): Promise<void> {
    while (!this.stopping) {
      await this.sweep().catch((error: unknown) => this.outage.note(error));
      await sleep(SWEEP_MS, undefined, { ref: false });
    }
  }

  /** Starts no more passes, and waits for those under way. */
  async stop(): Promise<void> {
    this.stopping = true;
    await Promise.all(this.underWay);
  }

  private async pass(stream: string): Promise<void> {
    const dueInMs = await this.saga.work(stream);
    if (dueInMs !== undefined) await this.queue.add(stream, dueInMs && dueInMs + CLOCK_MARGIN_MS);
  }

  private async sweep(): Promise<void> {
    const due = await this.schedule.due(SWEEP_LIMIT);
    this.outage.clear();
    for (const stream of due) {
      if (await this.queue.addOnce(stream)) continue;
      // The queue is away. An abort should not have to wait for it.
      if (this.underWay.size >= CONCURRENCY) await Promise.race(this.underWay);
      void this.run(stream);
    }
  }
}

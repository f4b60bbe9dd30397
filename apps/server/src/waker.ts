import type { Agenda } from '@sluice/event-store';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobQueue } from './job-queue';
import type { Outage } from './logging';

const QUIET_MS = 100;
const RETRY_MS = 1000;

/** Turns changes into jobs: the first at once, and a burst that follows it into one more. */
export class Waker {
  /** The streams being woken, and whether each has been asked for again since. */
  private readonly again = new Map<string, boolean>();

  constructor(
    private readonly agenda: Pick<Agenda, 'wake'>,
    private readonly queue: Pick<JobQueue, 'add'>,
    private readonly outage: Pick<Outage, 'note'>,
  ) {}

  readonly wake = (stream: string): void => {
    const underWay = this.again.has(stream);
    this.again.set(stream, true);
    if (!underWay) void this.deliver(stream);
  };

  private async deliver(stream: string): Promise<void> {
    while (this.again.get(stream)) {
      this.again.set(stream, false);
      try {
        if (await this.agenda.wake(stream)) await this.queue.add(stream, 0);
      } catch (error) {
        // A watch will not report this change again, so keep it until the database is back.
        this.outage.note(error);
        this.again.set(stream, true);
        await sleep(RETRY_MS, undefined, { ref: false });
      }
      await sleep(QUIET_MS, undefined, { ref: false });
    }
    this.again.delete(stream);
  }
}

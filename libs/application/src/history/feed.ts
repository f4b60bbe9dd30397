import type { EventLog, StoredEvent } from '@sluice/event-store';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';

const POLL_MS = 100;
const PAGE = 100;

/**
 * The log as it grows. Each reader pulls pages at its own pace, so a slow one holds a page and no
 * more. Those that have caught up share one poll, whichever replica the events are appended on.
 */
export class Feed {
  private poll: Promise<number> | undefined;
  /** Hundreds of readers would otherwise fill the database's pool ahead of an abort. */
  private readonly reads = new PQueue({ concurrency: 2 });

  constructor(private readonly log: EventLog) {}

  async *from(position: number, signal: AbortSignal): AsyncGenerator<StoredEvent> {
    for (let after = position; !signal.aborted;) {
      const page = await this.reads.add(async () =>
        signal.aborted ? [] : this.log.feed(after, PAGE),
      );
      yield* page;
      after = page.at(-1)?.position ?? after;
      while (page.length < PAGE && !signal.aborted && (await this.nextEnd()) <= after);
    }
  }

  private nextEnd(): Promise<number> {
    return (this.poll ??= sleep(POLL_MS)
      .then(() => this.log.lastPosition())
      .finally(() => (this.poll = undefined)));
  }
}

import type { Freeze } from '@sluice/domain';
import {
  appendUnconditionally,
  type EventLog,
  type Origin,
  type StoredEvent,
} from '@sluice/event-store';

const PREFIX = '@freeze/';

/** The freezes of whole namespaces, each in a stream of its own. A rollout's is in its own stream. */
export class NamespaceFreezes {
  constructor(private readonly log: EventLog) {}

  /** It may have run out. */
  async of(namespace: string): Promise<Freeze | undefined> {
    return latest((await this.log.read(PREFIX + namespace, 0)).events);
  }

  /** Of every namespace that has one, by name, and the log's time. */
  async all(): Promise<{ freezes: Map<string, Freeze>; now: number }> {
    const streams = await this.log.streams(PREFIX);
    const freezes = new Map<string, Freeze>();
    let now = 0;
    for (const slice of await this.log.readMany(
      streams.map((stream) => ({ stream, afterVersion: 0 })),
    )) {
      if (slice instanceof Error) throw slice;
      const freeze = latest(slice.events);
      if (freeze) freezes.set(slice.events[0]?.stream.slice(PREFIX.length) ?? '', freeze);
      now = slice.now;
    }
    return { freezes, now };
  }

  /** Undefined lifts it. */
  async set(namespace: string, freeze: Freeze | undefined, origin: Origin): Promise<void> {
    const type = freeze ? 'NamespaceFrozen' : 'NamespaceUnfrozen';
    await appendUnconditionally(
      this.log,
      PREFIX + namespace,
      { type, schemaVersion: 1, data: freeze ?? {} },
      origin,
    );
  }
}

function latest(events: readonly StoredEvent[]): Freeze | undefined {
  const last = events.at(-1);
  return last?.type === 'NamespaceFrozen' ? (last.data as Freeze) : undefined;
}

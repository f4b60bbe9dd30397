import type { RunStart } from '@sluice/domain';
import { CorruptStream, type EventLog, type StoredEvent } from '@sluice/event-store';
import { openBase } from '@sluice/saga';

interface Known {
  readonly last: Pick<StoredEvent, 'version' | 'position' | 'hash'>;
  /** Up to this version, only the last runs are known. */
  readonly archived: number;
  readonly starts: readonly (RunStart & { readonly version: number })[];
}

/** A subscription or a notifier may last for months. */
const STREAMS_KEPT = 2000;

/** Finds the analysis runs that an event may quote. In whatever order it is asked, it reads a stream once. */
export class RunIndex {
  private readonly streams = new Map<string, Known>();

  constructor(private readonly log: Pick<EventLog, 'read'>) {}

  /** The latest run of each kind, up to and with this event. Rejects with `CorruptStream`. */
  async runsAt(
    event: Pick<StoredEvent, 'stream' | 'version' | 'position'>,
  ): Promise<readonly RunStart[]> {
    const kept = this.streams.get(event.stream);
    const isKept = kept && kept.last.position >= event.position;
    const { starts, archived } = isKept ? kept : await this.readOn(event.stream, kept);
    if (event.version <= archived)
      throw new CorruptStream(
        event.stream,
        event.version,
        'the event has been archived since it was read',
      );
    const earlier = starts.filter(({ version }) => version <= event.version);
    return [...new Map(earlier.map((start) => [start.slot, start])).values()];
  }

  private async readOn(stream: string, kept: Known | undefined): Promise<Omit<Known, 'last'>> {
    const { base, events, baseHash } = await this.log.read(stream, kept?.last.version ?? 0);
    // The database was restored, and no longer holds what was read.
    if (kept && kept.last.hash !== baseHash) return this.readOn(stream, undefined);
    const fresh = events
      .filter(({ type }) => type === 'AnalysisStarted')
      .map(({ data, version }) => ({ ...(data as RunStart), version }));
    const earlier =
      base && openBase(base).runStarts.map((start) => ({ ...start, version: base.version }));
    const starts = [...(earlier ?? kept?.starts ?? []), ...fresh];
    const archived = base?.version ?? kept?.archived ?? 0;
    const last = events.at(-1);
    if (this.streams.size >= STREAMS_KEPT) this.streams.clear();
    if (last) this.streams.set(stream, { last, starts, archived });
    return { starts, archived };
  }
}

import { CorruptStream, DuplicateReceipt, VersionConflict } from './errors';
import type { Append, EventLog, Slice, StoredEvent, StreamBase } from './event-log';

export interface Folded<State> {
  /** Undefined if the stream is empty. */
  readonly state: State | undefined;
  readonly version: number;
  /** Of its last event. */
  readonly hash: string | undefined;
  /** The log's clock. */
  readonly now: number;
}

/** Streams as what their events add up to. Every load asks the log; only the folding is saved. */
export class Folds<State> {
  private readonly known = new Map<string, Folded<State>>();

  constructor(
    private readonly log: Pick<EventLog, 'read' | 'readMany'>,
    private readonly fold: (state: State | undefined, stored: StoredEvent) => State,
    /** For streams whose first events may be archived. */
    private readonly resume?: (base: StreamBase) => State,
  ) {}

  async load(stream: string): Promise<Folded<State>> {
    const known = this.known.get(stream);
    return this.catchUp(stream, known, await this.log.read(stream, known?.version ?? 0));
  }

  /** In one round trip. One that is corrupt is left out, and does not hide the others. */
  async loadMany(streams: readonly string[]): Promise<readonly Folded<State>[]> {
    if (streams.length === 0) return [];
    const known = streams.map((stream) => this.known.get(stream));
    const slices = await this.log.readMany(
      streams.map((stream, index) => ({ stream, afterVersion: known[index]?.version ?? 0 })),
    );
    const loads = streams.flatMap((stream, index) => {
      const slice = slices[index];
      return !slice || slice instanceof CorruptStream
        ? []
        : this.catchUp(stream, known[index], slice);
    });
    return Promise.all(loads);
  }

  private async catchUp(
    stream: string,
    known: Folded<State> | undefined,
    { base, events, version, baseHash, now }: Slice,
  ): Promise<Folded<State>> {
    if (known && known.hash !== baseHash) {
      // The database was restored, and no longer holds the history that was folded.
      this.forget(stream);
      return this.load(stream);
    }
    const state = events.reduce(this.fold, base ? this.resume?.(base) : known?.state);
    const folded = { state, version, hash: events.at(-1)?.hash ?? baseHash, now };
    if (state) this.known.set(stream, folded);
    return folded;
  }

  forget(stream: string): void {
    this.known.delete(stream);
  }
}

/** False, and nothing is stored, if the stream has changed since `loaded`. */
export async function appendAfter(
  log: Pick<EventLog, 'append'>,
  loaded: Pick<Folded<unknown>, 'version' | 'hash'>,
  append: Omit<Append, 'expectedVersion' | 'expectedHash'>,
): Promise<boolean> {
  try {
    await log.append({ ...append, expectedVersion: loaded.version, expectedHash: loaded.hash });
    return true;
  } catch (error) {
    if (error instanceof VersionConflict || error instanceof DuplicateReceipt) return false;
    throw error;
  }
}

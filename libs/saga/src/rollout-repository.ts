import {
  brokenInvariant,
  type Command,
  decodeEvent,
  encodeEvent,
  type EventFacts,
  evolve,
  formatRolloutId,
  type GatePolicy,
  isInBase,
  NO_FACTS,
  type Restoring,
  type Rollout,
  type RolloutEvent,
  type RolloutId,
} from '@sluice/domain';
import {
  CorruptStream,
  type EventLog,
  type Origin,
  type Receipt,
  type Slice,
  type StoredEvent,
} from '@sluice/event-store';
import { NamespaceFreezes } from './freezes';
import { GateReader } from './gate-reader';
import { openBase } from './rollout-base';
import { StreamMutex } from './stream-mutex';
import { TrainRepository } from './train-repository';
import { foldOne, RolloutSnapshots } from './rollout-snapshots';
import { LRUCache } from 'lru-cache';

export interface Loaded {
  /** Undefined if the stream is empty. */
  readonly state: Rollout | undefined;
  readonly version: number;
  /** Of its last event. */
  readonly hash: string;
  /** The log's clock. */
  readonly now: number;
}

/** An event that this process has just appended. */
export interface Recorded {
  readonly stored: StoredEvent;
  readonly event: RolloutEvent;
  readonly before: Rollout | undefined;
  readonly after: Rollout;
}

export interface Past {
  readonly archived: EventFacts;
  readonly events: readonly StoredEvent[];
}

interface Folded {
  readonly state: Rollout;
  /** Of the last event in it. */
  readonly hash: string;
  /** The hash of an earlier event that `holds` has found, so that it need not ask again. */
  readonly held?: string | undefined;
}

/** More than are in mid-release at once. Any other is folded again from its snapshot. */
const STATES_KEPT = 2000;

/** The event log as rollouts. Every load asks the log; only the folding is saved, in memory and in snapshots. */
export class RolloutRepository {
  private readonly folded = new LRUCache<string, Folded>({ max: STATES_KEPT });

  readonly freezes: NamespaceFreezes;
  readonly trains: TrainRepository;
  readonly gates: GateReader;
  readonly mutex = new StreamMutex();

  /**
   * `onRecord` is for logs and metrics. It must not throw. `beforeCommand` brings a stream up to its
   * checkpoint, as far as it can.
   */
  constructor(
    private readonly log: EventLog,
    private readonly onRecord?: (recorded: Recorded) => void,
    readonly beforeCommand?: (id: RolloutId, type?: Command['type']) => Promise<void>,
    policies: readonly GatePolicy[] = [],
    readonly snapshots: RolloutSnapshots = new RolloutSnapshots(),
  ) {
    this.freezes = new NamespaceFreezes(log);
    this.trains = new TrainRepository(log);
    this.gates = new GateReader(log, this, policies);
  }

  /** The state as it was last loaded, for a line in a log or a wake-up. Nothing may be decided on it. */
  lastSeen(stream: string): Rollout | undefined {
    return this.folded.get(stream)?.state;
  }

  async load(id: RolloutId): Promise<Loaded> {
    const stream = formatRolloutId(id);
    const known = this.folded.get(stream) ?? (await this.snapshots.find(stream));
    return this.catchUp(id, known, await this.log.read(stream, known?.state.version ?? 0));
  }

  /** In one round trip. One corrupt stream does not hide the others. */
  async loadMany(ids: readonly RolloutId[]): Promise<readonly (Loaded | CorruptStream)[]> {
    const asked = await Promise.all(
      ids.map(async (id) => {
        const stream = formatRolloutId(id);
        const known = this.folded.get(stream) ?? (await this.snapshots.find(stream));
        return { id, known, stream, afterVersion: known?.state.version ?? 0 };
      }),
    );
    const slices = await this.log.readMany(asked);
    return Promise.all(
      asked.map(async ({ id, known }, index) => {
        try {
          const slice = slices[index];
          if (!slice || slice instanceof CorruptStream) throw slice;
          return await this.catchUp(id, known, slice);
        } catch (error) {
          if (error instanceof CorruptStream) return error;
          throw error;
        }
      }),
    );
  }

  /** By id, without those that have no stream or a corrupt one. */
  async statesOf(ids: readonly RolloutId[]): Promise<ReadonlyMap<string, Rollout>> {
    const loads = ids.length > 0 ? await this.loadMany(ids) : [];
    return new Map(
      ids.flatMap((id, index) => {
        const loaded = loads[index];
        const state = loaded instanceof CorruptStream ? undefined : loaded?.state;
        return state ? [[formatRolloutId(id), state] as const] : [];
      }),
    );
  }

  private async catchUp(id: RolloutId, kept: Folded | undefined, slice: Slice): Promise<Loaded> {
    const { base, events, version, baseHash, now } = slice;
    const known: Folded | undefined = base
      ? { state: openBase(base).state, hash: base.hash }
      : kept;
    const stream = formatRolloutId(id);
    if (known && known.hash !== baseHash) {
      // The database was restored, and no longer holds the history that was folded.
      this.folded.delete(stream);
      return this.catchUp(id, undefined, await this.log.read(stream, 0));
    }
    if (known && !this.folded.has(stream)) this.folded.set(stream, known);
    const hash = events.at(-1)?.hash ?? baseHash ?? '';
    return { state: this.fold(known?.state, events, known?.held), version, hash, now };
  }

  /** Rejects with `VersionConflict` if the stream has changed since `loaded`. */
  append(
    id: RolloutId,
    loaded: Loaded,
    events: readonly RolloutEvent[],
    origin: Origin,
    receipt?: Receipt,
  ): Promise<Loaded> {
    return this.appendDated(
      id,
      loaded,
      events.map((event) => ({ event })),
      origin,
      receipt,
    );
  }

  /** The same, for events that may have happened before now. */
  async appendDated(
    id: RolloutId,
    loaded: Loaded,
    events: Restoring,
    origin: Origin,
    receipt?: Receipt,
  ): Promise<Loaded> {
    // Events that cannot be folded, or break an invariant, would halt their stream for ever.
    const after = events.reduce(
      (state, { event }) => evolve(state, event, loaded.now),
      loaded.state,
    );
    const broken = after && brokenInvariant(after);
    if (broken) throw new Error(`${events[0]?.event.type} is not stored, since ${broken}`);
    const stream = formatRolloutId(id);
    const stored = await this.log.append({
      stream,
      expectedVersion: loaded.version,
      expectedHash: loaded.hash,
      events: events.map(({ event, at }) => ({ ...encodeEvent(event), happenedAt: at })),
      origin,
      receipt,
    });
    const state = this.fold(loaded.state, stored, this.folded.get(stream)?.held);
    this.tell(loaded.state, stored);
    const last = stored.at(-1);
    const now = last?.recordedAt ?? last?.at ?? loaded.now;
    return { state, version: loaded.version + stored.length, hash: last?.hash ?? loaded.hash, now };
  }

  /** Whether the stream has this very event. One that was restored, or is another's, may not. */
  async holds(
    id: RolloutId,
    { version, hash }: Pick<Loaded, 'version' | 'hash'>,
  ): Promise<boolean> {
    const stream = formatRolloutId(id);
    const known = this.folded.get(stream);
    if (hash === known?.hash || hash === known?.held) return true;
    const { base, baseHash } = await this.log.read(stream, version);
    const isHeld = base ? isInBase(openBase(base), version, hash) : baseHash === hash;
    if (isHeld && known && known === this.folded.get(stream) && version <= known.state.version)
      this.folded.set(stream, { ...known, held: hash });
    return isHeld;
  }

  /** `archived` stands in for those of them that have left the log. */
  async eventsAfter(id: RolloutId, version: number): Promise<Past> {
    const { base, events } = await this.log.read(formatRolloutId(id), version);
    return { archived: base ? openBase(base) : NO_FACTS, events };
  }

  /** The log's clock, for when a rollout's own stream cannot be read. */
  async now(): Promise<number> {
    return (await this.log.read('', 0)).now;
  }

  private tell(from: Rollout | undefined, events: readonly StoredEvent[]): void {
    if (!this.onRecord) return;
    let before = from;
    for (const stored of events) {
      const after = foldOne(before, stored);
      this.onRecord({ stored, event: decodeEvent(stored), before, after });
      before = after;
    }
  }

  private fold(
    from: Rollout | undefined,
    events: readonly StoredEvent[],
    held: string | undefined,
  ): Rollout | undefined {
    const state = this.snapshots.fold(from, events);
    const last = events.at(-1);
    if (!state || !last) return state;
    const broken = brokenInvariant(state);
    if (broken) throw new CorruptStream(last.stream, last.version, broken);
    this.folded.set(last.stream, { state, hash: last.hash, held });
    return state;
  }
}

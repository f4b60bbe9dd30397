import type { CorruptStream } from './errors';

export interface NewEvent {
  readonly type: string;
  readonly schemaVersion: number;
  /** Any JSON value. */
  readonly data: unknown;
  /** For one that is recorded late, after an outage. It becomes the stored event's `at`. */
  readonly happenedAt?: number | undefined;
}

export interface Origin {
  readonly actor: string;
  /** The way in, such as `cli`, `rest` or `saga`. */
  readonly source: string;
  readonly reason?: string;
}

export interface StoredEvent extends NewEvent {
  readonly stream: string;
  /** Counts from 1 within the stream, with no gaps. */
  readonly version: number;
  /** Rises in commit order across all streams, with gaps. */
  readonly position: number;
  /** Epoch milliseconds on the log's clock, which is the only clock that Sluice trusts. */
  readonly at: number;
  /** When it was appended, if it happened earlier. */
  readonly recordedAt?: number | undefined;
  readonly origin: Origin;
  /** Covers this event and, through the one before, its whole stream. */
  readonly hash: string;
}

/** The answer to a request with an idempotency key, kept so that a repeat gets the same one. */
export interface Receipt {
  readonly scope: string;
  readonly key: string;
  readonly fingerprint: string;
  readonly result: unknown;
}

export interface Append {
  readonly stream: string;
  /** The version that the decision was based on; 0 for a new stream. */
  readonly expectedVersion: number;
  /** That version's hash. A log that has been restored since may have come to the same version another way. */
  readonly expectedHash?: string | undefined;
  /** Never empty. */
  readonly events: readonly NewEvent[];
  readonly origin: Origin;
  readonly receipt?: Receipt;
}

export interface Read {
  readonly stream: string;
  readonly afterVersion: number;
  /** Absent: to the stream's end. */
  readonly limit?: number | undefined;
}

/** Stands in for a stream's first events, which have been archived. Only rollouts' streams have one. */
export interface StreamBase {
  readonly stream: string;
  /** Of the last event that has left. At least one event follows it. */
  readonly version: number;
  readonly hash: string;
  readonly body: string;
}

export interface Slice {
  /** Present if some events after `afterVersion` are archived. The slice then begins after this instead. */
  readonly base?: StreamBase;
  readonly events: readonly StoredEvent[];
  /** The stream's last version, 0 if it has none. After a restore it can be below `afterVersion`. */
  readonly version: number;
  /** The hash of the event before the slice, by which a reader knows that its cache still holds. */
  readonly baseHash?: string;
  /** The log's clock. */
  readonly now: number;
}

/** Every method rejects with `LogUnavailable` while the database is away. */
export abstract class EventLog {
  /** Rejects with `CorruptStream` if the events do not continue the hash chain. */
  abstract read(stream: string, afterVersion: number, limit?: number): Promise<Slice>;
  /** In one round trip, in the order asked. One corrupt stream does not hide the others. */
  abstract readMany(reads: readonly Read[]): Promise<readonly (Slice | CorruptStream)[]>;
  /**
   * All or nothing, and makes the stream due on the schedule in the same transaction.
   * Rejects with `VersionConflict` or `DuplicateReceipt`.
   */
  abstract append(append: Append): Promise<readonly StoredEvent[]>;
  abstract receipt(scope: string, key: string): Promise<Receipt | undefined>;
  /** All streams' events in commit order. Reading on from the last position never skips one. */
  abstract feed(afterPosition: number, limit: number): Promise<readonly StoredEvent[]>;
  /** 0 if the log is empty. */
  abstract lastPosition(): Promise<number>;
  /** Stream names that start with `prefix`, sorted. */
  abstract streams(prefix: string): Promise<readonly string[]>;
  /** Those of `names` that the log has, in any order. */
  abstract existing(names: readonly string[]): Promise<readonly string[]>;
}

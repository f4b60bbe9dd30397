/**
 * When each stream next needs a pass of its saga. This is the truth about pending work: jobs only
 * say "look now", so they may be late, repeated or lost. Every method rejects with
 * `LogUnavailable` while the database is away.
 */
export abstract class ReconcileSchedule {
  /**
   * Makes streams due now, even if a pass is under way. Resolves to those that need a job: they
   * exist, are not leased, and had not been woken already. `agesMs` says of each stream how
   * old the news is at least. One whose last pass began after that has seen it, and is left alone.
   */
  abstract wake(streams: readonly string[], agesMs?: readonly number[]): Promise<readonly string[]>;
  /**
   * Streams that are due and not leased, longest overdue first. The limit is for each group of names
   * with the same `@kind/` and `cluster:` in front, so that one group's backlog hides no other.
   */
  abstract due(limit: number): Promise<readonly string[]>;
  /**
   * Leases a stream that is due; undefined if it is not due, or leased. A lease only spares workers
   * from repeating each other. Safety never rests on it.
   */
  abstract claim(stream: string, leaseMs: number): Promise<Lease | undefined>;
  /**
   * Ends a lease, keeps the report, and resolves to the milliseconds until the stream is due: 0 if
   * it was woken or has grown past `version` meanwhile. If the lease has gone to another worker,
   * nothing changes and it resolves to undefined.
   */
  abstract finish(lease: Lease, pass: FinishedPass): Promise<number | undefined>;
  /** The last report kept for the stream. */
  abstract report(stream: string): Promise<unknown>;
  /** The same for several, in one round trip and in the order asked. */
  abstract reports(streams: readonly string[]): Promise<readonly unknown[]>;
  /** For every stream, in order of name. */
  abstract stamps(): Promise<ReadonlyMap<string, Stamp>>;
}

export interface Stamp {
  readonly version: number;
  /** It changes whenever the stream's events or its report do. */
  readonly text: string;
}

export interface Lease {
  readonly stream: string;
  readonly token: number;
  /** The last report kept for the stream. */
  readonly report: unknown;
}

export interface FinishedPass {
  /** The stream version that the pass had read. Absent if it could not read the stream. */
  readonly version?: number;
  readonly dueInMs: number;
  /** Any JSON value. */
  readonly report: unknown;
}

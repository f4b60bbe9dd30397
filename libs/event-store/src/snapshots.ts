/** What a stream's events add up to, as far as the one that has this version and hash. */
export interface Snapshot<State> {
  readonly stream: string;
  readonly version: number;
  readonly hash: string;
  readonly state: State;
}

/** A cache of folded streams. Every method rejects with `LogUnavailable` while the database is away. */
export interface Snapshots<State> {
  /** The newest one that is not past `version`, and whose last event is in the log. */
  find(stream: string, version?: number): Promise<Snapshot<State> | undefined>;
  save(snapshots: readonly Snapshot<State>[]): Promise<void>;
}

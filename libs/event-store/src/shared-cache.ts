/**
 * Notes that workers leave for each other, such as how much of a budget is spent. Any note may be
 * lost at any time. Every method rejects with `LogUnavailable` while the database is away.
 */
export interface SharedCache {
  look(key: string): Promise<Note>;
  /** False, and nothing changes, if another note has been posted since the one that was `seen`. */
  post(key: string, seen: Note, value: unknown): Promise<boolean>;
}

export interface Note {
  /** Undefined if there is none. */
  readonly value: unknown;
  readonly version: number;
  /** The log's clock. */
  readonly now: number;
}

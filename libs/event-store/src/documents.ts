/**
 * JSON values that events refer to by id, because they may hold a secret. An id says nothing about
 * its value. Every method rejects with `LogUnavailable` while the database is away.
 */
export interface Documents {
  /** The same value always gets the same id. */
  put(value: unknown): Promise<string>;
  /** Undefined if there is no such document. */
  get(id: string): Promise<unknown>;
}

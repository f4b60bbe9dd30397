import type { SharedCache, Note } from '../shared-cache';
import type { Database } from './database';

const KEPT_MS = 3_600_000;

export class PostgresSharedCache implements SharedCache {
  constructor(private readonly database: Database) {}

  async look(key: string): Promise<Note> {
    const [row] = await this.database.query<{ now: string; version: string; body: string | null }>(
      `SELECT now, coalesce(version, 0) AS version, body
       FROM sluice.now_ms() now LEFT JOIN sluice.board ON key = $1`,
      [key],
    );
    const value: unknown = row?.body ? JSON.parse(row.body) : undefined;
    return { value, version: Number(row?.version), now: Number(row?.now) };
  }

  async post(key: string, seen: Note, value: unknown): Promise<boolean> {
    // Only a new key makes the cache grow, so that is when old ones go.
    if (seen.version === 0)
      await this.database.query('DELETE FROM sluice.board WHERE at < $1', [seen.now - KEPT_MS]);
    const rows = await this.database.query(
      `INSERT INTO sluice.board AS note VALUES ($1, $2::bigint + 1, sluice.now_ms(), $3)
       ON CONFLICT (key) DO UPDATE SET version = excluded.version, at = excluded.at, body = excluded.body
       WHERE note.version = $2 RETURNING version`,
      [key, seen.version, JSON.stringify(value)],
    );
    return rows.length > 0;
  }
}

import { randomUUID } from 'node:crypto';
import type { Database } from './database';

/** Long enough that a worker under load is not taken for dead, which would add to the load of the others. */
const LEASE_MS = 10_000;
const FORGOTTEN_MS = 3_600_000;

/** A row that was last renewed before this worker joined may be that of the very process that it replaces. */
const RENEW = `
  WITH own AS (
    INSERT INTO sluice.workers SELECT $1, now, now FROM sluice.now_ms() now
    ON CONFLICT (id) DO UPDATE SET renewed_at = excluded.renewed_at RETURNING *
  ), forgotten AS (
    DELETE FROM sluice.workers WHERE id <> $1 AND renewed_at < (SELECT renewed_at FROM own) - ${FORGOTTEN_MS}
  )
  SELECT peer.id FROM sluice.workers peer, own
  WHERE peer.id <> own.id AND peer.renewed_at > greatest(own.joined_at, own.renewed_at - ${LEASE_MS})
  ORDER BY peer.id`;

/** One worker's row among those that are running. Calls reject with `LogUnavailable`. */
export class PostgresMembership {
  readonly id: string = randomUUID();

  constructor(private readonly database: Database) {}

  /** Says that this worker is alive, and resolves to the ids of the others that are. */
  async renew(): Promise<readonly string[]> {
    const rows = await this.database.query<{ id: string }>(RENEW, [this.id]);
    return rows.map(({ id }) => id);
  }

  /** Lets the others take over without waiting for its lease to run out. */
  async leave(): Promise<void> {
    await this.database.query('DELETE FROM sluice.workers WHERE id = $1', [this.id]);
  }
}

import type { ReconcileSchedule, FinishedPass, Lease, Stamp } from '../reconcile-schedule';
import type { Database } from './database';
import { INCARNATION } from './incarnation';

/** The subquery reads the clock once, so that the index can be used. */
const CLAIMABLE =
  'due_at <= (SELECT sluice.now_ms()) AND coalesce(leased_until, 0) <= sluice.now_ms()';

/** Keeps any delay, even an infinite one, within a bigint and a JavaScript integer. */
const LONGEST_DELAY_MS = 2 ** 50;

const WAKE = 'UPDATE sluice.streams SET woken = true, due_at = least(due_at, sluice.now_ms())';

/** A claim or a finish that a crash loses leaves its stream due, so neither waits for the disk. */
const UNFLUSHED = `FROM set_config('synchronous_commit', 'off', true)`;

export class PostgresReconcileSchedule implements ReconcileSchedule {
  private incarnation: string | undefined;

  constructor(private readonly database: Database) {}

  async wake(
    streams: readonly string[],
    agesMs: readonly number[] = [],
  ): Promise<readonly string[]> {
    // Rows are locked in one order, since every worker hears of the same changes.
    const rows = await this.database.query<{ name: string; idle: boolean }>(
      `${WAKE} WHERE name IN (
         SELECT name FROM sluice.streams JOIN unnest($1::text[], $2::bigint[]) news (name, age) USING (name)
         WHERE NOT woken AND (age > 0 AND claimed_at > sluice.now_ms() - age) IS NOT TRUE
         ORDER BY name FOR UPDATE OF streams
       ) RETURNING name, leased_until IS NULL AS idle`,
      [streams, agesMs],
    );
    return rows.filter(({ idle }) => idle).map(({ name }) => name);
  }

  async due(limit: number): Promise<readonly string[]> {
    await this.wakeAllIfReplaced();
    const rows = await this.database.query<{ name: string }>(
      `SELECT name FROM (
         SELECT name, due_at, row_number() OVER (
           PARTITION BY substring(name FROM '^(?:@[^/]*/)?(?:[^:/]*:)?') ORDER BY due_at, name
         ) AS place FROM sluice.streams WHERE ${CLAIMABLE}
       ) due WHERE place <= $1 ORDER BY due_at, name`,
      [limit],
    );
    return rows.map(({ name }) => name);
  }

  async claim(stream: string, leaseMs: number): Promise<Lease | undefined> {
    const [row] = await this.database.query<{ token: string; report: string | null }>(
      `UPDATE sluice.streams
       SET woken = false, lease_token = lease_token + 1, claimed_at = sluice.now_ms(),
           leased_until = sluice.now_ms() + $2
       ${UNFLUSHED} WHERE name = $1 AND ${CLAIMABLE} RETURNING lease_token AS token, report`,
      [stream, wholeDelay(leaseMs)],
    );
    return row && { stream, token: Number(row.token), report: decodeReport(row.report) };
  }

  async finish(lease: Lease, pass: FinishedPass): Promise<number | undefined> {
    const delayMs = wholeDelay(pass.dueInMs);
    const stale = '(woken OR coalesce(version > $3, false))';
    const [row] = await this.database.query<{ stale: boolean }>(
      `UPDATE sluice.streams
       SET leased_until = NULL, report = $5,
           due_at = sluice.now_ms() + CASE WHEN ${stale} THEN 0 ELSE $4::bigint END
       ${UNFLUSHED} WHERE name = $1 AND lease_token = $2 AND leased_until IS NOT NULL
       RETURNING ${stale} AS stale`,
      [lease.stream, lease.token, pass.version, delayMs, JSON.stringify(pass.report)],
    );
    return row && (row.stale ? 0 : delayMs);
  }

  async report(stream: string): Promise<unknown> {
    return (await this.reports([stream]))[0];
  }

  async reports(streams: readonly string[]): Promise<readonly unknown[]> {
    const rows = await this.database.query<{ report: string | null }>(
      `SELECT report FROM unnest($1::text[]) WITH ORDINALITY asked (name, place)
       LEFT JOIN sluice.streams USING (name) ORDER BY place`,
      [streams],
    );
    return rows.map(({ report }) => decodeReport(report));
  }

  async stamps(): Promise<ReadonlyMap<string, Stamp>> {
    const rows = await this.database.query<Stamp & { name: string }>(
      `SELECT name, version, concat_ws(' ', left(hash, 16), lease_token, leased_until IS NULL) AS text
       FROM sluice.streams ORDER BY name`,
    );
    return new Map(rows.map(({ name, ...stamp }) => [name, stamp]));
  }

  /** A restored schedule has forgotten its wake-ups, and no watch will report those changes again. */
  private async wakeAllIfReplaced(): Promise<void> {
    const [row] = await this.database.query<{ incarnation: string }>(
      `SELECT ${INCARNATION} AS incarnation`,
    );
    if (this.incarnation && this.incarnation !== row?.incarnation) await this.database.query(WAKE);
    this.incarnation = row?.incarnation;
  }
}

function wholeDelay(ms: number): number {
  return Math.min(Math.max(Math.ceil(ms), 0), LONGEST_DELAY_MS);
}

function decodeReport(text: string | null): unknown {
  return text === null ? undefined : JSON.parse(text);
}

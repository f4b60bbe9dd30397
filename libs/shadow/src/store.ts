// Shadow mode's tables. One replica at a time holds a cluster's lease, and only that one's writes land.
import type { BlindSpot, ShadowRelease, ShadowSummary } from '@sluice/client';
import { DEFAULT_CLUSTER, type RolloutId } from '@sluice/domain';
import type { Database } from '@sluice/event-store';
import { releaseOf, type ReleaseRecord } from './release-record';
import type { Findings, Resumption } from './watcher';

export const KEPT = { releases: 50, gaps: 100, ms: 90 * 86_400_000 } as const;
const LEASE_MS = 15_000;
/** For one statement, so that a fleet's first records stay within the database's time limit. */
const BATCH = 100;

export interface Coverage {
  readonly watchedSince?: number;
  readonly watchedUntil?: number;
  readonly gaps: readonly BlindSpot[];
}

export interface ReportFilter {
  /** Absent: all. */
  readonly namespaces: readonly string[] | undefined;
  readonly since: number;
  readonly offset: number;
  readonly limit: number;
}

export class ShadowStore {
  constructor(
    private readonly database: Database,
    private readonly cluster = DEFAULT_CLUSTER,
  ) {}

  /** The same tables, for another cluster. */
  of(cluster: string | undefined): ShadowStore {
    return new ShadowStore(this.database, cluster);
  }

  /** Undefined while another replica has the lease. */
  async acquire(holder: string): Promise<Resumption | undefined> {
    const [lease] = await this.database.query<{ until: number | null }>(
      `INSERT INTO sluice.shadow_lease AS lease (holder, expires_at, watched_since, cluster)
       VALUES ($1, sluice.now_ms() + $2, sluice.now_ms(), $3)
       ON CONFLICT (cluster) DO UPDATE SET holder = $1, expires_at = excluded.expires_at
       WHERE lease.holder = $1 OR lease.expires_at <= sluice.now_ms()
       RETURNING judged_until::float8 AS until`,
      [holder, LEASE_MS, this.cluster],
    );
    if (!lease) return undefined;
    const rows = await this.database.query<{ body: string }>(
      `SELECT DISTINCT ON (namespace, name) body FROM sluice.shadow_releases WHERE cluster = $1
       ORDER BY namespace, name, started_at DESC`,
      [this.cluster],
    );
    return { releases: rows.map(recordIn), judgedUntil: lease.until ?? undefined };
  }

  /** Renews the lease, or with `isLast` gives it up. False, with nothing saved, if another has it. */
  async save(holder: string, findings: Findings, isLast = false): Promise<boolean> {
    const { cluster } = this;
    const rows = findings.releases.map((record) => {
      const { seconds, verdict, startedAt: started_at } = releaseOf(record);
      const { namespace, name } = record;
      return {
        cluster,
        namespace,
        name,
        started_at,
        seconds,
        verdict,
        body: JSON.stringify(record),
      };
    });
    do {
      const batch = rows.splice(0, BATCH);
      const isEnd = rows.length === 0;
      // The lease's row stays locked until the rest is written, so no successor reads past it.
      const held = await this.database.query(
        `WITH lease AS (
           UPDATE sluice.shadow_lease
           SET expires_at = sluice.now_ms() + $2, judged_until = greatest(judged_until, $3::bigint)
           WHERE holder = $1 AND cluster = $6 RETURNING holder
         ), releases AS (
           INSERT INTO sluice.shadow_releases
           SELECT given.* FROM lease, json_populate_recordset(NULL::sluice.shadow_releases, $4) given
           ON CONFLICT (cluster, namespace, name, started_at) DO UPDATE
           SET seconds = excluded.seconds, verdict = excluded.verdict, body = excluded.body
         ), gaps AS (
           INSERT INTO sluice.shadow_gaps
           SELECT (gap->>'from')::bigint, gap::text, $6 FROM lease, json_array_elements($5) gap
           ON CONFLICT (cluster, started_at) DO UPDATE SET body = excluded.body
         )
         SELECT FROM lease`,
        [
          holder,
          isLast && isEnd ? 0 : LEASE_MS,
          isEnd ? findings.judgedUntil : null,
          JSON.stringify(batch),
          JSON.stringify(findings.gaps),
          cluster,
        ],
      );
      if (held.length === 0) return false;
    } while (rows.length > 0);
    return true;
  }

  async prune(): Promise<void> {
    await this.database.query(
      `WITH gaps AS (
         DELETE FROM sluice.shadow_gaps WHERE cluster = $4 AND started_at IN
           (SELECT started_at FROM sluice.shadow_gaps WHERE cluster = $4 ORDER BY started_at DESC OFFSET $3)
       )
       DELETE FROM sluice.shadow_releases WHERE cluster = $4 AND (namespace, name, started_at) IN (
         SELECT namespace, name, started_at FROM (
           SELECT namespace, name, started_at,
             row_number() OVER (PARTITION BY namespace, name ORDER BY started_at DESC) AS place
           FROM sluice.shadow_releases WHERE cluster = $4
         ) ranked WHERE place > $1 OR started_at < sluice.now_ms() - $2
       )`,
      [KEPT.releases, KEPT.ms, KEPT.gaps, this.cluster],
    );
  }

  /** Worst first. */
  ranking({ namespaces, since, offset, limit }: ReportFilter): Promise<ShadowSummary[]> {
    return this.database.query<ShadowSummary>(
      `SELECT namespace, name,
         round(coalesce(sum(seconds) FILTER (WHERE counts), 0)::numeric, 1)::float8 AS seconds,
         coalesce(max(seconds) FILTER (WHERE counts), 0) AS "worstSeconds",
         count(*) FILTER (WHERE counts)::int AS releases,
         count(*) FILTER (WHERE counts AND verdict = 'at-risk')::int AS "atRisk",
         count(*) FILTER (WHERE counts AND verdict = 'unknown')::int AS unknown
       FROM sluice.shadow_releases,
         LATERAL (SELECT verdict <> 'not-watched' AND started_at >= $2 AS counts) counted
       WHERE cluster = $5 AND ($1::text[] IS NULL OR namespace = ANY($1))
       GROUP BY namespace, name
       ORDER BY 3 DESC, unknown DESC, namespace, name OFFSET $3 LIMIT $4`,
      [namespaces, since, offset, limit, this.cluster],
    );
  }

  /** Newest first. */
  async releases({ namespace, name }: RolloutId): Promise<ShadowRelease[]> {
    const rows = await this.database.query<{ body: string }>(
      `SELECT body FROM sluice.shadow_releases WHERE namespace = $1 AND name = $2 AND cluster = $4
       ORDER BY started_at DESC LIMIT $3`,
      [namespace, name, KEPT.releases, this.cluster],
    );
    return rows.map(recordIn).map(releaseOf);
  }

  async coverage(since: number): Promise<Coverage> {
    const [lease] = await this.database.query<{ since: number; until: number | null }>(
      `SELECT watched_since::float8 AS since, judged_until::float8 AS until
       FROM sluice.shadow_lease WHERE cluster = $1`,
      [this.cluster],
    );
    const rows = await this.database.query<{ body: string }>(
      'SELECT body FROM sluice.shadow_gaps WHERE cluster = $2 ORDER BY started_at DESC LIMIT $1',
      [KEPT.gaps, this.cluster],
    );
    const gaps = rows.map(({ body }) => JSON.parse(body) as BlindSpot);
    return {
      watchedSince: lease?.since,
      watchedUntil: lease?.until ?? undefined,
      gaps: gaps.filter(({ to }) => to >= since),
    };
  }
}

const recordIn = ({ body }: { body: string }): ReleaseRecord => JSON.parse(body) as ReleaseRecord;

import { DEFAULT_CLUSTER, type Wait } from '@sluice/domain';
import { PostgresSharedCache, type Database } from '@sluice/event-store';
import { SharedBudget } from '@sluice/routers';

/** The work of all workers, as the database has it. No stream is read for this. */
export interface Census {
  readonly queues: readonly { cluster: string; depth: number; delayMs: number }[];
  readonly waits: readonly {
    cluster: string;
    step: Wait['step'];
    waiting: number;
    stuck: number;
  }[];
  readonly awsWaiting: number;
}

const STUCK_AFTER_MS = 600_000;

/** A stream of no cluster counts as the default one's. */
const CLUSTER = `coalesce(substring(name FROM '^(?:@[^/]*/)?([^:/]*):'), '${DEFAULT_CLUSTER}') AS cluster`;

const QUEUES = `
  SELECT ${CLUSTER}, count(*)::int AS depth, coalesce(max(now - due_at), 0)::float8 AS "delayMs"
  FROM sluice.now_ms() now, sluice.streams
  WHERE due_at <= now AND coalesce(leased_until, 0) <= now GROUP BY 1`;

// A reason may hold a NUL or a lone surrogate, which jsonb refuses. So each \u becomes the harmless \/.
// An analysis has limits of its own, and its wait lasts for as long as it measures.
const WAITS = String.raw`
  WITH reports AS MATERIALIZED (
    SELECT ${CLUSTER}, replace(report, E'\\u', E'\\/')::jsonb AS report
    FROM sluice.streams WHERE report LIKE '%"wait":%'
  )
  SELECT cluster, report #>> '{wait,step}' AS step, count(*)::int AS waiting, count(*) FILTER (
    WHERE (report #>> '{wait,since}')::bigint < now - $1
      AND NOT report ? 'isTimed' AND report #>> '{wait,step}' <> 'analysis'
  )::int AS stuck
  FROM sluice.now_ms() now, reports GROUP BY 1, 2`;

export async function takeCensus(
  database: Database,
  budgets: Iterable<string | undefined>,
): Promise<Census> {
  // One after the other, so that a scrape never takes more than one of the pool's connections.
  const queues = await database.query<Census['queues'][number]>(QUEUES);
  const waits = await database.query<Census['waits'][number]>(WAITS, [STUCK_AFTER_MS]);
  let awsWaiting = 0;
  for (const budget of budgets)
    awsWaiting += await new SharedBudget(new PostgresSharedCache(database), budget).countWaiting();
  return { queues, waits, awsWaiting };
}

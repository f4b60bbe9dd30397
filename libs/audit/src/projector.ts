import { DEFAULT_CLUSTER } from '@sluice/domain';
import type { Database, EventLog, EventRow } from '@sluice/event-store';
import { coalesced, jsonEscaped } from '@sluice/util';
import { setImmediate } from 'node:timers/promises';
import { decodeAnyhow, factsOf } from './entries';
import { EventDescriber } from './event-describer';
import { PAGE, StoredLog } from './stored-log';

/** A state that is not kept is folded again from its stream's start. */
const STATES_KEPT = 2000;
/** A rebuild goes through the releases of a whole fleet, and its memory is soon free again. */
const STATES_KEPT_IN_REBUILD = 20_000;

/**
 * One statement, so that a reader sees a stretch of the log either as it was or as it is now. An event
 * that has been archived since it was read gets no row.
 */
const REPLACE = `
  WITH fresh AS (
    SELECT * FROM json_populate_recordset(null::sluice.audit, $1)
    WHERE position IN (SELECT position FROM sluice.events WHERE position > $2 AND position <= $3)
  ),
  strays AS (
    DELETE FROM sluice.audit WHERE position > $2 AND position <= $3
    AND position NOT IN (SELECT position FROM fresh)
  ),
  listed AS (
    INSERT INTO sluice.audit_images SELECT sha256(convert_to(images, 'UTF8')), images FROM fresh
    GROUP BY images ORDER BY 1 ON CONFLICT DO NOTHING
  )
  INSERT INTO sluice.audit AS kept SELECT * FROM fresh ORDER BY position
  ON CONFLICT (position) DO UPDATE
  SET (at, cluster, namespace, name, actor, type, images, description, milestone, elapsed_ms) =
      (excluded.at, excluded.cluster, excluded.namespace, excluded.name, excluded.actor, excluded.type,
       excluded.images, excluded.description, excluded.milestone, excluded.elapsed_ms)
  WHERE kept IS DISTINCT FROM excluded`;

/**
 * Keeps `sluice.audit` up with the log. A row depends on the log alone, so any number of processes
 * may write it, and the last row is the checkpoint.
 */
export class Projector {
  /** Resolves once every event from before the call is in. */
  readonly catchUp = coalesced(() => this.projectNewEvents());
  private describer: EventDescriber;
  private readonly stored: StoredLog;
  private reached = 0;

  constructor(
    private readonly database: Database,
    private readonly log: EventLog,
  ) {
    this.describer = new EventDescriber(log, STATES_KEPT);
    this.stored = new StoredLog(database, log);
  }

  /** Writes every row again, in place. Resolves to their number. */
  async rebuild(): Promise<number> {
    const { events } = await this.project(0, new EventDescriber(this.log, STATES_KEPT_IN_REBUILD));
    await this.database.query(
      'DELETE FROM sluice.audit WHERE position > (SELECT coalesce(max(position), 0) FROM sluice.events)',
    );
    return events;
  }

  private async projectNewEvents(): Promise<void> {
    const [row] = await this.database.query<{ position: string | null }>(
      'SELECT max(position) AS position FROM sluice.audit',
    );
    const checkpoint = Number(row?.position ?? 0);
    // The database was restored, so the states that were kept may have another history.
    if (checkpoint < this.reached) this.describer = new EventDescriber(this.log, STATES_KEPT);
    this.reached = (await this.project(checkpoint, this.describer)).position;
  }

  /** Postgres writes one page, and reads the next, while another is being folded here. */
  private async project(
    from: number,
    describer: EventDescriber,
  ): Promise<{ position: number; events: number }> {
    let [position, events] = [from, 0];
    let page = await this.stored.pageAfter(from);
    let written: Promise<unknown> = Promise.resolve();
    while (page.length > 0) {
      const end = Number(page.at(-1)?.position);
      const [next, rows] = await Promise.all([
        page.length < PAGE ? [] : this.stored.pageAfter(end),
        rowsFor(page, describer),
        written,
      ]);
      written = this.database.query(REPLACE, [JSON.stringify(rows), position, end]);
      [page, position, events] = [next, end, events + rows.length];
    }
    await written;
    return { position, events };
  }
}

async function rowsFor(page: readonly EventRow[], describer: EventDescriber): Promise<object[]> {
  // The queries that have just been made go out only once this lets them.
  await setImmediate();
  const rows = [];
  for (const row of page) rows.push(await rowFor(row, describer));
  return rows;
}

async function rowFor(row: EventRow, describer: EventDescriber): Promise<object> {
  const stored = decodeAnyhow(row);
  const { cluster, namespace, name, images, description, milestone } = await factsOf(
    stored,
    describer,
  );
  return {
    position: stored.position,
    at: stored.at,
    cluster: cluster ?? DEFAULT_CLUSTER,
    namespace,
    name,
    // So that any text can be stored and compared, even one with a NUL.
    actor: jsonEscaped(stored.origin.actor),
    type: jsonEscaped(stored.type),
    images: JSON.stringify(images),
    description: JSON.stringify(description),
    milestone: milestone?.kind,
    elapsed_ms: milestone?.elapsedMs,
  };
}

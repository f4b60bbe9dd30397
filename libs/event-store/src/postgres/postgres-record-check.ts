import assert from 'node:assert/strict';
import type { Batcher } from './batcher';
import type { Database } from './database';
import { INCARNATION } from './incarnation';

export interface CheckState {
  readonly incarnation: string;
  /** The log's end when this incarnation was first seen. 0 once it has been checked. */
  readonly uncheckedThrough: number;
  /** Whether this log has ever met a record. */
  readonly hasRecord: boolean;
}

export interface LogEnd {
  /** A position and its seal, as `audit verify` prints them. */
  readonly head: string;
  /** Of the last event. */
  readonly at: number;
  readonly now: number;
  /** Whether the head that was asked about is in this log. */
  readonly hasHead: boolean;
}

const STATE = `
  SELECT incarnation, unchecked_through::float8 AS "uncheckedThrough", has_record AS "hasRecord"
  FROM sluice.record_check WHERE incarnation = ${INCARNATION}`;

const BEGIN_INCARNATION = `
  INSERT INTO sluice.record_check AS kept (incarnation, unchecked_through)
  SELECT ${INCARNATION}, coalesce(max(position), 0) FROM sluice.events
  ON CONFLICT (only_row) DO UPDATE
  SET incarnation = excluded.incarnation, unchecked_through = excluded.unchecked_through
  WHERE kept.incarnation <> excluded.incarnation`;

/** One statement, so that a restore cannot come between the two answers. */
const END = `
  SELECT now::float8, coalesce(last.at, 0)::float8 AS at, coalesce(position || ':' || seal, '0:') AS head,
    EXISTS (SELECT FROM sluice.events WHERE position = $1 AND seal = $2) AS "hasHead"
  FROM sluice.now_ms() now
  LEFT JOIN (SELECT * FROM sluice.events ORDER BY position DESC LIMIT 1) last ON true`;

/** The database's side of the comparison with the record on the cluster. */
export class PostgresRecordCheck {
  private readonly states: Batcher<undefined, CheckState>;

  constructor(private readonly database: Database) {
    this.states = database.batcher(2, async (calls) => {
      const state = await this.read();
      return calls.map(() => state);
    });
  }

  state(): Promise<CheckState> {
    return this.states.call(undefined);
  }

  /** Does nothing if the database has been replaced since `state` was read. */
  async markChecked(state: CheckState, hasRecord: boolean): Promise<void> {
    if (state.uncheckedThrough === 0 && (state.hasRecord || !hasRecord)) return;
    await this.database.query(
      `UPDATE sluice.record_check SET unchecked_through = 0, has_record = has_record OR $2
       WHERE incarnation = $1 AND incarnation = ${INCARNATION}`,
      [state.incarnation, hasRecord],
    );
  }

  async end(head = '0:'): Promise<LogEnd> {
    const [end] = await this.database.query<LogEnd>(END, head.split(':'));
    assert(end, 'a left join gave no row');
    return end;
  }

  /** A text that changes whenever any stream with this prefix does, and with a restore. */
  async stampOf(prefix: string): Promise<string> {
    const [row] = await this.database.query<{ stamp: string }>(
      `SELECT concat(${INCARNATION}, sluice.digest(string_agg(hash, '' ORDER BY name))) AS stamp
       FROM sluice.streams WHERE starts_with(name, $1)`,
      [prefix],
    );
    return row?.stamp ?? '';
  }

  private async read(): Promise<CheckState> {
    for (;;) {
      const [state] = await this.database.query<CheckState>(STATE);
      if (state) return state;
      await this.database.query(BEGIN_INCARNATION);
    }
  }
}

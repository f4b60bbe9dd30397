import pg from 'pg';
import { CorruptStream, DuplicateReceipt, VersionConflict } from '../errors';
import type { Append, EventLog, Receipt, Slice, StoredEvent } from '../event-log';
import type { Database } from './database';
import { decodeRow, encodeBody, verifyChain, type EventRow } from './event-row';

/** One statement, so that the head and the events come from one snapshot. */
const READ = `
  SELECT clock.now, coalesce(head.version, 0) AS "headVersion",
         coalesce(head.hash, '') AS "headHash", event.*
  FROM (SELECT sluice.now_ms() AS now) clock
  LEFT JOIN sluice.streams head ON head.name = $1
  LEFT JOIN sluice.events event ON event.stream = $1 AND event.version >= $2
  ORDER BY event.version`;

type ReadRow = { now: string; headVersion: number; headHash: string } & (EventRow | { hash: null });

export class PostgresEventLog implements EventLog {
  constructor(private readonly database: Database) {}

  async read(stream: string, afterVersion: number): Promise<Slice> {
    const rows = await this.database.query<ReadRow>(READ, [stream, afterVersion]);
    const [first] = rows;
    if (!first) throw new Error('a left join gave no row');
    const head = { version: first.headVersion, hash: first.headHash };
    const slice = { version: head.version, now: Number(first.now) };
    if (head.version < afterVersion) return { ...slice, events: [] };

    const found = rows.filter((row) => row.hash !== null);
    const base = afterVersion === 0 ? undefined : found.shift();
    if ((base?.version ?? 0) !== afterVersion) {
      throw new CorruptStream(stream, afterVersion, 'the event is missing');
    }
    verifyChain(stream, base ?? { version: 0, hash: '' }, found, head);
    return { ...slice, events: found.map(decodeRow), baseHash: base?.hash };
  }

  async append(append: Append): Promise<readonly StoredEvent[]> {
    const { stream, expectedVersion, events, origin, receipt } = append;
    try {
      const rows = await this.database.query<EventRow>(
        'SELECT * FROM sluice.append($1, $2, $3, $4, $5)',
        [
          stream,
          expectedVersion,
          events.map((event) => encodeBody(event, origin)),
          receipt && receiptKey(receipt.scope, receipt.key),
          receipt && JSON.stringify(receipt),
        ],
      );
      return rows.map(decodeRow);
    } catch (error) {
      const constraint = error instanceof pg.DatabaseError ? error.constraint : undefined;
      if (constraint === 'one_event_per_version')
        throw new VersionConflict(stream, expectedVersion);
      if (constraint === 'receipts_pkey') throw new DuplicateReceipt();
      throw error;
    }
  }

  async receipt(scope: string, key: string): Promise<Receipt | undefined> {
    const [row] = await this.database.query<{ body: string }>(
      'SELECT body FROM sluice.receipts WHERE key = $1',
      [receiptKey(scope, key)],
    );
    return row && (JSON.parse(row.body) as Receipt);
  }

  async feed(afterPosition: number, limit: number): Promise<readonly StoredEvent[]> {
    const rows = await this.database.query<EventRow>(
      'SELECT * FROM sluice.events WHERE position > $1 ORDER BY position LIMIT $2',
      [afterPosition, limit],
    );
    return rows.map(decodeRow);
  }

  async streams(prefix: string): Promise<readonly string[]> {
    const rows = await this.database.query<{ name: string }>(
      'SELECT name FROM sluice.streams WHERE starts_with(name, $1) ORDER BY name',
      [prefix],
    );
    return rows.map(({ name }) => name);
  }
}

function receiptKey(scope: string, key: string): string {
  return JSON.stringify([scope, key]);
}

import pg from 'pg';
import { CorruptStream, DuplicateReceipt, VersionConflict } from '../errors';
import type { Append, EventLog, Read, Receipt, Slice, StoredEvent } from '../event-log';
import type { Database } from './database';
import { decodeRow, encodeBody, verifyChain, type EventRow } from './event-row';

/** One statement, so that the head and the events come from one snapshot. */
const READ = `
  SELECT asked.place::integer, clock.now, coalesce(head.version, 0) AS "headVersion",
         coalesce(head.hash, '') AS "headHash", event.*
  FROM (SELECT sluice.now_ms() AS now) clock
  CROSS JOIN unnest($1::text[], $2::integer[]) WITH ORDINALITY asked (name, after, place)
  LEFT JOIN sluice.streams head ON head.name = asked.name
  LEFT JOIN LATERAL (
    SELECT * FROM sluice.events WHERE stream = asked.name AND version >= asked.after ORDER BY version
  ) event ON true
  ORDER BY asked.place, event.version`;

type ReadRow = { place: number; now: string; headVersion: number; headHash: string } & (
  EventRow | { hash: null }
);

export class PostgresEventLog implements EventLog {
  constructor(private readonly database: Database) {}

  async read(stream: string, afterVersion: number): Promise<Slice> {
    return sliceOf(
      { stream, afterVersion },
      await this.database.query<ReadRow>(READ, [[stream], [afterVersion]]),
    );
  }

  async readMany(reads: readonly Read[]): Promise<readonly (Slice | CorruptStream)[]> {
    const asked = [
      reads.map(({ stream }) => stream),
      reads.map(({ afterVersion }) => afterVersion),
    ];
    const groups = reads.map((): ReadRow[] => []);
    for (const row of await this.database.query<ReadRow>(READ, asked))
      groups[row.place - 1]?.push(row);
    return reads.map((read, index) => {
      try {
        return sliceOf(read, groups[index] ?? []);
      } catch (error) {
        if (error instanceof CorruptStream) return error;
        throw error;
      }
    });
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

  async lastPosition(): Promise<number> {
    const [row] = await this.database.query<{ last: string | null }>(
      'SELECT max(position) AS last FROM sluice.events',
    );
    return Number(row?.last ?? 0);
  }

  async streams(prefix: string): Promise<readonly string[]> {
    const rows = await this.database.query<{ name: string }>(
      'SELECT name FROM sluice.streams WHERE starts_with(name, $1) ORDER BY name',
      [prefix],
    );
    return rows.map(({ name }) => name);
  }
}

function sliceOf({ stream, afterVersion }: Read, rows: readonly ReadRow[]): Slice {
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

function receiptKey(scope: string, key: string): string {
  return JSON.stringify([scope, key]);
}

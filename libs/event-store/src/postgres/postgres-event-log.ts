import pg from 'pg';
import { CorruptStream, DuplicateReceipt, VersionConflict } from '../errors';
import type { Append, EventLog, Read, Receipt, Slice, StoredEvent, StreamBase } from '../event-log';
import type { Batcher } from './batcher';
import type { Database } from './database';
import { decodeRow, digestOfBase, encodeBody, verifyChain, type EventRow } from './event-row';

/** One statement, so that the head, the base and the events come from one snapshot. */
const READ = `
  SELECT asked.place::integer, clock.now, coalesce(head.version, 0) AS "headVersion",
         coalesce(head.hash, '') AS "headHash", event.*,
         CASE WHEN event.version = base.version + 1 AND asked.after <= base.version THEN to_json(base) END AS base
  FROM (SELECT sluice.now_ms() AS now) clock
  CROSS JOIN unnest($1::text[], $2::integer[], $3::bigint[]) WITH ORDINALITY asked (name, after, most, place)
  LEFT JOIN sluice.streams head ON head.name = asked.name
  LEFT JOIN sluice.stream_bases base ON base.stream = asked.name
  LEFT JOIN LATERAL (
    SELECT * FROM sluice.events WHERE stream = asked.name
      AND version BETWEEN asked.after AND greatest(asked.after, base.version) + asked.most
    ORDER BY version
  ) event ON true
  ORDER BY asked.place, event.version`;

/**
 * In order of name, which is how the schedule locks streams too. An append that has plainly lost its
 * race gives no row, since `sluice.append` would refuse it and with it the whole batch.
 */
const APPEND = `
  SELECT place, event.* FROM (
    SELECT DISTINCT ON (name COLLATE "C") * FROM json_to_recordset($1) AS asked (
      place integer, name text, expected integer, base text, bodies text[], key text, receipt text
    )
    WHERE expected = coalesce((SELECT version FROM sluice.streams WHERE name = asked.name), 0)
      AND NOT EXISTS (SELECT FROM sluice.streams WHERE name = asked.name AND hash <> asked.base)
    ORDER BY name COLLATE "C", place
  ) asked, LATERAL sluice.append(name, expected, bodies, key, receipt) event`;

type Appended = readonly StoredEvent[];

type ReadRow = {
  place: number;
  now: string;
  headVersion: number;
  headHash: string;
  /** On the row of the event that follows it. */
  base: (StreamBase & { digest: string }) | null;
} & (EventRow | { hash: null });

export class PostgresEventLog implements EventLog {
  private readonly reads: Batcher<Read, Slice>;
  private readonly appends: Batcher<Append, Appended>;

  constructor(private readonly database: Database) {
    this.reads = database.batcher(2, (reads) => this.readMany(reads));
    // Appends take turns at one lock until they commit, so those that wait share one flush.
    this.appends = database.batcher(1, (appends) => this.appendAll(appends));
  }

  read(stream: string, afterVersion: number, limit?: number): Promise<Slice> {
    return this.reads.call({ stream, afterVersion, limit });
  }

  /** Equal reads are made once: the requests of one caller all ask for the same token. */
  async readMany(reads: readonly Read[]): Promise<readonly (Slice | CorruptStream)[]> {
    const found = new Map(reads.map((read) => [keyOf(read), { read, rows: [] as ReadRow[] }]));
    const asked = [...found.values()];
    const values = [
      asked.map(({ read }) => read.stream),
      asked.map(({ read }) => read.afterVersion),
      asked.map(({ read }) => limitOf(read)),
    ];
    for (const row of await this.database.query<ReadRow>(READ, values))
      asked[row.place - 1]?.rows.push(row);
    return reads.map((read) => {
      try {
        return sliceOf(read, found.get(keyOf(read))?.rows ?? []);
      } catch (error) {
        if (error instanceof CorruptStream) return error;
        throw error;
      }
    });
  }

  append(append: Append): Promise<Appended> {
    return this.appends.call(append);
  }

  /**
   * In one transaction. If Postgres refuses any, none is stored, and each half is tried alone.
   * It never rejects, so that the failure of one half cannot hide the other's commit.
   */
  private async appendAll(appends: readonly Append[]): Promise<(Appended | Error)[]> {
    try {
      const rows = await this.database.query<EventRow & { place: number }>(APPEND, [
        JSON.stringify(appends.map(argumentsOf)),
      ]);
      return appends.map(({ stream, expectedVersion }, index) => {
        const stored = rows.filter(({ place }) => place === index).map(decodeRow);
        return stored.length > 0 ? stored : new VersionConflict(stream, expectedVersion);
      });
    } catch (error) {
      if (!(error instanceof pg.DatabaseError)) return appends.map(() => error as Error);
      const [only, ...others] = appends;
      if (only && others.length === 0) return [refusalOf(only, error)];
      const middle = Math.ceil(appends.length / 2);
      const first = await this.appendAll(appends.slice(0, middle));
      return [...first, ...(await this.appendAll(appends.slice(middle)))];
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

  async existing(names: readonly string[]): Promise<readonly string[]> {
    const rows = await this.database.query<{ name: string }>(
      'SELECT name FROM sluice.streams WHERE name = ANY($1)',
      [names],
    );
    return rows.map(({ name }) => name);
  }
}

function argumentsOf(
  { stream, expectedVersion, expectedHash, events, origin, receipt }: Append,
  place: number,
): object {
  return {
    place,
    name: stream,
    expected: expectedVersion,
    base: expectedHash,
    bodies: events.map((event) => encodeBody(event, origin)),
    key: receipt && receiptKey(receipt.scope, receipt.key),
    receipt: receipt && JSON.stringify(receipt),
  };
}

function refusalOf({ stream, expectedVersion }: Append, error: pg.DatabaseError): Error {
  if (error.constraint === 'one_event_per_version')
    return new VersionConflict(stream, expectedVersion);
  return error.constraint === 'receipts_pkey' ? new DuplicateReceipt() : error;
}

const limitOf = ({ limit = 2 ** 31 }: Read): number => limit;

const keyOf = (read: Read): string => `${read.afterVersion}/${limitOf(read)}/${read.stream}`;

function sliceOf(read: Read, rows: readonly ReadRow[]): Slice {
  const { stream, afterVersion } = read;
  const [first] = rows;
  if (!first) throw new Error('a left join gave no row');
  const head = { version: first.headVersion, hash: first.headHash };
  const slice = { version: head.version, now: Number(first.now) };
  if (head.version < afterVersion) return { ...slice, events: [] };

  const found = rows.filter((row) => row.hash !== null);
  const { base } = first;
  if (base && base.digest !== digestOfBase(base))
    throw new CorruptStream(stream, base.version, 'its base does not match its digest');
  const start = base?.version ?? afterVersion;
  const before = base ?? (start === 0 ? undefined : found.shift());
  if ((before?.version ?? 0) !== start)
    throw new CorruptStream(stream, start, 'the event is missing');
  // A slice that stops short of the head has nothing to be compared with at its end.
  const last = start + limitOf(read);
  const end =
    head.version <= last ? head : { version: last, hash: (found.at(-1) ?? before)?.hash ?? '' };
  verifyChain(stream, before ?? { version: 0, hash: '' }, found, end);
  const events = found.map(decodeRow);
  return {
    ...slice,
    events,
    baseHash: before?.hash,
    ...(base && start > afterVersion && { base }),
  };
}

function receiptKey(scope: string, key: string): string {
  return JSON.stringify([scope, key]);
}

import { deserialize, serialize } from 'node:v8';
import type { Snapshot, Snapshots } from '../snapshots';
import type { Batcher } from './batcher';
import type { Database } from './database';

const LAST_VERSION = 2 ** 31 - 1;

const FIND = `
  SELECT found.* FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY asked (name, most, place)
  LEFT JOIN LATERAL (
    SELECT stream, version, hash, body FROM sluice.snapshots kept
    WHERE stream = asked.name AND version <= asked.most AND format = $3 AND digest = sha256(body)
      AND hash = (SELECT hash FROM sluice.events WHERE stream = kept.stream AND version = kept.version)
    ORDER BY version DESC LIMIT 1
  ) found ON true ORDER BY asked.place`;

/** Rows are written in one order, since several processes may have folded the same events. */
const SAVE = `
  INSERT INTO sluice.snapshots AS kept
  SELECT stream, version, hash, $5, body, sha256(body)
  FROM unnest($1::text[], $2::integer[], $3::text[], $4::bytea[]) fresh (stream, version, hash, body)
  ORDER BY stream, version
  ON CONFLICT (stream, version) DO UPDATE
  SET (hash, format, body, digest) = (excluded.hash, excluded.format, excluded.body, excluded.digest)
  WHERE (kept.hash, kept.format, kept.digest) <> (excluded.hash, excluded.format, sha256(kept.body))`;

type Row = (Omit<Snapshot<unknown>, 'state'> & { readonly body: Buffer }) | { readonly body: null };

/** In V8's own format, since JSON would lose an `Infinity`. */
export class PostgresSnapshots<State> implements Snapshots<State> {
  private readonly format: string;
  private readonly finds: Batcher<{ stream: string; version: number }, Row>;

  /** `code` must change whenever the same events could be folded into another state. */
  constructor(
    private readonly database: Database,
    code: string,
  ) {
    this.format = `${code} ${process.versions.v8}`;
    this.finds = database.batcher(2, (asked) =>
      database.query<Row>(FIND, [
        asked.map(({ stream }) => stream),
        asked.map(({ version }) => Math.min(version, LAST_VERSION)),
        this.format,
      ]),
    );
  }

  async find(stream: string, version = LAST_VERSION): Promise<Snapshot<State> | undefined> {
    const row = await this.finds.call({ stream, version });
    if (!row.body) return undefined;
    return { stream, version: row.version, hash: row.hash, state: deserialize(row.body) as State };
  }

  async save(snapshots: readonly Snapshot<State>[]): Promise<void> {
    await this.database.query(SAVE, [
      snapshots.map(({ stream }) => stream),
      snapshots.map(({ version }) => version),
      snapshots.map(({ hash }) => hash),
      snapshots.map(({ state }) => serialize(state)),
      this.format,
    ]);
  }
}

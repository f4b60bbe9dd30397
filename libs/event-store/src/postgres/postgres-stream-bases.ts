import { createHash } from 'node:crypto';
import type { StreamBase } from '../event-log';
import type { Database } from './database';
import { digestOfBase, type Link } from './event-row';

/** A base holds whole pod templates, so few are hashed in one statement. */
const PAGE = 200;

const LIST = `
  SELECT stream, version, hash, digest,
    digest = sluice.digest(concat_ws(E'\\n', stream, version, hash, body)) AS "isIntact"
  FROM sluice.stream_bases WHERE stream > $1 ORDER BY stream LIMIT $2`;

type Row = Link & { readonly stream: string; readonly digest: string; readonly isIntact: boolean };

export interface BasesSummary {
  /** Where each stream that has a base begins. */
  readonly links: ReadonlyMap<string, Link>;
  /** Covers every base. */
  readonly digest: string;
  readonly faults: readonly string[];
}

export class PostgresStreamBases {
  constructor(private readonly database: Database) {}

  /** Deletes the events after `oldVersion` that `base` stands in for, with their snapshots and projection. */
  async prune(oldVersion: number, base: StreamBase): Promise<void> {
    const { stream, version, hash, body } = base;
    const [row] = await this.database.query<{ isDone: boolean }>(
      'SELECT sluice.prune($1, $2, $3, $4, $5, $6) AS "isDone"',
      [stream, oldVersion, version, hash, body, digestOfBase(base)],
    );
    if (!row?.isDone)
      throw new Error(`another run is archiving ${stream}, or the database has been restored`);
  }

  async summary(): Promise<BasesSummary> {
    const [links, all, faults] = [new Map<string, Link>(), createHash('sha256'), [] as string[]];
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: Row[] = await this.database.query(LIST, [after, PAGE]);
      for (const { stream, version, hash, digest, isIntact } of page) {
        links.set(stream, { version, hash });
        all.update(digest);
        if (!isIntact) faults.push(`the base of ${stream} has been edited`);
      }
      after = page[PAGE - 1]?.stream;
    }
    return { links, digest: all.digest('hex'), faults };
  }
}

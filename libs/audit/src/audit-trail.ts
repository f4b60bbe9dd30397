import type { AuditEntry, AuditFilter, Delivery, Page } from '@sluice/client';
import { DEFAULT_CLUSTER, type EventDescription, inCluster } from '@sluice/domain';
import {
  PostgresDocuments,
  type Database,
  type EventLog,
  type SealedRow,
  type Verification,
} from '@sluice/event-store';
import { jsonEscaped } from '@sluice/util';
import { type Archive, archivesOf } from './archive/archive-events';
import { decodeAnyhow } from './entries';
import { iso } from './event-describer';
import { Masks, type Mask } from './masking/mask';
import { Projector } from './projector';
import { PAGE, StoredLog } from './stored-log';

/** What a caller may see. */
export interface Scope {
  /** Absent: the whole log. */
  readonly clusters?: readonly {
    readonly cluster: string;
    /** Absent: all. */
    readonly namespaces?: readonly string[];
    /** Also the events that belong to no namespace. The default cluster has the installation's, such as tokens. */
    readonly global: boolean;
  }[];
  readonly mask: Mask;
}

export interface Search extends Omit<AuditFilter, 'since' | 'until'> {
  /** Epoch milliseconds. */
  readonly since?: number;
  readonly until?: number;
}

type Found = SealedRow & {
  readonly cluster: string;
  readonly namespace: string | null;
  readonly name: string | null;
  readonly images: string;
  readonly description: string;
};

/** Text that is in more lists of images than this is common enough to find by reading back. */
const FEW_LISTS = 100;
const DAY_MS = 86_400_000;

/**
 * Postgres plans each call with its values, so a filter that is null costs nothing. An actor is
 * `ada (token 8a71)`, and all that begin with `ada (` are one range of the index. No column here holds
 * anything that is masked, or a search would confirm a guess at it.
 */
const MATCHES = `
  ($1::text IS NULL OR namespace = $1) AND ($2::text IS NULL OR name = $2)
  AND ($3::text IS NULL OR actor = $3 OR (actor >= $3 || ' (' AND actor < $3 || ' )'))
  AND ($4::text IS NULL OR type = $4)
  AND ($5::text IS NULL OR strpos(images, $5) > 0)
  AND ($6::bigint IS NULL OR at >= $6) AND ($7::bigint IS NULL OR at < $7)`;

function valuesOf(search: Search): unknown[] {
  const { namespace, name, actor, type, image, since, until } = search;
  const texts = [namespace, name, actor, type, image].map((text) => text && jsonEscaped(text));
  return [...texts, since, until];
}

/** A scope as a condition, whose parameters it adds to `values`. */
function within({ clusters }: Scope, values: unknown[]): string {
  const bind = (value: unknown): string => `$${values.push(value)}`;
  const terms = clusters?.map(({ cluster, namespaces, global }) => {
    const listed = namespaces ? `namespace = ANY (${bind(namespaces)})` : 'namespace IS NOT NULL';
    return `cluster = ${bind(cluster)} AND ${global && !namespaces ? 'true' : listed}`;
  });
  return terms ? `(${terms.join(' OR ') || 'false'})` : 'true';
}

/** The whole log, for those who audit it. Each answer has every event from before it was asked. */
export class AuditTrail {
  readonly projector: Projector;
  readonly masks: Masks;

  constructor(
    private readonly database: Database,
    private readonly log: EventLog,
  ) {
    this.projector = new Projector(database, log);
    this.masks = new Masks(log, new PostgresDocuments(database));
  }

  /** Newest first, from before a position. */
  async search(
    scope: Scope,
    search: Search,
    limit: number,
    before?: string,
  ): Promise<Page<AuditEntry>> {
    await this.projector.catchUp();
    const found = await this.page(
      scope,
      search,
      'DESC',
      Number(before ?? Number.MAX_SAFE_INTEGER),
      limit + 1,
    );
    const items = found.slice(0, limit);
    return { items, nextCursor: found.length > limit ? items.at(-1)?.position : undefined };
  }

  /** Oldest first, a page at a time, from after a position. */
  async *all(scope: Scope, search: Search, from = 0): AsyncGenerator<readonly AuditEntry[]> {
    await this.projector.catchUp();
    for (let after = from; ;) {
      const page = await this.page(scope, search, 'ASC', after, PAGE);
      yield page;
      if (page.length < PAGE) return;
      after = Number(page.at(-1)?.position);
    }
  }

  async delivery(
    scope: Scope,
    search: Search & { since: number; until: number },
    by = 'rollout',
  ): Promise<readonly Delivery[]> {
    await this.projector.catchUp();
    const count = (kind: string): string =>
      `count(*) FILTER (WHERE milestone = '${kind}')::integer`;
    const median = 'percentile_cont(0.5) WITHIN GROUP (ORDER BY elapsed_ms)';
    const values = [...valuesOf(search), by === 'rollout'];
    const rows = await this.database.query<Omit<Delivery, 'promotedPerDay'>>(
      `SELECT nullif(cluster, '${DEFAULT_CLUSTER}') AS cluster, namespace, CASE WHEN $8 THEN name END AS name,
         ${count('promoted')} AS promoted, ${count('aborted')} AS aborted,
         ${count('superseded')} - ${count('restarted')} AS superseded, ${count('rolledBack')} AS "rolledBack",
         ${median} FILTER (WHERE milestone = 'promoted') AS "requestToStableMs",
         ${median} FILTER (WHERE milestone IN ('withdrawn', 'rolledBack')) AS "timeToRecoverMs"
       FROM sluice.audit WHERE milestone IS NOT NULL AND ${MATCHES} AND ${within(scope, values)}
       GROUP BY 1, 2, 3 ORDER BY 1 NULLS FIRST, 2, 3`,
      values,
    );
    return rows.map(withoutNulls).map((row) => {
      const [ended, failed] = [row.promoted + row.aborted, row.aborted + row.rolledBack];
      return {
        ...row,
        promotedPerDay: (row.promoted * DAY_MS) / (search.until - search.since),
        failureRate: ended > 0 ? Math.min(1, failed / ended) : undefined,
      };
    });
  }

  async verify(head: string | undefined): Promise<Verification & { archiveNotes: string[] }> {
    const { digests, ...found } = await new StoredLog(this.database, this.log).verify(head);
    return found;
  }

  /** Up to its end, the database has only some events. */
  async lastArchive(): Promise<Archive | undefined> {
    return (await archivesOf(this.log)).at(-1);
  }

  private async page(
    scope: Scope,
    search: Search,
    order: 'ASC' | 'DESC',
    from: number,
    limit: number,
  ): Promise<readonly AuditEntry[]> {
    const values = [...valuesOf(search), from, limit, await this.listsWith(search.image)];
    const rows = await this.database.query<Found>(
      `SELECT event.*, cluster, namespace, name, images, description FROM (
         SELECT * FROM sluice.audit WHERE ${MATCHES} AND position ${order === 'ASC' ? '>' : '<'} $8
         AND ($10::integer[] IS NULL OR hashtext(images) = ANY ($10)) AND ${within(scope, values)}
         ORDER BY position ${order} LIMIT $9
       ) found JOIN sluice.events event USING (position) ORDER BY position ${order}`,
      values,
    );
    return scope.mask.entries(rows.map(entryOf));
  }

  /** The hashes of the lists of images that have this text, if they are few. */
  private async listsWith(image: string | undefined): Promise<number[] | undefined> {
    if (!image) return undefined;
    const lists = await this.database.query<{ hash: number }>(
      'SELECT hashtext(images) AS hash FROM sluice.audit_images WHERE strpos(images, $1) > 0 LIMIT $2',
      [jsonEscaped(image), FEW_LISTS + 1],
    );
    return lists.length > FEW_LISTS ? undefined : lists.map(({ hash }) => hash);
  }
}

function entryOf(row: Found): AuditEntry {
  const { at, recordedAt, version, type, origin, data, stream, schemaVersion, hash } =
    decodeAnyhow(row);
  return {
    position: row.position,
    at: iso(at),
    ...(recordedAt && { recordedAt: iso(recordedAt) }),
    ...inCluster(row.cluster),
    namespace: row.namespace ?? undefined,
    name: row.name ?? undefined,
    type,
    ...(JSON.parse(row.description) as EventDescription),
    ...origin,
    images: JSON.parse(row.images) as string[],
    stream,
    version,
    schemaVersion,
    data,
    hash,
    seal: row.seal,
  };
}

function withoutNulls<Row extends object>(row: Row): Row {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as Row;
}

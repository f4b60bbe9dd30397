import {
  type Database,
  type EventLog,
  type Expectations,
  type Link,
  LogUnavailable,
  PostgresStreamBases,
  type SealedRow,
  type Verification,
  Verifier,
} from '@sluice/event-store';
import { type Archive, archivesOf, type LogPruned } from './archive/archive-events';
import { headIsArchived, notesOnArchives } from './archive/describe-archive';
import { NoSuchMoment } from './history';

export const PAGE = 1000;

interface StoredVerification extends Verification {
  /** How much of the log is not in the database. */
  readonly archiveNotes: string[];
  /** Of what is left up to the end of the last archive. */
  readonly digests: LogPruned;
}

/** The log's own rows, as they are stored, and nothing that is made from them. */
export class StoredLog {
  private readonly bases: PostgresStreamBases;

  constructor(
    private readonly database: Database,
    private readonly log: EventLog,
  ) {
    this.bases = new PostgresStreamBases(database);
  }

  pageAfter(position: number | string): Promise<SealedRow[]> {
    return this.database.query(
      'SELECT * FROM sluice.events WHERE position > $1 ORDER BY position LIMIT $2',
      [position, PAGE],
    );
  }

  async has(head: string): Promise<boolean> {
    const sql = 'SELECT FROM sluice.events WHERE position = $1 AND seal = $2';
    return (await this.database.query(sql, head.split(':'))).length > 0;
  }

  /** 0 if there is none. */
  async lastPositionUpTo(position: number): Promise<number> {
    const [row] = await this.database.query<{ last: string | null }>(
      'SELECT max(position) AS last FROM sluice.events WHERE position <= $1',
      [position],
    );
    return Number(row?.last ?? 0);
  }

  async verify(head?: string): Promise<StoredVerification> {
    // First, so that what is appended meanwhile can only go past them.
    const streams = await this.database.query<Link & { name: string }>(
      'SELECT name, version, hash FROM sluice.streams',
    );
    // Before the archives, since a base is written only once its archive is recorded.
    const bases = await this.bases.summary();
    const archives = await archivesOf(this.log);
    const last = archives.at(-1);
    const refusal = headIsArchived(head, last);
    if (refusal) throw new NoSuchMoment(refusal);
    const verifier = new Verifier({
      head,
      streams: new Map(streams.map((stream) => [stream.name, stream])),
      archived: expectedOf(last, bases.links),
    });
    await this.feed(verifier, Infinity);
    const found = verifier.finish();
    const faults = [...found.faults, ...bases.faults];
    const isAsRecorded = last
      ? !last.pruned || last.pruned.basesDigest === bases.digest
      : bases.links.size === 0;
    if (!isAsRecorded) faults.push('sluice.stream_bases is not as archiving has left it');
    if (faults.length > 0 && (await this.bases.summary()).digest !== bases.digest)
      throw new LogUnavailable('events are being archived: verify the log when that has ended');
    const digests = { eventsDigest: verifier.digestOfArchived(), basesDigest: bases.digest };
    return {
      ...found,
      intact: faults.length === 0,
      faults,
      archiveNotes: notesOnArchives(archives),
      digests,
    };
  }

  /** One that has followed the log to the end of this archive, and is ready for the next. */
  async verifierAfter(archive: Archive | undefined): Promise<Verifier> {
    const verifier = new Verifier({
      archived: expectedOf(archive, (await this.bases.summary()).links),
    });
    await this.feed(verifier, archive?.through ?? 0);
    return verifier;
  }

  private async feed(verifier: Verifier, through: number): Promise<void> {
    for (let after: string | undefined = '0'; after;) {
      const page: SealedRow[] = await this.pageAfter(after);
      const rows = page.filter(({ position }) => Number(position) <= through);
      rows.forEach((row) => verifier.take(row));
      after = rows[PAGE - 1]?.position;
    }
  }
}

function expectedOf(
  archive: Archive | undefined,
  bases: ReadonlyMap<string, Link>,
): Expectations['archived'] {
  return archive && { head: archive.head, digest: archive.pruned?.eventsDigest, bases };
}

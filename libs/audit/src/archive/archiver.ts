// The order of the steps is what keeps events from being lost:
//
//   1. verify the log, since archiving must not hide a change to it
//   2. write the file, flush it, and verify what is read back
//   3. append LogArchived
//   4. delete events, each batch in one transaction with the base that replaces it
//   5. append LogPruned
//
// A run first finishes whatever an interrupted one has begun.
import type { AuditEntry } from '@sluice/client';
import { isRolloutStream } from '@sluice/domain';
import {
  appendAfter,
  CorruptStream,
  type Database,
  type EventLog,
  type Origin,
  PostgresStreamBases,
} from '@sluice/event-store';
import { AuditTrail } from '../audit-trail';
import { exportText } from '../export';
import { StoredLog } from '../stored-log';
import {
  type Archive,
  ARCHIVES,
  archivesIn,
  type LogArchived,
  type LogPruned,
} from './archive-events';
import { ArchiveFolder } from './archive-folder';
import { pruneStream } from './prune-stream';

/** A reader of the feed that has not run for this long has been taken out of the configuration. */
const CURSOR_IN_USE_MS = 7 * 86_400_000;

const LAST_BEFORE = `
  SELECT position::float8 FROM sluice.events WHERE at < $1 ORDER BY events.position DESC LIMIT 1`;

const SLOWEST_CURSOR = `
  SELECT name, position::float8 FROM sluice.cursors WHERE leased_until > sluice.now_ms() - $1
  ORDER BY position LIMIT 1`;

export interface ArchiveRequest {
  /** Epoch milliseconds. */
  readonly before: number;
  readonly folder: string;
  /** The position of the head in the record on the cluster. That event has to stay. */
  readonly recorded?: number | undefined;
  /** Events go even if their messages have not been sent. */
  readonly skipNotifications?: boolean | undefined;
  readonly origin: Origin;
  onProgress(line: string): void;
}

export class Archiver {
  private readonly trail: AuditTrail;
  private readonly stored: StoredLog;
  private readonly folder: ArchiveFolder;
  /** The end of `ARCHIVES` as this run knows it, so that it notices another run. */
  private end: { version: number; hash: string | undefined } = { version: 0, hash: undefined };

  constructor(
    private readonly database: Database,
    private readonly log: EventLog,
    private readonly request: ArchiveRequest,
  ) {
    this.trail = new AuditTrail(database, log);
    this.stored = new StoredLog(database, log);
    this.folder = new ArchiveFolder(request.folder);
  }

  async run(): Promise<void> {
    await this.requireIntact();
    const through = await this.lastToArchive();
    for (let isIdle = true; ; isIdle = false) {
      const last = await this.lastArchive();
      if (last && !last.pruned) await this.prune(last);
      else if (through > (last?.through ?? 0)) await this.archive(last, through);
      else return isIdle ? this.request.onProgress('There is nothing to archive.') : undefined;
    }
  }

  private async requireIntact(): Promise<LogPruned> {
    const { faults, digests } = await this.stored.verify();
    if (faults.length === 0) return digests;
    throw new Error(`the log is not intact, so archiving has stopped: ${faults[0]}`);
  }

  private async lastToArchive(): Promise<number> {
    const { before, recorded = Infinity, skipNotifications, onProgress } = this.request;
    const { database } = this;
    const [last] = await database.query<{ position: number }>(LAST_BEFORE, [before]);
    const [cursor] = skipNotifications
      ? []
      : await database.query<{ name: string; position: number }>(SLOWEST_CURSOR, [
          CURSOR_IN_USE_MS,
        ]);
    const old = last?.position ?? 0;
    const through = Math.max(0, Math.min(old, cursor?.position ?? Infinity, recorded - 1));
    const cause =
      through === cursor?.position
        ? `notifications (${cursor.name}) have not passed them. --skip-notifications does not wait for those`
        : 'the record on the cluster has not passed them';
    if (through < old) onProgress(`Events after position ${through} stay, since ${cause}.`);
    // Positions have gaps, and an archive ends with an event.
    return this.stored.lastPositionUpTo(through);
  }

  private async lastArchive(): Promise<Archive | undefined> {
    const { events, version } = await this.log.read(ARCHIVES, 0);
    this.end = { version, hash: events.at(-1)?.hash };
    return archivesIn(events).at(-1);
  }

  private async archive(previous: Archive | undefined, through: number): Promise<void> {
    const { folder } = this;
    const after = previous?.through ?? 0;
    const file = ArchiveFolder.nameAfter(after);
    await folder.removeDrafts(file);
    if (!folder.has(file)) {
      const text = exportText(this.entries(after, through), 'jsonl');
      await folder.write(file, text, (draft) =>
        this.readBack(draft, previous, through, 'try again after "sluice audit rebuild"'),
      );
    }
    await folder.sync(file);
    const sha256 = await folder.sha256(file);
    const range = await this.readBack(file, previous, through, 'move it, or choose another folder');
    await this.record('LogArchived', { file, sha256, ...range });
    this.request.onProgress(
      `${folder.pathOf(file)} has the ${range.events} events from position ${range.from} to ${parseInt(range.head)}.`,
    );
  }

  private async *entries(after: number, through: number): AsyncGenerator<readonly AuditEntry[]> {
    const scope = { mask: this.trail.masks.for(() => true) };
    for await (const page of this.trail.all(scope, {}, after)) {
      const old = page.filter(({ position }) => Number(position) <= through);
      yield old;
      if (old.length < page.length) return;
    }
  }

  /** The file must continue both chains, and end with an event that the database has too. */
  private async readBack(
    file: string,
    previous: Archive | undefined,
    through: number,
    mend: string,
  ): Promise<Omit<LogArchived, 'file' | 'sha256'>> {
    const refuse = (cause: string): Error =>
      new Error(
        `${this.folder.pathOf(file)} cannot be the next archive of this log (${cause}): ${mend}`,
      );
    const verifier = await this.stored.verifierAfter(previous);
    const range = { events: 0, from: 0, head: '0:', until: 0 };
    for await (const row of this.folder.rows(file)) {
      verifier.take(row);
      range.events++;
      range.from ||= Number(row.position);
      range.head = `${row.position}:${row.seal}`;
      range.until = Number(row.at);
    }
    const [fault] = verifier.finish().faults;
    if (fault) throw refuse(fault);
    if (!(await this.stored.has(range.head))) throw refuse('the log lacks its last event');
    if (parseInt(range.head) > through) throw refuse('it has events that are to stay');
    return range;
  }

  private async prune({ file, sha256, through }: Archive): Promise<void> {
    const { folder, log } = this;
    if (!folder.has(file) || (await folder.sha256(file)) !== sha256) {
      throw new Error(
        `${folder.pathOf(file)} is missing or has changed, so its events stay in the database: put the file back, or give --to the folder that has it`,
      );
    }
    const bases = new PostgresStreamBases(this.database);
    let deleted = 0;
    for (const stream of (await log.streams('')).filter(isRolloutStream)) {
      try {
        deleted += await pruneStream(log, bases, stream, through);
      } catch (error) {
        if (!(error instanceof CorruptStream)) throw error;
        this.request.onProgress(`Events stay, since ${error.message}.`);
      }
    }
    await this.record('LogPruned', await this.requireIntact());
    this.request.onProgress(`${deleted} events of ${file} are deleted from the database.`);
  }

  private async record(type: string, data: LogArchived | LogPruned): Promise<void> {
    const events = [{ type, schemaVersion: 1, data }];
    const append = { stream: ARCHIVES, events, origin: this.request.origin };
    if (!(await appendAfter(this.log, this.end, append)))
      throw new Error('another run is archiving this log: try again when it has ended');
  }
}

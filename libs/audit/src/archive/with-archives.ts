// Reading archives and an export of what is left as the one log that they were.
import { decodeRow, Verifier, type StoredEvent, type Verification } from '@sluice/event-store';
import type { ExportedRow } from '../read-export';
import { type Archive, ARCHIVES, archivesIn } from './archive-events';
import { headIsArchived, notesOnArchives } from './describe-archive';

export interface RowSource {
  readonly name: string;
  rows(): AsyncGenerator<ExportedRow>;
}

interface Head {
  readonly source: RowSource;
  readonly rows: AsyncGenerator<ExportedRow>;
  row: ExportedRow | undefined;
}

/** What one file has been found to hold. */
interface Extent {
  readonly from: number;
  events: number;
  head: string;
}

/**
 * In order of position, and each event once: an archive also has those that have stayed in the
 * database. Throws if two sources differ about one. `onRow` hears of every copy.
 */
export async function* mergedRows(
  sources: readonly RowSource[],
  onRow?: (source: RowSource, row: ExportedRow) => void,
): AsyncGenerator<ExportedRow> {
  const heads: Head[] = sources.map((source) => ({ source, rows: source.rows(), row: undefined }));
  const advance = async (head: Head): Promise<void> => {
    const next = await head.rows.next();
    head.row = next.done ? undefined : { ...next.value, file: head.source.name };
    if (head.row) onRow?.(head.source, head.row);
  };
  try {
    for (const head of heads) await advance(head);
    for (;;) {
      const position = Math.min(...heads.map(({ row }) => Number(row?.position ?? Infinity)));
      const due = heads.filter(({ row }) => Number(row?.position) === position);
      const [first, ...copies] = due.flatMap(({ row }) => row ?? []);
      if (!first) return;
      const other = copies.find((copy) => !isSameEvent(first, copy));
      if (other) {
        throw new Error(
          `${first.file} and ${other.file} differ at position ${position}: one has been edited, or is of another log`,
        );
      }
      yield first;
      for (const head of due) await advance(head);
    }
  } finally {
    for (const { rows } of heads) await rows.return(undefined);
  }
}

function isSameEvent(a: ExportedRow, b: ExportedRow): boolean {
  const isSamePlace = a.stream === b.stream && a.version === b.version && a.at === b.at;
  if (a.masked || b.masked) return isSamePlace;
  return isSamePlace && a.body === b.body && a.hash === b.hash && a.seal === b.seal;
}

/** Follows both chains from the first position, and names each archive that is not as the log records it. */
export async function verifyWhole(
  files: readonly RowSource[],
  rest: RowSource,
  expected: { readonly head?: string | undefined; readonly partial?: boolean | undefined },
): Promise<Verification & { readonly archives: readonly Archive[] }> {
  const verifier = new Verifier(expected);
  const extents = new Map<RowSource, Extent>();
  const recorded: StoredEvent[] = [];
  const measure = (source: RowSource, { position, seal }: ExportedRow): void => {
    const extent = extents.get(source) ?? { from: Number(position), events: 0, head: '' };
    extents.set(source, { ...extent, events: extent.events + 1, head: `${position}:${seal}` });
  };
  for await (const row of mergedRows([...files, rest], measure)) {
    verifier.take(files.length > 0 ? row : { ...row, file: undefined });
    if (row.stream === ARCHIVES) recorded.push(decodeRow(row));
  }
  const found = verifier.finish();
  const archives = expected.partial ? [] : archivesIn(recorded);
  extents.delete(rest);
  const needsFiles = files.length > 0 || !found.intact;
  const named = needsFiles ? archives.flatMap((archive) => faultOf(archive, extents) ?? []) : [];
  // Every stream is broken where an archive is missing, which would only bury the cause.
  return { ...found, ...(named.length > 0 && { intact: false, faults: named }), archives };
}

function faultOf(archive: Archive, extents: ReadonlyMap<RowSource, Extent>): string | undefined {
  const { file, from, through, events, head } = archive;
  const [source, extent] =
    [...extents].find(([, each]) => each.from >= from && each.from <= through) ?? [];
  if (!source || !extent)
    return `the archive ${file} is missing, with the positions ${from} to ${through}`;
  if (extent.head === head && extent.events === events) return undefined;
  return `${source.name} is not the archive ${file}: it has ${extent.events} events up to position ${parseInt(extent.head)}, and the log records ${events} up to ${head}. It is cut short, edited, or of another log`;
}

/** Checks an export of what archiving has left, as the server checks its database. */
export async function verifyRest(
  rest: RowSource,
  archives: readonly Archive[],
  head: string | undefined,
): Promise<Verification & { notes: string[]; archiveNotes: string[] }> {
  const last = archives.at(-1);
  const refusal = headIsArchived(head, last);
  if (refusal) throw new Error(refusal);
  const archived = last && { head: last.head, digest: last.pruned?.eventsDigest };
  const verifier = new Verifier({ head, archived });
  for await (const row of rest.rows()) verifier.take(row);
  return { ...verifier.finish(), notes: [], archiveNotes: notesOnArchives(archives) };
}

import type { AuditEntry } from '@sluice/client';
import { stringify } from 'csv-stringify/sync';

export const EXPORT_FORMATS = { jsonl: 'application/jsonl', csv: 'text/csv' } as const;
export type ExportFormat = keyof typeof EXPORT_FORMATS;

const COLUMNS =
  'position at namespace name version type step compensation summary actor source reason images hash cluster'.split(
    ' ',
  );

/** The file, a page at a time. */
export async function* exportText(
  pages: AsyncIterable<readonly AuditEntry[]>,
  format: ExportFormat,
): AsyncGenerator<string> {
  let isFirst = true;
  for await (const page of pages) {
    yield format === 'csv'
      ? asCsv(page, isFirst)
      : page.map((entry) => `${JSON.stringify(entry)}\n`).join('');
    isFirst = false;
  }
}

function asCsv(entries: readonly AuditEntry[], isFirst: boolean): string {
  const rows = entries.map((entry) => ({ ...entry, images: entry.images.join(' ') }));
  return stringify(rows, {
    columns: COLUMNS,
    header: isFirst,
    // Or Excel takes the file for Latin-1.
    bom: isFirst,
    record_delimiter: 'windows',
    quoted_string: true,
    escape_formulas: true,
    cast: { boolean: String, string: defused },
  });
}

/** A spreadsheet may trim a cell, or split the file on ";" or a line break, and find a formula there. */
function defused(text: string): string {
  return text.replace(/(^\s|[;\t\r\n])([\s"]*[=+\-@])/g, (_all, edge: string, rest: string) =>
    edge === ' ' ? `'${edge}${rest}` : `${edge}'${rest}`,
  );
}

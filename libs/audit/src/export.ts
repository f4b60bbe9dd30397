import type { AuditEntry } from '@sluice/client';
import { stringify } from 'csv-stringify/sync';

export const EXPORT_FORMATS = { jsonl: 'application/jsonl', csv: 'text/csv' } as const;
export type ExportFormat = keyof typeof EXPORT_FORMATS;

/**
 * A spreadsheet that splits on ";" or tabs honours only the quotes of a row's first cell. The reason
 * stands there, so that it stays one cell whatever is in it, and its text need not be changed.
 */
const COLUMNS =
  'reason position at namespace name version type step compensation summary actor source images hash cluster'.split(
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
    cast: {
      boolean: String,
      string: (text, { column }) => inert(column === 'reason' ? text : inertWhenSplit(text)),
    },
  });
}

/** A spreadsheet may trim a cell, and then find a formula. */
function inert(text: string): string {
  return /^\s+[=+\-@]/.test(text) ? `'${text}` : text;
}

function inertWhenSplit(text: string): string {
  return text.replace(/[;\t\r\n](?=[ "]*[=+\-@])/g, "$&'");
}

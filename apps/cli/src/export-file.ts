import type { ExportedRow } from '@sluice/audit';
import { createReadStream, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

export const MASKED_EXPORT =
  'the export is masked, since it was made without the role admin, so it cannot be verified';

/** Reads an export line by line, so that it may be of any size. `-` is standard input. */
export async function* exportedRows(file: string): AsyncGenerator<ExportedRow> {
  const { readExport } = await import('@sluice/audit');
  const [name, input] = file === '-' ? ['<stdin>', process.stdin] : [file, open(file)];
  yield* readExport(name, createInterface({ input, crlfDelay: Infinity }));
}

function open(file: string): Readable {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found) throw new Error(`${file}: no such file`);
  if (found.isDirectory()) throw new Error(`${file}: this is a folder`);
  return createReadStream(file);
}

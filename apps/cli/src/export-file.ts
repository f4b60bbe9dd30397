import type { SealedRow } from '@sluice/event-store';
import { open } from 'node:fs/promises';
import { createInterface } from 'node:readline';

/** Reads an export line by line, so that it may be of any size. `-` is standard input. */
export async function* exportedRows(file: string): AsyncGenerator<SealedRow> {
  const { readExport } = await import('@sluice/audit');
  const input = file === '-' ? process.stdin : (await open(file)).createReadStream();
  yield* readExport(file, createInterface({ input, crlfDelay: Infinity }));
}

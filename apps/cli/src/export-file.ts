import type { ExportedRow, RowSource } from '@sluice/audit';
import { Option } from 'commander';
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';

export const MASKED_EXPORT =
  'the export is masked, since it was made without the role admin, so it cannot be verified';

export function archiveOption(): Option {
  const help = 'also read this archive, or the folder of all; may be repeated';
  return new Option('--archive <path>', help).argParser(
    (path: string, earlier: readonly string[] = []) => [...earlier, path],
  );
}

/** It is read line by line, so that it may be of any size. `-` is standard input. */
export function exportFile(file: string): RowSource {
  return file === '-' ? source('<stdin>', () => process.stdin) : source(file, () => open(file));
}

export function archiveFiles(paths: readonly string[] = []): readonly RowSource[] {
  return paths.flatMap((path) => {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return exportFile(path);
    const names = readdirSync(path).filter((name) => name.endsWith('.jsonl'));
    if (names.length === 0) throw new Error(`${path}: there is no archive in this folder`);
    return names.sort().map((name) => exportFile(join(path, name)));
  });
}

export function serverExport(request: () => Promise<Response>): RowSource {
  return source("the server's log", async () => {
    const { body } = await request();
    return body ? Readable.fromWeb(body) : Readable.from([]);
  });
}

function source(name: string, start: () => Readable | Promise<Readable>): RowSource {
  return {
    name,
    async *rows(): AsyncGenerator<ExportedRow> {
      const { readExport } = await import('@sluice/audit');
      const input = await start();
      try {
        yield* readExport(name, createInterface({ input, crlfDelay: Infinity }));
      } finally {
        input.destroy();
      }
    },
  };
}

function open(file: string): Readable {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found) throw new Error(`${file}: no such file`);
  if (found.isDirectory()) throw new Error(`${file}: this is a folder`);
  return createReadStream(file);
}

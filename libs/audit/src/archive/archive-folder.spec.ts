import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { ArchiveFolder } from './archive-folder';

let path: string;
beforeEach(() => void (path = mkdtempSync(join(tmpdir(), 'sluice-archive-'))));
afterEach(() => rmSync(path, { recursive: true }));

const write = (folder, text, check = async () => undefined) =>
  folder.write('a.jsonl', Readable.from([text]), check);

it('keeps the file of a run that was quicker, and says so', async () => {
  const folder = new ArchiveFolder(path);
  await expect(write(folder, 'slow', () => write(folder, 'quick'))).rejects.toThrow(
    /a\.jsonl cannot be written.*another run is archiving/,
  );
  expect(readdirSync(path)).toEqual(['a.jsonl']);
  expect(readFileSync(join(path, 'a.jsonl'), 'utf8')).toBe('quick');
});

it('says so if another run has removed its draft', async () => {
  const folder = new ArchiveFolder(path);
  await expect(write(folder, 'text', () => folder.removeDrafts('a.jsonl'))).rejects.toThrow(
    'another run is archiving',
  );
});

it('names a folder that cannot be written to', async () => {
  writeFileSync(join(path, 'file'), '');
  await expect(write(new ArchiveFolder(join(path, 'file', 'below')), 'text')).rejects.toThrow(
    /below\/a\.jsonl cannot be written \(ENOTDIR\).*a folder that you can write to/,
  );
});

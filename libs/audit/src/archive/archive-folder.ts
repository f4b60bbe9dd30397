import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { link, mkdir, open, readdir, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { readExport, type ExportedRow } from '../read-export';

/** The folder that archives are written to. A file in it is whole or absent, and is never replaced. */
export class ArchiveFolder {
  constructor(private readonly path: string) {}

  /** By where the archive begins, so that a run finds the file of one that was interrupted. */
  static nameAfter(position: number): string {
    return `sluice-${String(position + 1).padStart(12, '0')}.jsonl`;
  }

  pathOf(file: string): string {
    return join(this.path, file);
  }

  has(file: string): boolean {
    return existsSync(this.pathOf(file));
  }

  /** `check` reads the draft back, and rejects if it is not to become the archive. */
  async write(
    file: string,
    text: AsyncIterable<string>,
    check: (draft: string) => Promise<unknown>,
  ): Promise<void> {
    const draft = `${file}.${randomUUID()}.partial`;
    try {
      await mkdir(this.path, { recursive: true, mode: 0o700 });
      await pipeline(text, createWriteStream(this.pathOf(draft), { flags: 'wx', mode: 0o600 }));
      await sync(this.pathOf(draft));
      await check(draft);
      // Unlike a rename, this fails if another run has been quicker.
      await link(this.pathOf(draft), this.pathOf(file));
    } catch (error) {
      throw explained(error as NodeJS.ErrnoException, this.pathOf(file));
    } finally {
      if (this.has(draft)) await rm(this.pathOf(draft), { force: true });
    }
  }

  /** Those that an interrupted run has left. */
  async removeDrafts(file: string): Promise<void> {
    for (const name of existsSync(this.path) ? await readdir(this.path) : [])
      if (name.startsWith(`${file}.`) && name.endsWith('.partial'))
        await rm(this.pathOf(name), { force: true });
  }

  /** Puts a file on the disk, with its name and the folder's. */
  async sync(file: string): Promise<void> {
    for (const path of [this.pathOf(file), this.path, dirname(resolve(this.path))])
      await sync(path);
  }

  async *rows(file: string): AsyncGenerator<ExportedRow> {
    const input = createReadStream(this.pathOf(file));
    try {
      yield* readExport(this.pathOf(file), createInterface({ input, crlfDelay: Infinity }));
    } finally {
      input.destroy();
    }
  }

  async sha256(file: string): Promise<string> {
    const hash = createHash('sha256');
    await pipeline(createReadStream(this.pathOf(file)), hash);
    return hash.digest('hex');
  }
}

/** Only the file system's errors have a path. Those of a full disk say enough by themselves. */
function explained(error: NodeJS.ErrnoException, path: string): Error {
  if (!error.path) return error;
  // Another run has made the file, or has removed this one's draft.
  const isOutrun = error.syscall !== 'mkdir' && ['EEXIST', 'ENOENT'].includes(error.code ?? '');
  const mend = isOutrun
    ? 'another run is archiving into that folder: try again when it has ended'
    : 'give --to a folder that you can write to, on a file system with hard links';
  return new Error(`${path} cannot be written (${error.code}), and nothing is deleted: ${mend}`);
}

async function sync(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}

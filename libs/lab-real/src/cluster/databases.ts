import { NoPostgres, startLocalPostgres, type LocalPostgres } from '@sluice/local-postgres';
import { cp, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { findBinaries, POSTGRES, type BinariesOptions } from './binaries';
import { makeTempFolder } from './processes';

const WHOLE = { recursive: true, force: true };

export interface LabDatabase extends LocalPostgres {
  readonly dataDir: string;
  /** These three stop it, copy its folder, and start it again. */
  backUp(): Promise<void>;
  restore(): Promise<void>;
  wipe(): Promise<void>;
  /** Stops it, and deletes its files. */
  remove(): Promise<void>;
}

/** A real Postgres for each stage, so that one can stop alone. Each starts as a copy of the first. */
export class Databases {
  private readonly folder = makeTempFolder('sluice-databases');
  private readonly template = join(this.folder.path, 'template');
  private binDir: string | undefined;
  private count = 0;

  /** Uses the machine's Postgres, or else installs one. Resolves to the folder of its programs. */
  async prepare(options: BinariesOptions): Promise<string | undefined> {
    const dataDir = this.template;
    const first = await startLocalPostgres({ dataDir, engine: 'postgres' }).catch(
      async (error: unknown) => {
        if (!(error instanceof NoPostgres)) throw error;
        const { initdb } = await findBinaries(POSTGRES, options);
        return startLocalPostgres({ dataDir, binDir: dirname(initdb) });
      },
    );
    this.binDir = first.binDir;
    await first.stop();
    return first.binDir;
  }

  async start(): Promise<LabDatabase> {
    const dataDir = join(this.folder.path, String(++this.count));
    await cp(this.template, dataDir, { recursive: true });
    const postgres = await startLocalPostgres({ dataDir, binDir: this.binDir });
    const backup = `${dataDir}.backup`;
    const copy = async (from: string, to: string): Promise<void> => {
      await postgres.stop();
      await rm(to, WHOLE);
      await cp(from, to, { recursive: true });
      await postgres.start();
    };
    return {
      ...postgres,
      dataDir,
      backUp: () => copy(dataDir, backup),
      restore: () => copy(backup, dataDir),
      wipe: () => copy(this.template, dataDir),
      async remove() {
        await postgres.stop();
        await Promise.all([rm(dataDir, WHOLE), rm(backup, WHOLE)]);
      },
    };
  }

  remove(): void {
    this.folder.remove();
  }
}

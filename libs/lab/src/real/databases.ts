import { NoPostgres, startLocalPostgres, type LocalPostgres } from '@sluice/local-postgres';
import { cp } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { findBinaries, POSTGRES, type BinariesOptions } from './binaries';
import { makeTempFolder } from './processes';

export interface LabDatabase extends LocalPostgres {
  /** While it is stopped, a copy of this is a backup. */
  readonly dataDir: string;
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
    return { ...(await startLocalPostgres({ dataDir, binDir: this.binDir })), dataDir };
  }

  remove(): void {
    this.folder.remove();
  }
}

import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DataFolder } from './data-folder';
import { PORT, type Engine } from './engine';
import { borrowedAccount, findInstallation, usualBinDirs } from './installation';
import { PgliteEngine } from './pglite-engine';
import { PostgresEngine } from './postgres-engine';

export interface LocalPostgresOptions {
  /** Made if absent, and closed to other users. While stopped, a copy of it is a backup. */
  readonly dataDir: string;
  /** The only place to look for binaries. By default: PATH, then Debian's folders. */
  readonly binDir?: string;
  /** Insists on one. By default: the one that made the data, else Postgres if it is installed. */
  readonly engine?: Engine['name'];
}

export interface LocalPostgres {
  /** A Unix socket, the same after `stop` and `start`. `psql` and `pg_dump` take it too. */
  readonly url: string;
  readonly engine: Engine['name'];
  /** Which engine it is, for people. */
  readonly description: string;
  /** Where `pg_dump` and `psql` are. Absent with PGlite. */
  readonly binDir?: string;
  stop(): Promise<void>;
  start(): Promise<void>;
}

/** Postgres was asked for, and no installation of it can be used. */
export class NoPostgres extends Error {}

/** Starts a private database that lives no longer than this process. */
export async function startLocalPostgres(options: LocalPostgresOptions): Promise<LocalPostgres> {
  const folder = new DataFolder(resolve(options.dataDir));
  const engine = await chooseEngine(folder, options);
  let shutDown: (() => Promise<void>) | undefined;

  const start = async (): Promise<void> => {
    if (shutDown) return;
    const unlock = await folder.lock();
    try {
      const running = await engine.run();
      shutDown = () => running.stop().finally(unlock);
    } catch (error) {
      await unlock();
      throw error;
    }
  };
  const stop = async (): Promise<void> => {
    const pending = shutDown;
    shutDown = undefined;
    await pending?.();
  };

  await start();
  return {
    url: urlOf(folder, engine.name),
    engine: engine.name,
    description: engine.description,
    binDir: engine.binDir,
    start,
    stop,
  };
}

/** The database in `dataDir`, if there is one. It is started only if no other process runs it. */
export async function visitLocalPostgres(
  dataDir: string,
): Promise<Pick<LocalPostgres, 'url' | 'stop'> | undefined> {
  const engine = engineIn(dataDir);
  if (!engine) return undefined;
  const folder = new DataFolder(resolve(dataDir));
  if (!(await folder.isLocked())) return startLocalPostgres({ dataDir });
  return { url: urlOf(folder, engine), stop: () => Promise.resolve() };
}

function urlOf(folder: DataFolder, engine: Engine['name']): string {
  const host = encodeURIComponent(join(folder.shortPath, engine));
  return `postgresql://postgres@localhost:${PORT}/postgres?host=${host}&sslmode=disable`;
}

function engineIn(path: string): Engine['name'] | undefined {
  return (['postgres', 'pglite'] as const).find((name) => existsSync(join(path, name)));
}

/** Data stays with the engine that made it: any other would start empty and look like a loss. */
async function chooseEngine(folder: DataFolder, options: LocalPostgresOptions): Promise<Engine> {
  const existing = engineIn(folder.path);
  const wanted = options.engine ?? (options.binDir === undefined ? existing : 'postgres');
  if (existing && wanted !== existing) {
    throw new Error(`${folder.path} holds data of ${existing}, which ${wanted} cannot open`);
  }
  const pglite = new PgliteEngine(join(folder.shortPath, 'pglite'));
  if (wanted === 'pglite') return pglite;

  const cluster = join(folder.path, 'postgres');
  const major = existing && Number(readFileSync(join(cluster, 'PG_VERSION'), 'utf8'));
  const account = await borrowedAccount();
  const binDirs = options.binDir === undefined ? usualBinDirs() : [resolve(options.binDir)];
  const installation = await findInstallation(binDirs, account, major);
  if (installation) return new PostgresEngine(cluster, installation, account);
  if (wanted === undefined) return pglite;
  const where = options.binDir ?? 'PATH or /usr/lib/postgresql';
  const user = account ? ` that uid ${account.uid} can run` : '';
  throw new NoPostgres(
    `no full installation of Postgres ${major ?? '13 or later'}${user} in ${where}`,
  );
}

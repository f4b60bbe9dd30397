import { execFile } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';

export const run = promisify(execFile);

export interface Installation {
  readonly binDir: string;
  readonly major: number;
}

export interface Account {
  readonly uid: number;
  readonly gid: number;
}

/** Keeps the user's PG* variables and locale away from the server. */
export const CLEAN_ENV = { PATH: '/usr/bin:/bin', LC_ALL: 'C' };

const DEBIAN_ROOT = '/usr/lib/postgresql';
const OLDEST_MAJOR = 13;
const NOBODY = { uid: 65534, gid: 65534 };

/** Postgres refuses to run as root, so root borrows an account. Anyone else needs none. */
export async function borrowedAccount(): Promise<Account | undefined> {
  if (process.getuid?.() !== 0) return undefined;
  const id = async (flag: string): Promise<number> =>
    Number((await run('id', [flag, 'postgres'], { env: CLEAN_ENV })).stdout);
  try {
    return { uid: await id('-u'), gid: await id('-g') };
  } catch {
    return NOBODY;
  }
}

/** The folders that hold an `initdb`, links resolved: PATH's, then Debian's, newest first. */
export function usualBinDirs(): readonly string[] {
  const debian = (existsSync(DEBIAN_ROOT) ? readdirSync(DEBIAN_ROOT) : [])
    .toSorted((a, b) => Number(b) - Number(a))
    .map((major) => join(DEBIAN_ROOT, major, 'bin'));
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(Boolean), ...debian]
    .map((folder) => join(folder, 'initdb'))
    .filter((initdb) => existsSync(initdb))
    .map((initdb) => dirname(realpathSync(initdb)));
  return [...new Set(folders)];
}

/** The first full installation that `account` can run, of version `major` if one is given. */
export async function findInstallation(
  binDirs: readonly string[],
  account: Account | undefined,
  major: number | undefined,
): Promise<Installation | undefined> {
  for (const binDir of binDirs) {
    const found = await fullVersion(binDir, account);
    if (found >= OLDEST_MAJOR && found === (major ?? found)) return { binDir, major: found };
  }
  return undefined;
}

/**
 * The major version, or 0 for less than a full installation: client-only packages ship an `initdb`
 * too. `--show` writes nothing, and fails unless a server of the same version is beside it.
 */
async function fullVersion(binDir: string, account: Account | undefined): Promise<number> {
  try {
    const options = { ...account, cwd: '/', env: CLEAN_ENV, timeout: 10_000 };
    const { stderr } = await run(join(binDir, 'initdb'), ['--show', '-D', 'unused'], options);
    const catalog = /^POSTGRES_BKI=(.+)$/m.exec(stderr)?.[1];
    return catalog && existsSync(catalog) ? Number(/^VERSION=(\d+)/m.exec(stderr)?.[1] ?? 0) : 0;
  } catch {
    return 0;
  }
}

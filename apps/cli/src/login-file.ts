import type { Login } from '@sluice/client/oidc';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { configFolder } from './local-token';

/** Longer than a renewal can take, so a lock of this age was left by a process that has died. */
const STALE_LOCK_MS = 30_000;
const LOCK_POLL_MS = 50;

/** What `sluice login` keeps for one server. No other server is ever sent it. */
export class LoginFile {
  private readonly path: string;

  constructor(server: string) {
    const { origin, pathname } = new URL(server);
    const name = encodeURIComponent(origin + pathname.replace(/\/$/, ''));
    this.path = join(configFolder(), 'logins', `${name}.json`);
  }

  get exists(): boolean {
    return existsSync(this.path);
  }

  /** Renews the login first, if that is due. */
  readonly token = async (): Promise<string> => {
    const known = await this.read();
    if (Date.now() < known.renewAt) return known.idToken;
    const { renewed, SignInFailed } = await import('@sluice/client/oidc');
    return this.locked(async () => {
      // Another process may have renewed it meanwhile, and used up the refresh token.
      const login = await renewed(await this.read()).catch((error: unknown) => {
        if (!(error instanceof SignInFailed)) throw error;
        throw new Error(`${error.message}; run "sluice login" again`);
      });
      await this.write(login);
      return login.idToken;
    });
  };

  save(login: Login): Promise<void> {
    return this.locked(() => this.write(login));
  }

  /** Resolves to what it held, if that can be read. */
  remove(): Promise<Login | undefined> {
    return this.locked(async () => {
      const login = await this.read().catch(() => undefined);
      await rm(this.path, { force: true });
      return login;
    });
  }

  private async read(): Promise<Login> {
    try {
      return JSON.parse(await readFile(this.path, 'utf8')) as Login;
    } catch {
      // The parser's own message would quote a token.
      throw new Error(`${this.path} cannot be read; run "sluice login" again`);
    }
  }

  /** By a rename, so that a reader never sees half of it. */
  private async write(login: Login): Promise<void> {
    await writeFile(`${this.path}.new`, JSON.stringify(login), { mode: 0o600 });
    await rename(`${this.path}.new`, this.path);
  }

  private async locked<Result>(work: () => Promise<Result>): Promise<Result> {
    const lock = `${this.path}.lock`;
    await mkdir(dirname(lock), { recursive: true, mode: 0o700 });
    while (!(await take(lock))) await sleep(LOCK_POLL_MS);
    return work().finally(() => rm(lock, { force: true }));
  }
}

async function take(lock: string): Promise<boolean> {
  try {
    await writeFile(lock, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    const held = await stat(lock).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_LOCK_MS)
      await rm(lock, { force: true });
    return false;
  }
}

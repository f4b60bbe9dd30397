// On a laptop, `sluice serve` keeps an admin token where the other verbs find it.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

export function configFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'sluice');
}

export function localTokenFile(): string {
  return join(configFolder(), 'admin-token');
}

export function readLocalToken(): string | undefined {
  try {
    return readFileSync(localTokenFile(), 'utf8').trim() || undefined;
  } catch {
    return undefined;
  }
}

export function ensureLocalToken(): string {
  const known = readLocalToken();
  if (known) return known;
  const token = randomBytes(32).toString('base64url');
  mkdirSync(dirname(localTokenFile()), { recursive: true, mode: 0o700 });
  writeFileSync(localTokenFile(), `${token}\n`, { mode: 0o600 });
  return token;
}

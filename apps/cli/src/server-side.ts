// What `serve`, `doctor` and `audit archive` share: the server's code, and the flags that override its settings.
import type { Check } from '@sluice/client';
import type { OfflineCommand, RolloutId } from '@sluice/domain';
import type { Command } from 'commander';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export interface ServerFlags {
  readonly kubeconfig?: string;
  readonly dataDir?: string;
}

/** What apps/server exports. It is a bundle of its own, beside this one. */
interface Server {
  serve(env: NodeJS.ProcessEnv): Promise<void>;
  doctor(
    env: NodeJS.ProcessEnv,
    only?: { cluster?: string; namespace?: string },
  ): AsyncIterable<Check>;
  archive(
    env: NodeJS.ProcessEnv,
    options: {
      before: number;
      folder: string;
      skipNotifications?: boolean;
      reason?: string;
      onProgress(line: string): void;
    },
  ): Promise<void>;
  runOffline(env: NodeJS.ProcessEnv, request: OfflineRequest): Promise<void>;
}

export interface OfflineRequest {
  readonly id: RolloutId;
  readonly kubeconfig?: string | undefined;
  readonly command: Exclude<OfflineCommand, { type: 'readObject' }>;
  readonly timeoutMs: number;
  onProgress(line: string): void;
}

export function serverVerb(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option('--kubeconfig <file>', 'overrides KUBECONFIG')
    .option(
      '--data-dir <folder>',
      'for the private database, used without DATABASE_URL (default: ~/.local/share/sluice)',
    );
}

export async function loadServer(): Promise<Server> {
  return (await import(new URL('./server.js', import.meta.url).href)) as Server;
}

/** For a verb that works beside a server, or with none. DATABASE_URL is absent if there is no database. */
export async function withServerSettings(
  { dataDir, kubeconfig }: ServerFlags,
  work: (settings: NodeJS.ProcessEnv) => Promise<void>,
): Promise<void> {
  const { env } = process;
  const { visitLocalPostgres } = await import('@sluice/local-postgres');
  const local = env.DATABASE_URL ? undefined : await visitLocalPostgres(privateFolder(dataDir));
  try {
    await work({
      ...env,
      DATABASE_URL: local?.url ?? env.DATABASE_URL,
      KUBECONFIG: kubeconfig ?? env.KUBECONFIG,
    });
  } finally {
    await local?.stop();
  }
}

export function privateFolder(dataDir: string | undefined): string {
  const dataHome = process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share');
  return resolve(dataDir ?? join(dataHome, 'sluice'));
}

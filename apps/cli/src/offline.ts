// The two verbs that also work with no server and no database.
import type { RolloutId } from '@sluice/domain';
import { Option, type Command } from 'commander';
import { loadServer, type OfflineRequest } from './server-side';
import { print } from './terminal';
import { durationMs } from './times';

export interface OfflineFlags {
  readonly offline?: boolean;
  readonly kubeconfig?: string;
  readonly timeout?: string;
}

const NEEDS_SERVER = ['server', 'output', 'reason', 'idempotencyKey', 'ifVersion', 'wait'];

export function offlineOption(flags: string, description: string): Option {
  return new Option(flags, description).implies({ offline: true }).conflicts(NEEDS_SERVER);
}

export function withOffline(verb: Command): Command {
  return verb
    .addOption(
      offlineOption('--offline', 'act on the cluster itself, with no server and no database'),
    )
    .addOption(offlineOption('--kubeconfig <file>', 'for --offline; overrides KUBECONFIG'));
}

export async function sendOffline(
  id: RolloutId,
  command: OfflineRequest['command'],
  { kubeconfig, timeout = '10m' }: OfflineFlags,
): Promise<void> {
  const timeoutMs = await durationMs('--timeout', timeout);
  await (
    await loadServer()
  ).runOffline(process.env, { id, kubeconfig, command, timeoutMs, onProgress: print });
  // A search for AWS credentials that was given up would keep the process alive.
  process.stdout.write('', () => process.exit(0));
}

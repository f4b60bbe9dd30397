import type { Command } from 'commander';
import { statSync } from 'node:fs';
import { refuseEmptyFlags } from '../remote';
import {
  loadServer,
  privateFolder,
  type ServerFlags,
  serverVerb,
  withServerSettings,
} from '../server-side';
import { print } from '../terminal';
import { pastTimeOf } from '../times';

interface ArchiveFlags extends ServerFlags {
  readonly namespace?: string;
  readonly cluster?: string;
  readonly before: string;
  readonly to: string;
  readonly skipNotifications?: boolean;
  readonly reason?: string;
}

export function registerArchive(audit: Command): void {
  const verb = serverVerb(audit, 'archive', "move old events to a file, with the server's settings")
    .requiredOption('--before <time>', 'such as 2030-01-02, or 90d for that long ago')
    .requiredOption('--to <folder>', 'each run adds a file to it')
    .option('--skip-notifications', 'also archive events whose messages have not been sent')
    .option('--reason <text>', 'why, for the log')
    .hook('preAction', refuseEmptyFlags);

  verb.action(async () => {
    const flags = verb.optsWithGlobals<ArchiveFlags>();
    if (flags.namespace ?? flags.cluster)
      throw new Error('the whole log is archived, so this takes no --namespace or --cluster');
    const { to: folder, skipNotifications, reason } = flags;
    const before = Date.parse((await pastTimeOf('--before', flags.before)) ?? '');
    if (before > Date.now()) throw new Error(`--before must be in the past, not "${flags.before}"`);
    const found = statSync(folder, { throwIfNoEntry: false });
    if (found ? !found.isDirectory() : folder.endsWith('.jsonl'))
      throw new Error(`--to must be a folder, not "${folder}": Sluice names the files in it`);
    await withServerSettings(flags, async (settings) => {
      if (!settings.DATABASE_URL)
        throw new Error(
          `DATABASE_URL is not set, and ${privateFolder(flags.dataDir)} has no database`,
        );
      await (
        await loadServer()
      ).archive(settings, { before, folder, skipNotifications, reason, onProgress: print });
    });
  });
}

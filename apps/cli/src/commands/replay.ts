import type { History } from '@sluice/audit';
import type { SluiceClient } from '@sluice/client';
import { formatRolloutId, type RolloutId } from '@sluice/domain';
import type { Command } from 'commander';
import { diffView, momentView, timelinesView } from '../audit-views';
import {
  archiveFiles,
  archiveOption,
  exportFile,
  MASKED_EXPORT,
  serverExport,
} from '../export-file';
import { connect, onRollout, remoteVerb, wholeNumber, type RemoteFlags } from '../remote';
import { printError, printList, printReply } from '../terminal';
import { pastTimeOf } from '../times';

interface SourceFlags extends RemoteFlags {
  readonly filename?: string;
  readonly archive?: readonly string[];
}

interface ReplayFlags extends SourceFlags {
  readonly at?: string;
  readonly diff?: string;
}

export function registerReplay(program: Command): void {
  onRollout<ReplayFlags>(
    remoteVerb(program, 'replay', 'show a rollout as it was; this changes nothing')
      .option('--at <moment>', 'a version, a time, or 10m for that long ago (default: the last)')
      .option('--diff <moment>', 'show what has changed between this moment and --at')
      .option('-f, --filename <file>', 'read an export in JSON Lines, with no server')
      .addOption(archiveOption()),
    async (id, flags) => {
      const [at, from] = [await momentOf('--at', flags.at), await momentOf('--diff', flags.diff)];
      const source = await sourceOf(id, flags);
      const found = await (from === undefined ? source.replay(id, at) : source.diff(id, from, at));
      return printReply(
        flags,
        found,
        ...('changes' in found ? diffView(found) : momentView(found)),
      );
    },
  );

  onRollout<SourceFlags & { limit: number }>(
    remoteVerb(program, 'timeline', 'show each step of a release, and how long it took')
      .option('--limit <count>', 'how many releases, newest first', wholeNumber, 1)
      .addOption(archiveOption()),
    async (id, flags) => {
      const { limit } = flags;
      const { items, archivedThrough } = await (await sourceOf(id, flags)).releases(id, { limit });
      if (archivedThrough && items.length < limit)
        printError(
          `Releases up to version ${archivedThrough} are archived: add --archive for those.`,
        );
      return printList(flags, items, timelinesView, 'No releases found.');
    },
  );
}

async function momentOf(flag: string, text: string | undefined): Promise<string | undefined> {
  return /^\d{1,9}$/.test(text ?? '') ? text : pastTimeOf(flag, text);
}

/** A rollout's whole history, from its archives and an export. Without a file, the server makes that. */
async function historyOf(id: RolloutId, flags: SourceFlags): Promise<History> {
  const { mergedRows, streamIn } = await import('@sluice/audit');
  const rest = flags.filename
    ? exportFile(flags.filename)
    : serverExport(() => connect(flags).exportAudit({ ...id, format: 'jsonl' }));
  const rows = mergedRows([...archiveFiles(flags.archive), rest]);
  const { events, isMasked } = await streamIn(rows, formatRolloutId(id));
  if (isMasked) printError(`warning: ${MASKED_EXPORT}`);
  return { events };
}

async function sourceOf(
  id: RolloutId,
  flags: SourceFlags,
): Promise<Pick<SluiceClient, 'replay' | 'diff' | 'releases'>> {
  if (!flags.filename && !flags.archive) return connect(flags);
  const { diff, releasesIn, replay } = await import('@sluice/audit');
  const history = await historyOf(id, flags);
  return {
    replay: async (_id, at) => replay(history, at),
    diff: async (_id, from, to) => diff(history, from, to),
    releases: async (_id, { limit } = {}) => ({
      items: releasesIn(history)
        .toReversed()
        .slice(0, limit)
        .map(({ timeline }) => timeline()),
    }),
  };
}

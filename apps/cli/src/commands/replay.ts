import type { SluiceClient } from '@sluice/client';
import { formatRolloutId, type RolloutId } from '@sluice/domain';
import type { Command } from 'commander';
import { diffView, momentView, timelinesView } from '../audit-views';
import { exportedRows, MASKED_EXPORT } from '../export-file';
import { connect, onRollout, remoteVerb, wholeNumber, type RemoteFlags } from '../remote';
import { printError, printList, printReply } from '../terminal';
import { pastTimeOf } from '../times';

interface ReplayFlags extends RemoteFlags {
  readonly at?: string;
  readonly diff?: string;
  readonly filename?: string;
}

export function registerReplay(program: Command): void {
  onRollout<ReplayFlags>(
    remoteVerb(program, 'replay', 'show a rollout as it was; this changes nothing')
      .option('--at <moment>', 'a version, a time, or 10m for that long ago (default: the last)')
      .option('--diff <moment>', 'show what has changed between this moment and --at')
      .option('-f, --filename <file>', 'read an export in JSON Lines, with no server'),
    async (id, flags) => {
      const [at, from] = [await momentOf('--at', flags.at), await momentOf('--diff', flags.diff)];
      const source = flags.filename ? await offline(flags.filename, id) : connect(flags);
      const found = await (from === undefined ? source.replay(id, at) : source.diff(id, from, at));
      return printReply(
        flags,
        found,
        ...('changes' in found ? diffView(found) : momentView(found)),
      );
    },
  );

  onRollout<RemoteFlags & { limit: number }>(
    remoteVerb(program, 'timeline', 'show each step of a release, and how long it took').option(
      '--limit <count>',
      'how many releases, newest first',
      wholeNumber,
      1,
    ),
    async (id, flags) => {
      const { items } = await connect(flags).releases(id, { limit: flags.limit });
      return printList(flags, items, timelinesView, 'No releases found.');
    },
  );
}

async function momentOf(flag: string, text: string | undefined): Promise<string | undefined> {
  return /^\d{1,9}$/.test(text ?? '') ? text : pastTimeOf(flag, text);
}

async function offline(
  file: string,
  id: RolloutId,
): Promise<Pick<SluiceClient, 'replay' | 'diff'>> {
  const { diff, replay, streamIn } = await import('@sluice/audit');
  const { events, isMasked } = await streamIn(exportedRows(file), formatRolloutId(id));
  if (isMasked) printError(`warning: ${MASKED_EXPORT}`);
  return {
    replay: async (_id, at) => replay(events, at),
    diff: async (_id, from, to) => diff(events, from, to),
  };
}

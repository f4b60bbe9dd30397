import type { Phase, RolloutId } from '@sluice/domain';
import type { Command } from 'commander';
import { awaitOutcome } from '../outcomes';
import { poll } from '../polling';
import {
  connect,
  namesNoRollout,
  onRollout,
  remoteVerb,
  rolloutId,
  wholeNumber,
  type RemoteFlags,
} from '../remote';
import { print, printData, printError, printList, redrawing } from '../terminal';
import { deadlineAfter } from '../times';
import { failedQueriesView, headline, historyView, listView, newsOf, rolloutView } from '../views';

interface GetFlags extends RemoteFlags {
  readonly allNamespaces?: boolean;
  readonly phase?: Phase;
  readonly image?: string;
  readonly watch?: boolean;
  readonly timeoutSeconds?: number;
}

export function registerInspect(program: Command): void {
  const get = remoteVerb(program, 'get', 'show a rollout, or without a name list them')
    .alias('list')
    .usage('[rollout] [NAME] [options]')
    .argument('[name...]')
    .option('-A, --all-namespaces', 'list those of every namespace')
    .option('--phase <phase>', 'list those that are Progressing, Paused, Healthy or Degraded')
    .option('--image <text>', 'list those that have this in an image')
    .option('-w, --watch', 'show the rollout again at each change')
    .option('--no-watch', 'show it once, which is the default')
    .option('--timeout-seconds <count>', 'stop watching after this long', wholeNumber)
    .option('--no-color', 'accepted as kubectl does; the output has no colour')
    .action((words: string[]) => {
      const flags = get.optsWithGlobals<GetFlags>();
      return namesNoRollout(words) ? list(flags) : show(rolloutId(words, flags), flags);
    });

  onRollout(
    remoteVerb(program, 'status', 'wait until a rollout is Healthy (exit 0) or Degraded (exit 1)')
      .option('-w, --watch', 'keep waiting', true)
      .option('--no-watch', 'print the status once; also --watch=false')
      .option(
        '--image <reference>',
        'wait until this image has arrived and is promoted (exit 0), aborted (3) or superseded (4)',
      )
      .option('-t, --timeout <duration>', 'give up after this long, such as 90s'),
    showStatus,
  );

  onRollout(
    remoteVerb(program, 'history', 'show every request and decision'),
    async (id, flags) => {
      const items = [];
      for await (const entry of connect(flags).history(id)) items.push(entry);
      const archived = (items[0]?.version ?? 1) - 1;
      if (archived > 0) printError(`The events up to version ${archived} are archived.`);
      if (flags.output) await printData({ items }, flags.output);
      else for (const line of historyView(items)) print(line);
    },
  );
}

async function show(id: RolloutId, flags: GetFlags): Promise<void> {
  const deadline = flags.watch ? Date.now() + (flags.timeoutSeconds || Infinity) * 1000 : 0;
  const redraw = flags.watch && process.stdout.isTTY && !flags.output ? redrawing() : undefined;
  let shown: string | undefined;
  for await (const status of poll(flags, deadline, (client) => client.status(id))) {
    const news = JSON.stringify([newsOf(status), status.version, status.revisions]);
    if (redraw) redraw(rolloutView(status));
    else if (news === shown) continue;
    else if (flags.output) await printData(status, flags.output);
    else print(...(shown ? [''] : []), ...rolloutView(status));
    shown = news;
  }
}

async function list(flags: GetFlags): Promise<void> {
  if (flags.watch) throw new Error("--watch needs a rollout's name");
  const namespace = flags.allNamespaces ? undefined : (flags.namespace ?? 'default');
  const { cluster, phase, image } = flags;
  const items = await connect(flags).list({ cluster, namespace, phase, image });
  await printList(flags, items, listView, 'No resources found.');
}

async function showStatus(
  id: RolloutId,
  flags: RemoteFlags & { watch: boolean; timeout?: string; image?: string },
): Promise<void> {
  const { image, watch } = flags;
  const deadline = await deadlineAfter(flags.timeout);
  if (image !== undefined)
    return awaitOutcome(id, flags, watch ? deadline : 0, (client) => client.outcome(id, { image }));
  let shown: string | undefined;
  for await (const status of poll(flags, deadline, (client) => client.status(id))) {
    const news = newsOf(status);
    if (news !== shown) {
      if (flags.output) await printData(status, flags.output);
      else print(headline(status));
    }
    shown = news;
    if (status.phase === 'Degraded') {
      if (!flags.output) print(...failedQueriesView(status));
      throw new Error(`the rollout is in a degraded state with message: ${status.message}`);
    }
    if (status.phase === 'Healthy' || !watch) return;
  }
  throw new Error('rollout status watch exceeded timeout');
}

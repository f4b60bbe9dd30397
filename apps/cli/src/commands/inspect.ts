import { ApiError, ServerUnreachable } from '@sluice/client';
import type { RolloutId, RolloutStatus } from '@sluice/domain';
import type { Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  connect,
  durationMs,
  namesNoRollout,
  onRollout,
  remoteVerb,
  rolloutId,
  wholeNumber,
  type RemoteFlags,
} from '../remote';
import { print, printError, printJson } from '../terminal';
import { headline, historyView, listView, rolloutView } from '../views';

const POLL_MS = 500;
const REQUEST_MS = 30_000;

interface GetFlags extends RemoteFlags {
  readonly allNamespaces?: boolean;
  readonly watch?: boolean;
  readonly timeoutSeconds?: number;
}

export function registerInspect(program: Command): void {
  const get = remoteVerb(program, 'get', 'show a rollout, or without a name list them')
    .alias('list')
    .usage('[rollout] [NAME] [options]')
    .argument('[name...]')
    .option('-A, --all-namespaces', 'list those of every namespace')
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
      .option('-t, --timeout <duration>', 'give up after this long, such as 90s'),
    showStatus,
  );

  onRollout(
    remoteVerb(program, 'history', 'show every request and decision'),
    async (id, flags) => {
      const items = [];
      for await (const entry of connect(flags).history(id)) items.push(entry);
      if (flags.output) printJson({ items });
      else for (const line of historyView(items)) print(line);
    },
  );
}

async function show(id: RolloutId, flags: GetFlags): Promise<void> {
  const deadline = flags.watch ? Date.now() + (flags.timeoutSeconds || Infinity) * 1000 : 0;
  let shown: string | undefined;
  for await (const status of poll(id, flags, deadline)) {
    const news = JSON.stringify([newsOf(status), status.version, status.revisions]);
    if (news === shown) continue;
    if (flags.output) printJson(status);
    else print(...(shown ? [''] : []), ...rolloutView(status));
    shown = news;
  }
}

/** A wait's message counts the seconds, which is not news. */
function newsOf({ phase, wait, message }: RolloutStatus): string {
  return JSON.stringify([phase, wait ?? message]);
}

async function list(flags: GetFlags): Promise<void> {
  if (flags.watch) throw new Error("--watch needs a rollout's name");
  const namespace = flags.allNamespaces ? undefined : (flags.namespace ?? 'default');
  const items = await connect(flags).list(namespace);
  if (flags.output) printJson({ items });
  else if (items.length === 0) printError('No resources found.');
  else print(...listView(items));
}

async function showStatus(
  id: RolloutId,
  flags: RemoteFlags & { watch: boolean; timeout?: string },
): Promise<void> {
  const timeoutMs = flags.timeout === undefined ? 0 : await durationMs('--timeout', flags.timeout);
  let shown: string | undefined;
  for await (const status of poll(id, flags, Date.now() + (timeoutMs || Infinity))) {
    const news = newsOf(status);
    if (news !== shown) {
      if (flags.output) printJson(status);
      else print(headline(status));
    }
    shown = news;
    if (status.phase === 'Degraded') {
      throw new Error(`the rollout is in a degraded state with message: ${status.message}`);
    }
    if (status.phase === 'Healthy' || !flags.watch) return;
  }
  throw new Error('rollout status watch exceeded timeout');
}

/** Once it has had an answer it rides out an outage, since the release will too. */
async function* poll(
  id: RolloutId,
  flags: RemoteFlags,
  deadline: number,
): AsyncGenerator<RolloutStatus> {
  yield await connect(flags).status(id);
  let away = false;
  while (Date.now() + POLL_MS < deadline) {
    await sleep(POLL_MS);
    try {
      const patienceMs = Math.min(Math.max(deadline - Date.now(), POLL_MS), REQUEST_MS);
      yield await connect(flags, patienceMs).status(id);
      away = false;
    } catch (error) {
      const unavailable = error instanceof ApiError && error.problem.status === 503;
      if (!unavailable && !(error instanceof ServerUnreachable)) throw error;
      if (!away) printError(`warning: ${error.message}; still waiting`);
      away = true;
    }
  }
}

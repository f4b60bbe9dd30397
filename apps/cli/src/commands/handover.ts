import {
  ApiError,
  ServerUnreachable,
  type HandoverItem,
  type HandoverPage,
  type HandoverRequest,
} from '@sluice/client';
import { formatNamespace } from '@sluice/domain';
import { messageOf } from '@sluice/util';
import { Option, type Command } from 'commander';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fleetView, objectView, summaryOf } from '../handover-views';
import { connect, namesNoRollout, remoteVerb, rolloutId, type RemoteFlags } from '../remote';
import { printError, printReply } from '../terminal';

type Verb = 'adopt' | 'disown';

interface HandoverFlags extends RemoteFlags {
  readonly all?: boolean;
  readonly allNamespaces?: boolean;
  readonly selector?: string;
  readonly dryRun?: boolean;
  readonly outputDir: string;
  readonly reason?: string;
  readonly to?: string;
  readonly toDeployment?: boolean;
}

const VERBS = [
  ['adopt', 'take Rollout objects over from Argo Rollouts'],
  ['disown', 'hand Rollout objects back to Argo Rollouts, or to plain Deployments'],
] as const;

const RETRY_MS = [1000, 2000, 4000];

export function registerHandover(program: Command): void {
  for (const [name, description] of VERBS) {
    const verb = remoteVerb(program, name, description)
      .usage('([rollout] NAME | --all | -A | -l SELECTOR) [options]')
      .argument('[name...]')
      .option('--all', 'every Rollout object of the namespace')
      .option('-A, --all-namespaces', 'those of every namespace that you may see')
      .option('-l, --selector <labels>', 'only those with these labels, as with kubectl')
      .option('--dry-run', 'make every check, print a readiness report, and move nothing')
      .option('--output-dir <path>', 'where patches for Git and Deployments go', 'sluice-handover')
      .option('--reason <text>', 'why, for the log');
    if (name === 'disown') {
      verb
        .option('--to <id>', "Argo's --instance-id (default: the one that it was adopted from)")
        .addOption(
          new Option('--to-deployment', 'hand over to a plain Deployment').conflicts('to'),
        );
    }
    verb.action((words: string[]) => {
      const flags = verb.optsWithGlobals<HandoverFlags>();
      const isFleet = flags.all ?? flags.allNamespaces ?? flags.selector !== undefined;
      if (isFleet ? !namesNoRollout(words) : words.length === 0)
        throw new Error("give either a rollout's name, or --all, -A or -l");
      if (flags.allNamespaces && flags.namespace) throw new Error('give either -A or -n');
      return isFleet ? moveFleet(name, flags) : moveOne(name, words, flags);
    });
  }
}

function requestOf({ dryRun, reason, to, toDeployment, selector }: HandoverFlags): HandoverRequest {
  return { dryRun, reason, to, toDeployment, selector };
}

async function moveOne(verb: Verb, words: readonly string[], flags: HandoverFlags): Promise<void> {
  const request = { ...requestOf(flags), ...rolloutId(words, flags) };
  for (const { blockers, ...item } of (await connect(flags).handOverFleet(verb, request)).items) {
    for (const path of await save(item, flags)) printError(`wrote ${path}`);
    if (item.result === 'blocked' || (item.result === 'needs-commit' && !flags.dryRun))
      throw new Error(item.message);
    const result = item.result === 'unchanged' ? item.result : 'accepted';
    await printReply(flags, { ...item, result }, ...objectView(item, flags));
  }
}

async function moveFleet(verb: Verb, flags: HandoverFlags): Promise<void> {
  const namespace = flags.allNamespaces ? undefined : (flags.namespace ?? 'default');
  const items: HandoverItem[] = [];
  let [cursor, files]: [string | undefined, number] = [undefined, 0];
  try {
    do {
      const page = await nextPage(verb, flags, {
        ...requestOf(flags),
        cluster: flags.cluster,
        namespace,
        cursor,
      });
      items.push(...page.items);
      for (const item of page.items) files += (await save(item, flags)).length;
      cursor = page.nextCursor;
      if (cursor) printError(`${items.length} of ${items.length + page.remaining}...`);
    } while (cursor);
  } catch (error) {
    if (items.length === 0) throw error;
    printError(`error: ${messageOf(error)}; run the command again for the rest`);
    process.exitCode = 1;
  }
  if (items.length === 0) printError('No Rollout object matches.');
  await printReply(flags, { items }, ...fleetView(items, flags), summaryOf(items, verb, flags));
  if (files > 0)
    printError(`wrote ${files} ${files === 1 ? 'file' : 'files'} under ${flags.outputDir}`);
  const failures = flags.dryRun ? ['blocked'] : ['blocked', 'needs-commit'];
  if (items.some(({ result }) => failures.includes(result))) process.exitCode = 1;
}

/** A page is safe to ask for twice: what has moved already comes back as unchanged. */
async function nextPage(
  verb: Verb,
  flags: HandoverFlags,
  request: HandoverRequest,
): Promise<HandoverPage> {
  for (const ms of RETRY_MS) {
    try {
      return await connect(flags).handOverFleet(verb, request);
    } catch (error) {
      const isBusy = error instanceof ApiError && [429, 503].includes(error.problem.status);
      if (!isBusy && !(error instanceof ServerUnreachable)) throw error;
      printError(`warning: ${error.message}; trying again`);
      await sleep(ms);
    }
  }
  return connect(flags).handOverFleet(verb, request);
}

/** Resolves to the paths. No name that a server sends leads out of the folder. */
async function save(
  { files, ...place }: Pick<HandoverItem, 'cluster' | 'namespace' | 'files'>,
  { outputDir }: HandoverFlags,
): Promise<readonly string[]> {
  const folder = join(outputDir, formatNamespace(place).replace(/[^a-z0-9-]/g, '_'));
  if (files.length > 0) await mkdir(folder, { recursive: true });
  return Promise.all(
    files.map(async ({ name, text }) => {
      const path = join(folder, basename(name));
      // A Deployment's `env` may hold secrets.
      await writeFile(path, text, { mode: 0o600 });
      return path;
    }),
  );
}

import { DEFAULT_PORT, SluiceClient } from '@sluice/client';
import { inCluster, type RolloutId } from '@sluice/domain';
import { InvalidArgumentError, type Command } from 'commander';
import { readLocalToken } from './local-token';
import { LoginFile } from './login-file';
import { outputOption } from './options';
import type { Format } from './terminal';
import { tokenFrom } from './token-command';

/** The flags of every verb that talks to a server. */
export interface RemoteFlags {
  readonly cluster?: string;
  readonly namespace?: string;
  readonly server?: string;
  readonly output?: Format;
}

/** The flags of every verb that is recorded. */
export interface ChangeFlags extends RemoteFlags {
  readonly reason?: string;
  readonly idempotencyKey?: string;
  readonly ifVersion?: number;
}

const DEFAULT_SERVER = `http://127.0.0.1:${DEFAULT_PORT}`;
const KIND = /^(rollouts?|ro)$/;

/** As with kubectl, these may come before the verb or after it. */
export function withAddress(command: Command): Command {
  return withServer(
    command
      .option('--cluster <name>', `the cluster, or '*' in a list (default: "default")`)
      .option('-n, --namespace <name>', 'the namespace (default: "default")'),
  );
}

export function withServer(command: Command): Command {
  return command.option(
    '--server <url>',
    `the server (default: SLUICE_SERVER, or ${DEFAULT_SERVER})`,
  );
}

/** An empty value is most often a variable that was not set, and must not pass for no flag. */
export function refuseEmptyFlags(verb: Command): void {
  const flags = verb.optsWithGlobals();
  const empty = verb.options.find((option) => flags[option.attributeName()] === '');
  if (empty) throw new Error(`${empty.long} is empty`);
}

export function remoteVerb(
  parent: Command,
  name: string,
  description: string,
  isDefault = false,
): Command {
  return withAddress(parent.command(name, { isDefault }).description(description))
    .addOption(outputOption())
    .hook('preAction', refuseEmptyFlags);
}

export function changeVerb(parent: Command, name: string, description: string): Command {
  return remoteVerb(parent, name, description)
    .option('--reason <text>', 'why, for the history')
    .option('--idempotency-key <key>', 'a repeat with the same key does nothing new')
    .option('--if-version <version>', 'refuse if the rollout has been changed since', wholeNumber);
}

/** Makes a verb take `[rollout] NAME`, and hands its action that rollout and all flags. */
export function onRollout<Flags extends RemoteFlags>(
  verb: Command,
  action: (id: RolloutId, flags: Flags) => Promise<void>,
): void {
  verb
    .usage('[rollout] NAME [options]')
    .argument('<name...>')
    .action((words: string[]) => {
      const flags = verb.optsWithGlobals<Flags>();
      return action(rolloutId(words, flags), flags);
    });
}

export function namesNoRollout(words: readonly string[]): boolean {
  return words.length <= 1 && words.every((word) => KIND.test(word));
}

/** Reads `NAME`, `rollout NAME` or `rollout/NAME`. */
export function rolloutId(
  words: readonly string[],
  { cluster, namespace = 'default' }: RemoteFlags,
): RolloutId {
  const parts = words.flatMap((word) => word.split('/'));
  const [name, ...rest] = parts.length > 1 && KIND.test(parts[0] ?? '') ? parts.slice(1) : parts;
  if (!name || rest.length > 0) {
    throw new Error(
      `expected one rollout's name, got "${words.join(' ')}"; a namespace goes in -n`,
    );
  }
  return { ...inCluster(cluster), namespace, name };
}

export function serverOf({ server }: RemoteFlags): string {
  return server ?? (process.env.SLUICE_SERVER || DEFAULT_SERVER);
}

export function connect(flags: RemoteFlags, timeoutMs?: number): SluiceClient {
  const url = serverOf(flags);
  const login = URL.canParse(url) ? new LoginFile(url) : undefined;
  // The local server's token is not for any other machine to see.
  const isLocal =
    URL.canParse(url) && ['127.0.0.1', 'localhost', '[::1]'].includes(new URL(url).hostname);
  const { SLUICE_TOKEN: given, SLUICE_TOKEN_COMMAND: command } = process.env;
  const token =
    given?.trim() ||
    (command && tokenFrom(command)) ||
    (login?.exists && login.token) ||
    (isLocal ? readLocalToken() : undefined);
  return new SluiceClient({ server: url, token, source: 'cli', timeoutMs });
}

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

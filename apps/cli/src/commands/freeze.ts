import type { NamespaceReply } from '@sluice/client';
import { formatNamespace } from '@sluice/domain';
import type { Command } from 'commander';
import {
  changeVerb,
  connect,
  remoteVerb,
  rolloutId,
  type ChangeFlags,
  type RemoteFlags,
} from '../remote';
import { printList, printReply, table } from '../terminal';
import { durationMs, timeOf } from '../times';
import { describeEnd } from '../views';
import { send } from './direct';

interface FreezeFlags extends ChangeFlags {
  readonly all?: boolean;
  readonly for?: string;
  readonly until?: string;
}

export function registerFreeze(program: Command): void {
  registerStart(program);
  registerLift(program);
  registerList(program);
}

function registerStart(program: Command): void {
  const freeze = scoped(program, 'freeze', 'make new releases wait; needs --reason')
    .option('--for <duration>', 'end it after this long, such as 2h')
    .option('--until <time>', 'end it then, such as 2030-01-02T09:00:00Z')
    .action(async (words: string[]) => {
      const flags = flagsOf(freeze, words);
      const { reason, cluster, namespace = 'default' } = flags;
      if (!reason?.trim()) throw new Error('freeze needs --reason');
      if (flags.for && flags.until) throw new Error('give --for or --until, not both');
      const until = flags.for
        ? new Date(Date.now() + (await durationMs('--for', flags.for))).toISOString()
        : flags.until && timeOf('--until', flags.until);
      if (!flags.all)
        return send(rolloutId(words, flags), 'freeze', { reason, until }, flags, 'frozen');
      const reply = await connect(flags).freezeNamespace(namespace, { cluster, reason, until });
      return report(reply, flags, 'frozen');
    });
}

function registerLift(program: Command): void {
  const unfreeze = scoped(program, 'unfreeze', 'lift a freeze').action(async (words: string[]) => {
    const flags = flagsOf(unfreeze, words);
    const { reason, cluster, namespace = 'default' } = flags;
    if (!flags.all) return send(rolloutId(words, flags), 'unfreeze', {}, flags, 'unfrozen');
    const reply = await connect(flags).unfreezeNamespace(namespace, { cluster, reason });
    return report(reply, flags, 'unfrozen');
  });
}

function registerList(program: Command): void {
  const list = remoteVerb(program, 'freezes', 'list what is frozen, in every namespace').action(
    async () => {
      const flags = list.optsWithGlobals<RemoteFlags>();
      const client = connect(flags);
      const filter = { cluster: flags.cluster };
      const [namespaces, rollouts] = await Promise.all([
        client.freezes(filter),
        client.list(filter),
      ]);
      const own = rollouts.flatMap(({ cluster, namespace, name, ownFreeze }) =>
        ownFreeze ? { cluster, namespace, name, ...ownFreeze } : [],
      );
      const items = [...namespaces.map((each) => ({ name: undefined, ...each })), ...own];
      const rows = items.map(({ name = '(all)', until, reason, ...place }) => [
        formatNamespace(place),
        name,
        describeEnd(until),
        reason,
      ]);
      return printList(
        flags,
        items,
        () => table([['NAMESPACE', 'ROLLOUT', 'UNTIL', 'REASON'], ...rows]),
        'Nothing is frozen.',
      );
    },
  );
}

function scoped(program: Command, name: string, description: string): Command {
  return changeVerb(program, name, description)
    .usage('[rollout] NAME | --all [options]')
    .argument('[name...]')
    .option('--all', 'the whole namespace, with rollouts that are still to come');
}

function flagsOf(verb: Command, words: readonly string[]): FreezeFlags {
  const flags = verb.optsWithGlobals<FreezeFlags>();
  if (words.length > 0 === Boolean(flags.all))
    throw new Error("give a rollout's name, or --all for the namespace");
  if (flags.all && (flags.idempotencyKey ?? flags.ifVersion) !== undefined)
    throw new Error('--all cannot take --idempotency-key or --if-version');
  return flags;
}

function report(reply: NamespaceReply, flags: FreezeFlags, done: string): Promise<void> {
  const what = reply.result === 'accepted' ? done : 'unchanged: it is not frozen';
  return printReply(flags, reply, `namespace '${formatNamespace(reply)}' ${what}`);
}

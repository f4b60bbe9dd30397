import type { CommandBodies, CommandReply } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import type { Command } from 'commander';
import { offlineOption, sendOffline, withOffline, type OfflineFlags } from '../offline';
import { changeVerb, connect, onRollout, wholeNumber, type ChangeFlags } from '../remote';
import { printReply } from '../terminal';
import { durationMs } from '../times';

const PLAIN_VERBS = [
  ['pause', 'paused', 'hold a release where it is, until resume or promote'],
  ['resume', 'resumed', 'lift a manual pause, and approve no step'],
  ['retry', 'retried', 'start an aborted release again'],
  ['remove', 'is being removed', 'stop managing a rollout; its pods keep serving'],
] as const;

/** The verbs that send one command to one rollout. They do not wait for its effect. */
export function registerDirect(program: Command): void {
  onRollout<ChangeFlags & OfflineFlags & { replicas: number }>(
    withOffline(changeVerb(program, 'scale', 'change the number of replicas'))
      .addOption(
        offlineOption('--timeout <duration>', 'for --offline; how long to go on (default: 10m)'),
      )
      .requiredOption('--replicas <count>', 'the new number', wholeNumber),
    (id, { replicas, ...flags }) =>
      flags.offline
        ? sendOffline(id, { type: 'scale', replicas }, flags)
        : send(id, 'scale', { replicas }, flags, 'scaled'),
  );

  onRollout<ChangeFlags & { full?: boolean; revision?: number }>(
    changeVerb(program, 'promote', 'end a pause, or skip the current step')
      .option('--full', 'skip all remaining steps')
      .option('--revision <number>', 'refuse unless this is the one being released', wholeNumber),
    (id, { full, revision, ...flags }) =>
      send(id, 'promote', { full, revision }, flags, full ? 'fully promoted' : 'promoted'),
  );

  for (const [verb, done, description] of PLAIN_VERBS) {
    onRollout<ChangeFlags>(changeVerb(program, verb, description), (id, flags) =>
      send(id, verb, {}, flags, done),
    );
  }

  onRollout<ChangeFlags & { toRevision?: number }>(
    changeVerb(program, 'undo', 'release an earlier revision').option(
      '--to-revision <number>',
      'which; 0 is the last that was stable',
      wholeNumber,
    ),
    async (id, flags) => {
      const body = { reason: flags.reason, toRevision: flags.toRevision || undefined };
      const reply = await connect(flags).command(id, 'undo', body, flags);
      await report(reply, flags, `'${id.name}' undo`, reply.message);
    },
  );

  onRollout<ChangeFlags & { in?: string }>(
    changeVerb(program, 'restart', 'replace the pods').option(
      '-i, --in <duration>',
      'after this long, such as 5m',
    ),
    async (id, flags) => {
      const delayMs = flags.in === undefined ? 0 : await durationMs('--in', flags.in);
      await send(id, 'restart', { delayMs }, flags, `restarts in ${flags.in ?? '0s'}`);
    },
  );

  onRollout<ChangeFlags & { wait?: string }>(
    changeVerb(
      program,
      'attest',
      'vouch that a wait for AWS is over; needs --wait and --reason',
    ).option('--wait <activity>', 'the wait, as status names it, such as "draining v2"'),
    (id, { reason, wait, ...flags }) => {
      if (!reason?.trim()) throw new Error('attest needs --reason: say what you checked, and how');
      if (!wait) throw new Error('attest needs --wait: the words before the colon in the status');
      return send(id, 'attest', { reason, wait }, flags, 'attested');
    },
  );
}

export async function send<Verb extends keyof CommandBodies>(
  id: RolloutId,
  verb: Verb,
  body: CommandBodies[Verb],
  flags: ChangeFlags,
  done: string,
): Promise<void> {
  const reply = await connect(flags).command(id, verb, { reason: flags.reason, ...body }, flags);
  await report(reply, flags, `'${id.name}' ${done}`);
}

/** `done` is in kubectl's words, quotes included, since scripts match on them. */
export function report(
  reply: CommandReply,
  flags: ChangeFlags,
  done: string,
  ...moreLines: readonly string[]
): Promise<void> {
  return reply.result === 'accepted'
    ? printReply(flags, reply, `rollout ${done}`, ...moreLines)
    : printReply(flags, reply, `rollout '${reply.name}' unchanged: ${reply.message}`);
}

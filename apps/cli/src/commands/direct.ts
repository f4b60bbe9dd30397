import type { CommandBodies } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import type { Command } from 'commander';
import {
  changeVerb,
  connect,
  durationMs,
  onRollout,
  rolloutId,
  wholeNumber,
  type ChangeFlags,
} from '../remote';
import { print, printJson } from '../terminal';

const PLAIN_VERBS = [
  ['pause', 'paused', 'hold a release where it is; promote resumes it'],
  ['abort', 'aborted', 'return all traffic to the stable revision'],
  ['retry', 'retried', 'start an aborted release again'],
  ['remove', 'is being removed', 'stop managing a rollout; its pods keep serving'],
] as const;

/** The verbs that send one command to one rollout. They do not wait for its effect. */
export function registerDirect(program: Command): void {
  registerSetImage(program);

  onRollout<ChangeFlags & { replicas: number }>(
    changeVerb(program, 'scale', 'change the number of replicas').requiredOption(
      '--replicas <count>',
      'the new number',
      wholeNumber,
    ),
    (id, flags) => send(id, 'scale', { replicas: flags.replicas }, flags, `'${id.name}' scaled`),
  );

  onRollout<ChangeFlags & { full?: boolean }>(
    changeVerb(program, 'promote', 'end a pause, or skip the current step').option(
      '--full',
      'skip all remaining steps',
    ),
    (id, { full, ...flags }) =>
      send(id, 'promote', { full }, flags, `'${id.name}' ${full ? 'fully promoted' : 'promoted'}`),
  );

  for (const [verb, done, description] of PLAIN_VERBS) {
    onRollout<ChangeFlags>(changeVerb(program, verb, description), (id, flags) =>
      send(id, verb, {}, flags, `'${id.name}' ${done}`),
    );
  }

  onRollout<ChangeFlags & { toRevision?: number }>(
    changeVerb(program, 'undo', 'release an earlier revision').option(
      '--to-revision <number>',
      'which; 0 is the one before',
      wholeNumber,
    ),
    (id, flags) =>
      send(id, 'undo', { toRevision: flags.toRevision || undefined }, flags, `'${id.name}' undo`),
  );

  onRollout<ChangeFlags & { in?: string }>(
    changeVerb(program, 'restart', 'replace the pods').option(
      '-i, --in <duration>',
      'after this long, such as 5m',
    ),
    async (id, flags) => {
      const delayMs = flags.in === undefined ? 0 : await durationMs('--in', flags.in);
      await send(id, 'restart', { delayMs }, flags, `'${id.name}' restarts in ${flags.in ?? '0s'}`);
    },
  );

  onRollout<ChangeFlags>(
    changeVerb(program, 'attest', 'vouch that the routers do what Sluice wrote; needs --reason'),
    (id, { reason, ...flags }) => {
      if (!reason?.trim()) throw new Error('attest needs --reason: say what you checked, and how');
      return send(id, 'attest', { reason }, flags, `'${id.name}' attested`);
    },
  );
}

function registerSetImage(program: Command): void {
  const set = program.command('set').description('change part of a rollout');
  const verb = changeVerb(set, 'image', "release a new image; the container '*' means all")
    .usage('[rollout] NAME CONTAINER=IMAGE [options]')
    .argument('<words...>')
    .action((words: string[]) => {
      const [pair, ...others] = words.filter((word) => word.includes('='));
      const [, container, image] = /^([^=]+)=(.+)$/s.exec(pair ?? '') ?? [];
      if (!container || !image || others.length > 0)
        throw new Error('expected one CONTAINER=IMAGE');
      const flags = verb.optsWithGlobals<ChangeFlags>();
      const id = rolloutId(
        words.filter((word) => word !== pair),
        flags,
      );
      return send(id, 'set-image', { container, image }, flags, `"${id.name}" image updated`);
    });
}

/** `done` is in kubectl's words, quotes included, since scripts match on them. */
async function send<Verb extends keyof CommandBodies>(
  id: RolloutId,
  verb: Verb,
  body: CommandBodies[Verb],
  flags: ChangeFlags,
  done: string,
): Promise<void> {
  const reply = await connect(flags).command(id, verb, { reason: flags.reason, ...body }, flags);
  if (flags.output) printJson(reply);
  else if (reply.result === 'accepted') print(`rollout ${done}`);
  else print(`rollout '${id.name}' unchanged: ${reply.message}`);
}

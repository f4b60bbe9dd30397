import type { Command } from 'commander';
import { awaitOutcome } from '../outcomes';
import { changeVerb, connect, rolloutId, type ChangeFlags } from '../remote';
import { deadlineAfter } from '../times';
import { report } from './direct';

interface SetImageFlags extends ChangeFlags {
  readonly override?: boolean;
  readonly wait?: boolean;
  readonly timeout?: string;
}

export function registerSetImage(program: Command): void {
  const set = program.command('set').description('change part of a rollout');
  const verb = changeVerb(set, 'image', "release a new image; the container '*' means all")
    .usage('[rollout] NAME CONTAINER=IMAGE [options]')
    .argument('<words...>')
    .option('--override', 'pass any freeze, queue or gate but an approval; needs --reason')
    .option('--wait', 'until it is promoted (exit 0), aborted (3) or superseded (4)')
    .option('-t, --timeout <duration>', 'stop waiting after this long, with exit 1')
    .action(async (words: string[]) => {
      const [pair, ...others] = words.filter((word) => word.includes('='));
      const [, container, image] = /^([^=]+)=(.+)$/s.exec(pair ?? '') ?? [];
      if (!container || !image || others.length > 0)
        throw new Error('expected one CONTAINER=IMAGE');
      const flags = verb.optsWithGlobals<SetImageFlags>();
      const { reason, override, wait, timeout } = flags;
      if (timeout !== undefined && !wait) throw new Error('--timeout needs --wait');
      const deadline = await deadlineAfter(timeout);
      const id = rolloutId(
        words.filter((word) => word !== pair),
        flags,
      );
      const reply = await connect(flags).command(
        id,
        'set-image',
        { container, image, override, reason },
        flags,
      );
      if (!(wait && flags.output)) await report(reply, flags, `"${id.name}" image updated`);
      if (wait)
        await awaitOutcome(reply, flags, deadline, (client) => client.outcome(id, reply.version));
    });
}

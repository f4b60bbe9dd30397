import type { Command } from 'commander';
import { connect, onRollout, remoteVerb, type RemoteFlags } from '../remote';
import { printReply } from '../terminal';

interface HandoverFlags extends RemoteFlags {
  readonly dryRun?: boolean;
  readonly reason?: string;
  readonly to?: string;
}

const VERBS = [
  ['adopt', 'take a Rollout object over from Argo Rollouts'],
  ['disown', 'hand a Rollout object back to Argo Rollouts'],
] as const;

export function registerHandover(program: Command): void {
  for (const [direction, description] of VERBS) {
    const verb = remoteVerb(program, direction, description)
      .option('--dry-run', 'make every check, and change nothing')
      .option('--reason <text>', 'why, for the log');
    if (direction === 'disown') verb.option('--to <id>', "Argo's --instance-id, if it has one");
    onRollout<HandoverFlags>(verb, async (id, { dryRun, reason, to, ...flags }) => {
      const reply = await connect(flags).handOver(id, direction, { dryRun, reason, to });
      return printReply(flags, reply, `rollout '${id.name}' ${reply.message}`);
    });
  }
}

import { EVERY_CLUSTER, formatRolloutId } from '@sluice/domain';
import type { Command } from 'commander';
import {
  changeVerb,
  connect,
  onRollout,
  remoteVerb,
  wholeNumber,
  type ChangeFlags,
  type RemoteFlags,
} from '../remote';
import { printList, table } from '../terminal';
import { report } from './direct';

export function registerGates(program: Command): void {
  onRollout<ChangeFlags & { revision: number; gate?: string }>(
    changeVerb(program, 'approve', 'approve a revision at the gate that holds it')
      .requiredOption(
        '--revision <number>',
        'which; the approval is for that one alone',
        wholeNumber,
      )
      .option('--gate <name>', 'if several gates wait for approvals'),
    async (id, flags) => {
      const { revision, gate, reason } = flags;
      const reply = await connect(flags).command(id, 'approve', { revision, gate, reason }, flags);
      await report(reply, flags, `'${id.name}' approved`, reply.message);
    },
  );

  onRollout<ChangeFlags & { approvals?: boolean; revision?: number }>(
    changeVerb(
      program,
      'override',
      'let a revision past the freeze, queue or gates that hold it; needs --reason',
    )
      .option('--revision <number>', 'which, if two are held', wholeNumber)
      .option('--approvals', 'past its approvals too; for an admin'),
    async (id, flags) => {
      const { reason, approvals, revision } = flags;
      if (!reason?.trim()) throw new Error('override needs --reason');
      const reply = await connect(flags).command(
        id,
        'override',
        { reason, approvals, revision },
        flags,
      );
      await report(reply, flags, `'${id.name}' overridden`, reply.message);
    },
  );

  const list = remoteVerb(
    program,
    'gates',
    'list what gates hold: in trains, and in every cluster and namespace unless you name one',
  ).action(async () => {
    const flags = list.optsWithGlobals<RemoteFlags>();
    const client = connect(flags);
    const { cluster = EVERY_CLUSTER, namespace } = flags;
    const [rollouts, trains] = await Promise.all([
      client.list({ cluster, namespace }),
      client.trains(),
    ]);
    const items = [
      ...rollouts.flatMap((status) =>
        status.gates.map((gate) => ({
          holds: `${formatRolloutId(status)}, revision ${gate.revision}`,
          ...gate,
        })),
      ),
      ...trains.flatMap(({ name, runs }) =>
        runs.flatMap(({ number, stages }) =>
          stages.flatMap((stage) =>
            stage.gates.map((gate) => ({
              holds: `train ${name}, run ${number}, stage ${stage.name}`,
              ...gate,
            })),
          ),
        ),
      ),
    ];
    const rows = items.map(({ holds, kind, name, reason }) => [holds, kind, name, reason]);
    return printList(
      flags,
      items,
      () => table([['HOLDS', 'KIND', 'GATE', 'WHY'], ...rows]),
      'No gate holds anything.',
    );
  });
}

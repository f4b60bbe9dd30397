import { HandOver } from '@sluice/application';
import { z } from 'zod';
import * as fields from './fields';
import { command, type Operation } from './operation';
import { handoverReply } from '@sluice/client/schemas';

const request = {
  ...fields.rollout,
  dryRun: z.boolean().default(false).describe('Make every check, and change nothing.'),
  reason: fields.reason.optional(),
};

const to = z
  .string()
  .regex(/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/, "must be a label's value")
  .optional()
  .describe("Argo's instance id, if it has one.");

function handover(direction: 'adopt' | 'disown', summary: string, shape: z.ZodRawShape): Operation {
  return command(
    {
      name: direction,
      summary,
      path: `namespaces/:namespace/rollouts/:name/${direction}`,
      input: { ...shape, ...request },
      reply: handoverReply,
    },
    async ({ namespace, name, ...wanted }, { commands, caller }) => {
      const id = { namespace, name };
      const moves = await commands.execute(new HandOver({ ...wanted, id, direction }, caller));
      const done = `${direction}ed${wanted.dryRun ? ' (dry run)' : ''}`;
      const already = `unchanged: Sluice ${direction === 'adopt' ? 'has it already' : 'does not have it'}`;
      return {
        ...id,
        result: moves ? 'accepted' : 'unchanged',
        message: moves ? done : already,
      } as const;
    },
  );
}

export const HANDOVERS: readonly Operation[] = [
  handover('adopt', 'Take a Rollout object over from Argo Rollouts', {}),
  handover('disown', 'Hand a Rollout object back to Argo Rollouts', { to }),
];

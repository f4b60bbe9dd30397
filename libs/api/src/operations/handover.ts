import { HandOver, HandOverFleet, type Move } from '@sluice/application';
import { handoverPage, handoverReply } from '@sluice/client/schemas';
import { inCluster } from '@sluice/domain';
import { z } from 'zod';
import { ProblemError } from '../problems';
import * as fields from './fields';
import { command, type Operation } from './operation';

const common = {
  dryRun: z.boolean().default(false).describe('Make every check, and change nothing.'),
  reason: fields.reason.optional(),
};

const choice = {
  cluster: fields.cluster,
  namespace: fields.namespace.optional().describe('Absent: all that you may see.'),
  name: fields.name.optional(),
  selector: z.string().min(1).max(1000).optional().describe('Labels, as for `kubectl -l`.'),
  limit: fields.limit,
  cursor: z.string().max(400).optional(),
};

const destination = {
  to: z
    .string()
    .regex(/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/, "must be a label's value")
    .optional()
    .describe("Argo's instance id, if it has one."),
  toDeployment: z
    .boolean()
    .optional()
    .describe('Hand over to a plain Deployment, and not to Argo.'),
};

function moveOf(verb: 'adopt' | 'disown', input: object): Move {
  const { to, toDeployment } = input as z.output<z.ZodObject<typeof destination>>;
  if (to && toDeployment)
    throw new ProblemError('bad-request', 'to: a Deployment has no instance id');
  return { direction: toDeployment ? 'to-deployment' : verb, to };
}

function handovers(
  verb: 'adopt' | 'disown',
  summary: (what: string) => string,
  shape: z.ZodRawShape,
): Operation[] {
  const one = command(
    {
      name: verb,
      summary: summary('a Rollout object'),
      path: `${fields.ROLLOUT}/${verb}`,
      input: { ...shape, ...fields.rollout, ...common },
      reply: handoverReply,
    },
    (input, { commands, caller }) => {
      const { cluster, namespace, name, dryRun } = input;
      const request = {
        ...moveOf(verb, input),
        id: { ...inCluster(cluster), namespace, name },
        dryRun,
      };
      return commands.execute(new HandOver(request, caller));
    },
  );
  const many = command(
    {
      name: `${verb}Fleet`,
      summary: summary('a page of Rollout objects'),
      path: verb,
      input: { ...shape, ...choice, ...common },
      reply: handoverPage,
      cost: 40_000,
    },
    (input, { commands, caller }) =>
      commands.execute(new HandOverFleet({ ...input, ...moveOf(verb, input) }, caller)),
  );
  return [one, many];
}

export const HANDOVERS: readonly Operation[] = [
  ...handovers('adopt', (what) => `Take ${what} over from Argo Rollouts`, {}),
  ...handovers('disown', (what) => `Hand ${what} back to Argo Rollouts`, destination),
];

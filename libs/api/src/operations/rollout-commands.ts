import {
  ApplyManifests,
  CommandRollout,
  epochMsOf,
  type Executed,
  type OperatorCommand,
} from '@sluice/application';
import type { CommandBodies, CommandReply, TemplateReply } from '@sluice/client';
import { applyReply, commandReply } from '@sluice/client/schemas';
import { formatRolloutId, inCluster, type RolloutId } from '@sluice/domain';
import { LIMITS } from '@sluice/manifest';
import { z } from 'zod';
import { ProblemError } from '../problems';
import * as fields from './fields';
import { command, type Operation } from './operation';
import { trainReplyOf } from './trains';

const { ordinal, reason } = fields;
const needsReason = { reason };
const ofRevision = {
  revision: ordinal.optional().describe('Refuse unless this is the revision being released.'),
};
const ifRequestVersion = ordinal
  .optional()
  .describe("Refuse if the status's `requestVersion` is later than this.");

function verb<Verb extends keyof CommandBodies, Shape extends z.ZodRawShape>(
  path: Verb,
  summary: string,
  shape: Shape,
  toCommand: (body: z.output<z.ZodObject<Shape>>) => OperatorCommand,
): Operation {
  return command(
    {
      name: path === 'set-image' ? 'setImage' : path,
      summary,
      path: `namespaces/:namespace/rollouts/:name/${path}`,
      input: {
        ...fields.rollout,
        reason: reason.optional(),
        ifRequestVersion,
        ...(shape as z.ZodRawShape),
      },
      reply: commandReply,
      conditions: ['idempotencyKey', 'ifVersion'],
    },
    async (input, { commands, caller }) => {
      const { cluster, namespace, name } = input;
      const wanted = toCommand(input as unknown as z.output<z.ZodObject<Shape>>);
      if (wanted.type === 'setImage' && wanted.override && !caller.reason) {
        throw new ProblemError('bad-request', 'reason: is required with override');
      }
      const id = { ...inCluster(cluster), namespace, name };
      return replyTo(
        id,
        await commands.execute(
          new CommandRollout(
            { id, command: wanted },
            { ...caller, ifRequestVersion: input.ifRequestVersion },
          ),
        ),
      );
    },
  );
}

/** One whose command has no field but its type. */
function plainVerb(
  type: 'resume' | 'retry' | 'unfreeze' | 'remove',
  summary: string,
  shape = {},
): Operation {
  return verb(type, summary, shape, () => ({ type }));
}

function replyTo(
  id: RolloutId,
  { outcome, version, revision }: Executed,
  prefix = '',
): CommandReply {
  if (outcome.result === 'refused') throw new ProblemError(outcome.code, prefix + outcome.message);
  return { ...id, result: outcome.result, message: outcome.message, version, revision };
}

const manifest = z
  .strictObject({ file: z.string().min(1).max(4096), text: z.string() })
  .meta({ id: 'ManifestFile' });

const apply = command(
  {
    name: 'apply',
    summary:
      'Create or update the Rollouts, analysis templates and trains in some manifests, once all are checked',
    path: 'apply',
    input: {
      manifests: z.array(manifest).min(1).max(1000),
      cluster: fields.cluster,
      namespace: fields.namespace
        .optional()
        .describe('For objects that name none; others must match it.'),
      reason: reason.optional(),
    },
    reply: applyReply,
    // Aliases could otherwise have the same manifests read dozens of times.
    cost: 10_000,
    takesManifests: true,
    conditions: ['idempotencyKey', 'ifVersion'],
  },
  async ({ manifests, cluster, namespace }, { commands, caller }) => {
    const applied = await commands.execute(
      new ApplyManifests({ manifests, cluster, namespace }, caller),
    );
    const names = applied.rollouts.map(({ id }) => formatRolloutId(id));
    const rollouts = applied.rollouts.map((executed, index) => {
      const before = names.slice(0, index).join(', ') || 'nothing';
      return replyTo(executed.id, executed, `${names[index]} was refused (${before} applied): `);
    });
    const templates = applied.templates.map(
      ({ clusterScope, changed, ...each }): TemplateReply => ({
        ...(clusterScope
          ? { kind: 'ClusterAnalysisTemplate' }
          : { kind: 'AnalysisTemplate', namespace: each.namespace }),
        name: each.name,
        result: changed ? 'accepted' : 'unchanged',
      }),
    );
    const trains = applied.trains.map((executed) => trainReplyOf(executed.name, executed));
    return { rollouts, templates, trains, warnings: applied.warnings };
  },
);

export const ROLLOUT_COMMANDS: readonly Operation[] = [
  apply,
  verb(
    'set-image',
    "Release a new image of a rollout's container",
    {
      container: z.string().min(1).max(63).describe('`*` means every container.'),
      image: fields.image,
      override: z
        .boolean()
        .default(false)
        .describe('Pass any freeze, queue or gate but an approval. It needs a reason.'),
    },
    ({ container, image, override }) => ({ type: 'setImage', container, image, override }),
  ),
  verb(
    'scale',
    'Change the number of replicas',
    { replicas: z.int().min(0).max(LIMITS.replicas, `must be at most ${LIMITS.replicas}`) },
    ({ replicas }) => ({
      type: 'scale',
      replicas,
    }),
  ),
  verb(
    'promote',
    'End a pause, skip a step, or skip all steps',
    {
      full: z.boolean().default(false).describe('Skip all remaining steps.'),
      ...ofRevision,
    },
    ({ full, revision }) => ({ type: full ? 'promoteFull' : 'promote', revision }),
  ),
  verb('pause', 'Hold the release where it is', ofRevision, ({ revision }) => ({
    type: 'pause',
    revision,
  })),
  plainVerb('resume', 'Lift a manual pause, and approve no step'),
  verb('abort', 'Return all traffic to the stable revision', ofRevision, ({ revision }) => ({
    type: 'abort',
    revision,
  })),
  plainVerb('retry', 'Start an aborted release again'),
  verb(
    'undo',
    'Release an earlier revision',
    {
      toRevision: ordinal
        .optional()
        .describe('By default the last that was stable: `undoTo` in the status.'),
    },
    ({ toRevision }) => ({ type: 'undo', toRevision }),
  ),
  verb(
    'rollback',
    'Return all traffic to the last revision that was stable, past any step, pause or freeze',
    {
      toRevision: ordinal
        .optional()
        .describe('One that has been stable. By default, `rollbackTo` in the status.'),
    },
    ({ toRevision }) => ({ type: 'rollback', toRevision }),
  ),
  verb(
    'restart',
    'Replace the pods',
    { delayMs: z.int().min(0).max(fields.INT32_MAX).default(0) },
    ({ delayMs }) => ({ type: 'restart', delayMs }),
  ),
  verb(
    'freeze',
    'Make new releases wait',
    { ...needsReason, until: fields.time.optional() },
    ({ reason, until }) => ({
      type: 'freeze',
      reason,
      until: epochMsOf(until),
    }),
  ),
  plainVerb('unfreeze', "Lift a rollout's own freeze"),
  verb(
    'approve',
    'Approve a revision at the gate that holds it',
    {
      revision: ordinal.describe('Its number. An approval is for that one alone.'),
      gate: fields.gate,
    },
    ({ revision, gate }) => ({ type: 'approve', revision, gate }),
  ),
  verb(
    'override',
    'Let a revision past the freeze, queue or gates that hold it',
    {
      ...needsReason,
      approvals: fields.pastApprovals,
      revision: ordinal
        .optional()
        .describe('Refuse unless this one is held. It is needed if two are.'),
    },
    ({ approvals, revision }) => ({ type: 'override', revision, ...(approvals && { approvals }) }),
  ),
  plainVerb('remove', 'Stop managing a rollout, leaving its pods serving'),
  verb(
    'attest',
    'Vouch that a wait for AWS is over',
    { ...needsReason, wait: z.string().min(1).max(1000).describe("The status's `wait.activity`.") },
    ({ wait }) => ({ type: 'attest', wait }),
  ),
];

import type { ApplyReply, CommandReply, HistoryPage, Problem } from '@sluice/client';
import type { RolloutStatus } from '@sluice/domain';
import { z } from 'zod';

// These describe replies in the OpenAPI document. `satisfies` holds them to the client's types.

const step = z.enum([
  'scale-up',
  'selector-switch',
  'traffic-shift',
  'verify',
  'drain',
  'analysis',
  'scale-down',
]);
const count = z.int().min(0);
const rollout = { namespace: z.string(), name: z.string(), version: count, message: z.string() };

export const commandReply = z
  .object({ ...rollout, result: z.enum(['accepted', 'unchanged']) })
  .meta({ id: 'CommandReply' }) satisfies z.ZodType<CommandReply>;

const templateReply = z.object({
  kind: z.enum(['AnalysisTemplate', 'ClusterAnalysisTemplate']),
  namespace: z.string().optional(),
  name: z.string(),
  result: z.enum(['accepted', 'unchanged']),
});

export const applyReply = z
  .object({
    rollouts: z.array(commandReply),
    templates: z.array(templateReply),
    warnings: z.array(z.string()),
  })
  .meta({ id: 'ApplyReply' }) satisfies z.ZodType<ApplyReply>;

const wait = z.object({
  step: z.enum([...step.options, 'pause', 'blocked', 'halted']),
  activity: z.string(),
  reason: z.string(),
  since: z.number().describe('Epoch milliseconds.'),
});

const revision = z.object({
  number: count,
  hash: z.string(),
  images: z.array(z.string()),
  role: z.enum(['stable', 'canary', 'waiting', 'aborted', 'old']),
  pods: z.object({ desired: count, current: count, ready: count }),
  traffic: z.object({ written: z.number(), verified: z.number() }).optional().describe('Percent.'),
});

const verdict = z.enum(['Successful', 'Failed', 'Inconclusive', 'Error']);

const analysis = z.object({
  kind: z.enum(['step', 'background', 'postPromotion']),
  revision: z.string().describe("The revision's hash."),
  verdict: z.enum([...verdict.options, 'Running', 'Cancelled']),
  metrics: z.array(
    z.object({
      name: z.string(),
      dryRun: z.boolean(),
      successful: count,
      failed: count,
      inconclusive: count,
      errors: count,
      last: z
        .object({ verdict, value: z.string().optional(), message: z.string().optional() })
        .optional(),
    }),
  ),
});

export const rolloutStatus = z
  .object({
    ...rollout,
    phase: z.enum(['Progressing', 'Paused', 'Healthy', 'Degraded']),
    wait: wait.optional(),
    strategy: z.enum(['canary', 'blueGreen']),
    replicas: count,
    paused: z.boolean(),
    steps: z.array(z.string()),
    currentStep: count.optional(),
    revisions: z.array(revision).describe('Newest first.'),
    analyses: z.array(analysis).describe('The latest run of each kind.'),
  })
  .meta({ id: 'RolloutStatus' }) satisfies z.ZodType<RolloutStatus>;

export const rolloutList = z.object({ items: z.array(rolloutStatus) }).meta({ id: 'RolloutList' });

const historyEntry = z.object({
  version: count,
  at: z.string().meta({ format: 'date-time' }),
  type: z.string(),
  summary: z.string(),
  step: step.optional(),
  compensation: z.boolean(),
  actor: z.string(),
  source: z.string(),
  reason: z.string().optional(),
  data: z.unknown(),
  hash: z.string(),
});

export const historyPage = z
  .object({ items: z.array(historyEntry), nextCursor: z.string().optional() })
  .meta({ id: 'HistoryPage' }) satisfies z.ZodType<HistoryPage>;

const finding = z.object({
  severity: z.enum(['error', 'warning']),
  file: z.string(),
  line: count,
  column: count,
  field: z.string(),
  message: z.string(),
});

export const problem = z.object({
  title: z.string(),
  status: count,
  code: z.string(),
  detail: z.string(),
  findings: z.array(finding).optional(),
}) satisfies z.ZodType<Problem>;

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
  'scale-down',
]);
const count = z.int().min(0);
const rollout = { namespace: z.string(), name: z.string(), version: count, message: z.string() };

export const commandReply = z
  .object({ ...rollout, result: z.enum(['accepted', 'unchanged']) })
  .meta({ id: 'CommandReply' }) satisfies z.ZodType<CommandReply>;

export const applyReply = z
  .object({ rollouts: z.array(commandReply), warnings: z.array(z.string()) })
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

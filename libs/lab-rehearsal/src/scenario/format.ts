// The scenario file, as docs/scenarios.md describes it.
import { RULE_CALLS } from '@sluice/lab-world';
import { parseDuration } from '@sluice/manifest-core';
import { z } from 'zod';

export const duration = z
  .union([z.string(), z.number()], 'must be a duration such as 500ms, 10s or 2m')
  .transform((written, context) => {
    const ms = parseDuration(written);
    if (ms === undefined) context.addIssue('must be a duration such as 500ms, 10s or 2m');
    return ms ?? 0;
  });

const version = z
  .union([z.string(), z.number()], 'must be an image tag')
  .transform(String)
  .pipe(z.string().regex(/^\w[\w.-]{0,127}$/, 'must be an image tag'));
const count = z.int().min(0).max(1000);
const percent = z.number().min(0).max(100);
export const patch = z.record(z.string(), z.unknown());
export const byName = <T extends z.ZodType>(value: T): z.ZodType<Record<string, z.output<T>>> =>
  z.record(z.string(), value).refine((all) => Object.keys(all).length > 0, 'must not be empty');

const image = z
  .strictObject({
    neverReady: z.boolean(),
    unpullable: z.boolean(),
    errorRate: z.number().min(0).max(1),
  })
  .partial();

export const world = z
  .strictObject({
    podStart: duration,
    ruleLag: duration,
    listenerSkew: duration,
    awsCall: duration,
    targetLag: duration,
    healthCheck: duration,
    weightPropagation: duration,
    targetPropagation: duration,
    requestTime: duration,
    rate: z.number().min(1).max(1000),
    readinessGates: z.boolean(),
    awsThrottled: z.boolean(),
    throttledCalls: z.array(z.enum(RULE_CALLS)),
    ruleQuota: count,
    admissionWebhook: z.boolean(),
    images: z.record(z.string(), image),
  })
  .partial();

const outcome = z.enum(['pass', 'fail', 'inconclusive', 'error']);
export const metrics = z.record(
  z.string(),
  z.union(
    [outcome, z.record(z.string(), outcome)],
    `must be ${outcome.options.join(', ')}, or one of those for each version, as in { v2: fail }`,
  ),
);

export const checks = z
  .strictObject({
    phase: z.enum(['Progressing', 'Paused', 'Healthy', 'Degraded']),
    traffic: byName(percent),
    written: percent,
    pods: byName(count),
    minPods: byName(count),
    selects: byName(version),
    header: byName(version),
    mirrored: byName(percent),
    selectorChanges: byName(count),
    replaced: version,
    neverStarted: z.array(version).min(1),
  })
  .partial();

/** Refuses a step that would pass whatever happened. */
export function withACheck<Schema extends z.ZodType<object>>(
  schema: Schema,
  { shape }: z.ZodObject,
): Schema {
  const names = Object.keys(shape);
  return schema.refine(
    (written) => Object.keys(written).some((key) => names.includes(key)),
    `needs a check: ${names.join(', ')}`,
  );
}

export const ONE_THING = {
  error: 'must do one thing: start each step with its own "-"',
  when: ({ issues }: z.core.ParsePayload): boolean => issues.length === 0,
};

/** A word or a map. A union would blame a mistake in one form on both. */
export function stepOf<const Verbs extends readonly string[], Action>(
  verbs: Verbs,
  action: z.ZodType<Action>,
  example: string,
): z.ZodType<Verbs[number] | Action> {
  const verb = z.enum(
    verbs,
    `must be one of ${verbs.join(', ')}, or a step with a value, such as ${example}`,
  );
  return z.unknown().transform((written, context) => {
    const { data, error } = (typeof written === 'string' ? verb : action).safeParse(written);
    for (const issue of error?.issues ?? []) context.addIssue({ ...issue });
    return data ?? z.NEVER;
  });
}

export const VERBS = [
  'promote',
  'promoteFull',
  'abort',
  'retry',
  'undo',
  'rollback',
  'restart',
  'pause',
  'resume',
  'crash',
  'resync',
] as const;

const action = z
  .strictObject({
    deploy: version,
    patch,
    scale: count,
    world,
    metrics,
    breakPods: version,
    database: z.enum(['down', 'up', 'backup', 'restore', 'wipe']),
    until: withACheck(checks.extend({ within: duration.optional() }), checks),
    hold: withACheck(checks.extend({ for: duration }), checks),
  })
  .partial()
  .refine(
    ({ deploy, patch: edit, ...others }) =>
      Object.keys(others).length + Number(Boolean(deploy ?? edit)) === 1,
    ONE_THING,
  );

export const step = stepOf(VERBS, action, 'deploy: v2');

export const scenarioFile = z.strictObject({
  about: z.string().optional(),
  manifests: z.array(z.string()).min(1),
  rollout: patch.optional(),
  world: world.optional(),
  metrics: metrics.optional(),
  slow: z.boolean().optional(),
  script: z.array(step).min(1),
});

export type Checks = z.output<typeof checks>;
export type MetricOutcome = z.output<typeof outcome>;
export type MetricScript = z.output<typeof metrics>;
export type Step = z.output<typeof step>;
export type WorldChanges = z.output<typeof world>;

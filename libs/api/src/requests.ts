import type { Caller } from '@sluice/application';
import { unescape } from 'node:querystring';
import { z } from 'zod';
import { ProblemError } from './problems';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const NAME_RULE = 'must be lower-case letters, digits and "-", as in Kubernetes';
const INT32_MAX = 2 ** 31 - 1;
const YEAR_MS = 365 * 24 * 3_600_000;

const namespace = z
  .string()
  .max(63)
  .regex(new RegExp(`^${LABEL}$`), NAME_RULE);
const name = z
  .string()
  .max(253)
  .regex(new RegExp(`^${LABEL}(\\.${LABEL})*$`), NAME_RULE);
const reason = z.string().trim().min(1).max(1000).describe('Why. It is kept in the history.');

export const namespacePath = z.object({ namespace });
export const rolloutPath = z.object({ namespace, name });

export const plainBody = z.strictObject({ reason: reason.optional() });
export const attestBody = z.strictObject({ reason });
export const setImageBody = plainBody.extend({
  container: z.string().min(1).max(63).describe('`*` means every container.'),
  image: z
    .string()
    .max(1024)
    .regex(/^[!-~]+$/, 'must be an image reference, with no spaces'),
});
export const scaleBody = plainBody.extend({ replicas: z.int().min(0).max(INT32_MAX) });
export const promoteBody = plainBody.extend({
  full: z.boolean().default(false).describe('Skip all remaining steps.'),
});
export const undoBody = plainBody.extend({
  toRevision: z.int().min(1).max(INT32_MAX).optional().describe('By default, the one before.'),
});
export const restartBody = plainBody.extend({ delayMs: z.int().min(0).max(YEAR_MS).default(0) });
export const applyBody = plainBody.extend({
  manifests: z
    .array(z.strictObject({ file: z.string().min(1).max(4096), text: z.string() }))
    .min(1)
    .max(1000),
  namespace: namespace.optional().describe('For Rollouts that name none; others must match it.'),
});

export const historyQuery = z.strictObject({
  cursor: z
    .string()
    .regex(/^\d{1,9}$/, 'must be a nextCursor from an earlier page')
    .optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(200),
});

export const commandHeaders = z.object({
  'sluice-actor': z
    .string()
    .min(1)
    .max(256)
    .default('anonymous')
    .describe('Who the history will name, percent-encoded. It is taken on trust.'),
  'sluice-source': z.enum(['rest', 'cli']).default('rest'),
  'idempotency-key': z
    .string()
    .regex(/^[ -~]{1,255}$/, 'must be 1 to 255 printable ASCII characters')
    .optional()
    .describe('A repeat with the same key and request returns the first answer.'),
});

export function callerOf(rawHeaders: unknown, reason: string | undefined): Caller {
  const headers = parse(commandHeaders, rawHeaders);
  return {
    origin: { actor: unescape(headers['sluice-actor']), source: headers['sluice-source'], reason },
    idempotencyKey: headers['idempotency-key'],
  };
}

/** An absent body is an empty one. */
export function parse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown = {},
): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join('.') || 'request'}: ${message.slice(0, 200)}`);
  throw new ProblemError('bad-request', faults.join('; '));
}

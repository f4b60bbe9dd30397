import { MAX_REASON_LENGTH } from '@sluice/client';
import { EVERY_CLUSTER, inCluster } from '@sluice/domain';
import { z } from 'zod';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const NAME_RULE = 'must be lower-case letters, digits and "-", as in Kubernetes';
const TIME_RULE = 'must be a time with its zone, such as 2030-01-02T09:00:00Z; in a URL, + is %2B';

export const INT32_MAX = 2 ** 31 - 1;

export const namespace = z
  .string()
  .max(63)
  .regex(new RegExp(`^${LABEL}$`), NAME_RULE);
export const name = z
  .string()
  .max(253)
  .regex(new RegExp(`^${LABEL}(\\.${LABEL})*$`), NAME_RULE);
/** The default cluster is left out, however it was spelt, so that one rollout has one id. */
const asInIds = (text: string): string | undefined => inCluster(text).cluster;
export const cluster = namespace
  .transform(asInIds)
  .optional()
  .describe('Absent: the default cluster.');
export const clusters = z
  .union([z.literal(EVERY_CLUSTER), namespace], "must be a cluster's name, or *")
  .transform(asInIds)
  .optional()
  .describe('Absent: the default cluster. `*` is every one.');
export const rollout = { cluster, namespace, name };

export const reason = z
  .string()
  .trim()
  .min(1)
  .max(MAX_REASON_LENGTH)
  .describe('Why. It is kept in the history.');
export const image = z
  .string()
  .max(1024)
  .regex(/^[!-~]+$/, 'must be an image reference, with no spaces');
export const ordinal = z.int().min(1).max(INT32_MAX);
export const limit = z.int().min(1).max(1000).default(200);
export const counter = z.string().regex(/^\d{1,15}$/, 'must be a cursor that the server has given');
export const time = z.iso.datetime({ offset: true, error: TIME_RULE });

export const gate = namespace.optional().describe('Its name, if several gates wait for approvals.');
export const pastApprovals = z
  .boolean()
  .default(false)
  .describe('Pass the approvals too. This takes an admin.');

export const idempotencyKey = z
  .string()
  .regex(/^[ -~]{1,255}$/, 'must be 1 to 255 printable ASCII characters')
  .describe('A repeat with the same key and request gets the first answer.');

/** The path of one rollout. */
export const ROLLOUT = 'namespaces/:namespace/rollouts/:name';

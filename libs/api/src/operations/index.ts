import { ADMINISTRATION } from './administration';
import { AUDIT } from './audit';
import { HANDOVERS } from './handover';
import type { Operation } from './operation';
import { ROLLOUT_COMMANDS } from './rollout-commands';
import { ROLLOUT_QUERIES } from './rollout-queries';
import { SHADOW } from './shadow';
import { TRAINS } from './trains';

export const OPERATIONS: readonly Operation[] = [
  ...ROLLOUT_QUERIES,
  ...ROLLOUT_COMMANDS,
  ...TRAINS,
  ...HANDOVERS,
  ...AUDIT,
  ...SHADOW,
  ...ADMINISTRATION,
];

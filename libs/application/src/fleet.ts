import type { Principal } from '@sluice/client';
import { isRolloutStream, parseRolloutId, type RolloutId } from '@sluice/domain';
import type { Permission } from './access/principal';
import type { Ports } from './ports';

/** As many as are read in one round trip. */
const BATCH = 200;

export interface Reach {
  readonly principal: Principal;
  readonly permission: Permission;
  readonly namespace?: string | undefined;
  /** Only those whose `namespace/name` sorts after this. */
  readonly after?: string | undefined;
}

/** The rollouts on which a principal has a permission, in order of name and in batches. */
export async function batchesOf({ log, access }: Ports, reach: Reach): Promise<RolloutId[][]> {
  const { principal, permission, namespace, after = '' } = reach;
  const ids = (await log.streams(namespace ? `${namespace}/` : ''))
    .filter((stream) => isRolloutStream(stream) && stream > after)
    .map(parseRolloutId)
    .filter((id) => access.allows(principal, permission, id.namespace));
  return inBatches(ids);
}

export function inBatches<Item>(items: readonly Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / BATCH) }, (_, n) =>
    items.slice(n * BATCH, (n + 1) * BATCH),
  );
}

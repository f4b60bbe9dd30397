import type { DeclaredGate } from '../events/declared-gate';
import type { RolloutId } from '../events/values';
import { DEFAULT_CLUSTER } from './rollout-id';

/** One of the installation's gates, which no edit of a Rollout can take away. */
export interface GatePolicy {
  readonly gate: DeclaredGate;
  /** A field that is absent matches anything. With none, the gate is for every rollout. */
  readonly selectors: readonly Selector[];
}

type Selector = Readonly<Partial<Record<keyof RolloutId, string>>>;

export function gatesUnder(
  policies: readonly GatePolicy[],
  id: RolloutId,
): readonly DeclaredGate[] {
  const { cluster = DEFAULT_CLUSTER, namespace, name } = id;
  const matches = (selector: Selector): boolean =>
    (selector.cluster ?? cluster) === cluster &&
    (selector.namespace ?? namespace) === namespace &&
    (selector.name ?? name) === name;
  return policies
    .filter(({ selectors }) => selectors.length === 0 || selectors.some(matches))
    .map(({ gate }) => gate);
}

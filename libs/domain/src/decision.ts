import type { Outcome, RefusalCode } from './commands';
import type { RolloutEvent } from './events';
import type { Freeze } from './freeze';
import type { RolloutId } from './rollout-id';

export interface Context {
  readonly id: RolloutId;
  readonly now: number;
  readonly namespaceFreeze?: Freeze | undefined;
  /** The version that the caller has seen. The saga's own steps since then do not count. */
  readonly ifVersion?: number | undefined;
  /** The command is a change that the cluster has already, so it can be queued but not refused. */
  readonly isSynced?: boolean;
}

export interface Decision {
  readonly outcome: Outcome;
  readonly events: readonly RolloutEvent[];
}

export function accept(message: string, events: readonly RolloutEvent[]): Decision {
  return { outcome: { result: 'accepted', message }, events };
}

export function ignore(message: string): Decision {
  return { outcome: { result: 'unchanged', message }, events: [] };
}

export function refuse(code: RefusalCode, message: string): Decision {
  return { outcome: { result: 'refused', code, message }, events: [] };
}

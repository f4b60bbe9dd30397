import type { RolloutEvent } from '../events/events';
import { type Gate } from '../events/gates';
import type { Freeze, RefusalCode, RolloutId } from '../events/values';
import type { Outcome } from './commands';

export interface Context {
  readonly id: RolloutId;
  readonly now: number;
  readonly namespaceFreeze?: Freeze | undefined;
  /** Those of the installation and of trains that apply to the rollout. */
  readonly gates?: readonly Gate[] | undefined;
  /** The version that the caller has seen. The saga's own steps since then do not count. */
  readonly ifVersion?: number | undefined;
  /** The same, except that the steps of a release do not count either. */
  readonly ifRequestVersion?: number | undefined;
  /** The command is a change that the cluster has already, so it can be queued but not refused. */
  readonly isSynced?: boolean;
}

export interface Decision<Event = RolloutEvent> {
  readonly outcome: Outcome;
  readonly events: readonly Event[];
}

export function accept<Event = RolloutEvent>(
  message: string,
  events: readonly NoInfer<Event>[],
): Decision<Event> {
  return { outcome: { result: 'accepted', message }, events };
}

export function ignore(message: string): Decision<never> {
  return { outcome: { result: 'unchanged', message }, events: [] };
}

export function refuse(code: RefusalCode, message: string): Decision<never> {
  return { outcome: { result: 'refused', code, message }, events: [] };
}

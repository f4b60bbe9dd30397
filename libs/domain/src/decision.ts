import type { Outcome, RefusalCode } from './commands';
import type { RolloutEvent } from './events';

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

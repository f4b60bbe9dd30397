import type { EventLog, Origin } from '@sluice/event-store';
import { Idempotency } from './idempotency';

export interface Caller {
  readonly origin: Origin;
  readonly idempotencyKey?: string;
}

/** Keys are each actor's own. A request that records several commands numbers them as `part`. */
export function idempotencyOf(
  log: EventLog,
  { origin, idempotencyKey }: Caller,
  request: unknown,
  part = 0,
): Idempotency | undefined {
  if (idempotencyKey === undefined) return undefined;
  const whole = { request, reason: origin.reason };
  return new Idempotency(log, origin.actor, `${part}/${idempotencyKey}`, whole);
}

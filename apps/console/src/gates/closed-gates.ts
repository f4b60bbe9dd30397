import type { ClosedGate, Status } from '@sluice/client';
import { listed } from '../words';

export function gatesHolding({ gates }: Status, number: number): Status['gates'] {
  return gates.filter(({ revision }) => revision === number);
}

export function isApproval({ kind }: ClosedGate): boolean {
  return kind === 'approval';
}

/** Without their reasons, which change as time passes. */
export function namesOf(gates: readonly ClosedGate[]): string {
  return listed(
    gates.map(({ kind, name }) =>
      kind === 'train' ? `the train ${name}` : `the ${kind} gate ${name}`,
    ),
  );
}

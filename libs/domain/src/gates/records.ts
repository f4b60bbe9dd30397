// What people have done at gates. A revision and a stage of a train keep it in the same way.
import type { Gate, GateKey, GateRecords } from '../events/gates';

export function keyOf({ kind, name }: Pick<Gate, 'kind' | 'name'>): GateKey {
  return `${kind}/${name}`;
}

/** `approval/sign-off` as `the approval gate sign-off`. */
export function describeGate(key: GateKey): string {
  const [kind, name] = key.split('/');
  return kind === 'train' ? `the train ${name}` : `the ${kind} gate ${name}`;
}

export function withReached(records: GateRecords, key: GateKey): GateRecords {
  return { [key]: {}, ...records };
}

export function withApprover(records: GateRecords, key: GateKey, by: string): GateRecords {
  const approvers = [...(records[key]?.approvers ?? []), by];
  return { ...records, [key]: { ...records[key], approvers } };
}

export function withOverridden(records: GateRecords, keys: readonly GateKey[]): GateRecords {
  const overridden = keys.map((key) => [key, { ...records[key], isOverridden: true }] as const);
  return { ...records, ...Object.fromEntries(overridden) };
}

import type { Gate, GateKey, GateRecords } from '../events/gates';
import { count } from '../support/words';
import { keyOf } from './records';

export interface Approval {
  readonly by: string;
  /** It may be left out where only one gate waits for approvals. */
  readonly gate?: string | undefined;
}

export type ApprovalResult =
  | { readonly result: 'accepted'; readonly gate: GateKey; readonly message: string }
  | { readonly result: 'unchanged' | 'refused'; readonly message: string };

/** An actor is `NAME (how they signed in)`. A second token, or a second way in, is no second person. */
export function isSamePerson(one: string, other: string): boolean {
  const nameOf = (actor: string): string => actor.replace(/ \([^()]*\)$/, '').toLowerCase();
  return nameOf(one) === nameOf(other);
}

/** What an approval does at `gates`, which are those that hold a revision or a stage just now. */
export function weighApproval(
  { by, gate: name }: Approval,
  gates: readonly Gate[],
  records: GateRecords,
  requesters: readonly string[],
): ApprovalResult {
  const named = gates.flatMap((each) =>
    each.kind === 'approval' && (name ?? each.name) === each.name ? each : [],
  );
  const lacking = named.filter(
    (each) => (records[keyOf(each)]?.approvers?.length ?? 0) < each.approvals,
  );
  const [gate] = lacking;
  if (!gate && named.length > 0)
    return { result: 'unchanged', message: 'it has all the approvals that it needs' };
  if (!gate)
    return { result: 'refused', message: `no approval gate${name ? ` ${name}` : ''} holds it now` };
  const names = new Set(lacking.map((each) => each.name));
  if (names.size > 1)
    return { result: 'refused', message: `name one of its gates: ${[...names].join(', ')}` };
  if (requesters.some((each) => isSamePerson(each, by)))
    return { result: 'refused', message: 'you asked for it, so others have to approve it' };
  const { approvers = [] } = records[keyOf(gate)] ?? {};
  if (approvers.some((each) => isSamePerson(each, by)))
    return { result: 'unchanged', message: 'you have approved it already' };
  const message = `${gate.name} has ${approvers.length + 1} of ${count(gate.approvals, 'approval')}`;
  return { result: 'accepted', gate: keyOf(gate), message };
}

/** One person's override must not stand in for several approvals, unless it says that it does. */
export function gatesToOverride(
  gates: readonly Gate[],
  records: GateRecords,
  withApprovals: boolean,
): readonly GateKey[] {
  const keys = gates.filter((gate) => withApprovals || !isForPeople(gate)).map(keyOf);
  return [...new Set(keys)].filter((key) => !records[key]?.isOverridden);
}

function isForPeople(gate: Gate): boolean {
  return gate.kind === 'approval' || (gate.kind === 'train' && gate.lacksApprovals);
}

export function lacksApprovals(gate: Gate, records: GateRecords): boolean {
  const { approvers = [], isOverridden } = records[keyOf(gate)] ?? {};
  return (
    isForPeople(gate) &&
    !isOverridden &&
    (gate.kind !== 'approval' || approvers.length < gate.approvals)
  );
}

// Whether a gate is open. A release and a stage of a train are judged by the same function.
import type { TimeWindow } from '../events/declared-gate';
import type { Gate, GateNote, GateRecords } from '../events/gates';
import { count } from '../support/words';
import { keyOf } from './records';
import { opensAt, wallClock } from './window';

export type Opening =
  | { readonly isOpen: true; readonly reason: string }
  /** `opensAt` is absent unless time alone opens it. */
  | { readonly isOpen: false; readonly reason: string; readonly opensAt?: number | undefined };

export type GateVerdict = Opening & { readonly gate: Gate };

/** What stands before the gates, and what they need to know that is in other streams. */
export interface Candidate {
  readonly records: GateRecords;
  dependency(gate: Extract<Gate, { kind: 'dependency' }>): Opening;
  cap(gate: Extract<Gate, { kind: 'cap' }>): Opening;
}

export interface GateStatus extends Pick<Gate, 'kind' | 'name'> {
  /** Why it is closed, and when or by whom it can open. */
  readonly reason: string;
  readonly opensAt?: number | undefined;
  readonly approvals?: { readonly needed: number; readonly by: readonly string[] } | undefined;
}

export function verdictOnGate(gate: Gate, candidate: Candidate, now: number): GateVerdict {
  const opening = openingOf(gate, candidate, now);
  const isOverridden = !opening.isOpen && candidate.records[keyOf(gate)]?.isOverridden;
  return { gate, ...(isOverridden ? { isOpen: true, reason: 'it was overridden' } : opening) };
}

function openingOf(gate: Gate, candidate: Candidate, now: number): Opening {
  switch (gate.kind) {
    case 'freeze':
      return { isOpen: false, reason: `there is a freeze: ${gate.reason}`, opensAt: gate.until };
    case 'window':
      return windowOpening(gate.windows, now);
    case 'approval': {
      const { approvers = [] } = candidate.records[keyOf(gate)] ?? {};
      if (approvers.length >= gate.approvals)
        return { isOpen: true, reason: `it was approved by ${approvers.join(', ')}` };
      const given = `it has ${approvers.length} of ${count(gate.approvals, 'approval')}`;
      return {
        isOpen: false,
        reason: `${given}; an approval takes the role approve and cannot come from whoever asked for it`,
      };
    }
    case 'train':
      return { isOpen: gate.isOpen, reason: gate.reason };
    case 'dependency':
      return candidate.dependency(gate);
    case 'cap':
      return candidate.cap(gate);
  }
}

function windowOpening(windows: readonly TimeWindow[], now: number): Opening {
  const { at, timeZone } = windows
    .map((window) => ({ at: opensAt(window, now), timeZone: window.timeZone }))
    .reduce((first, other) => (other.at < first.at ? other : first));
  const time = `${wallClock(at, timeZone)} (${timeZone})`;
  return at === now
    ? { isOpen: true, reason: `it was ${time}` }
    : { isOpen: false, reason: `it opens on ${time}`, opensAt: at };
}

export function noteOf({ gate, reason }: GateVerdict): GateNote {
  return { gate: keyOf(gate), reason };
}

export function gateStatusOf(verdict: GateVerdict, records: GateRecords): GateStatus {
  const { gate, reason } = verdict;
  const by = records[keyOf(gate)]?.approvers ?? [];
  return {
    kind: gate.kind,
    name: gate.name,
    reason,
    opensAt: verdict.isOpen ? undefined : verdict.opensAt,
    approvals: gate.kind === 'approval' ? { needed: gate.approvals, by } : undefined,
  };
}

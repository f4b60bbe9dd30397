// What an approval and an override do, at the gates of a revision and of a stage alike.
import type { ClosedGate, Principal } from '@sluice/client';
import { isSamePerson } from '@sluice/domain';
import type { VNode } from 'preact';
import type { Answers, Wording } from '../actions/dialog';
import { Checkbox } from '../parts/checkbox';
import { counted } from '../words';
import { isApproval, namesOf } from './closed-gates';

/** `gates` are all that hold it. Undefined unless `gate` waits for this user's approval. */
export function approvalAt(
  gate: ClosedGate,
  gates: readonly ClosedGate[],
  requesters: readonly string[],
  { name }: Principal,
  whenOpen: string,
): Wording['effects'] | undefined {
  if (!gate.approvals) return undefined;
  const { needed, by } = gate.approvals;
  if ([...requesters, ...by].some((each) => isSamePerson(each, name))) return undefined;
  const lacking = needed - by.length - 1;
  const others = gates.filter((each) => each !== gate);
  return [
    `Yours is approval ${by.length + 1} of ${needed} at ${gate.name}.`,
    lacking > 0
      ? `That gate stays closed until it has ${counted(lacking, 'more approval')}.`
      : 'That gate opens.',
    others.length > 0 && `It is still held at ${namesOf(others)}.`,
    lacking === 0 && others.length === 0 && whenOpen,
    'An approval cannot be taken back.',
  ];
}

/** It stands for the approvals that its run lacks, and does not say whether there are any. */
function isTrain({ kind }: ClosedGate): boolean {
  return kind === 'train';
}

interface Override {
  readonly effects: Wording['effects'];
  readonly leavesAny: boolean;
}

/** Undefined if the user could pass none of them. */
export function overrideOf(
  gates: readonly ClosedGate[],
  { approvals }: Answers,
  isAdmin: boolean,
): Override | undefined {
  if (gates.every((gate) => isApproval(gate) && !isAdmin)) return undefined;
  const left = approvals ? [] : gates.filter(isApproval);
  const passed = gates.filter((gate) => !left.includes(gate));
  return {
    leavesAny: left.length > 0,
    effects: [
      passed.length > 0 && `It passes ${namesOf(passed)}.`,
      !approvals &&
        gates.some(isTrain) &&
        'But if that train’s run still lacks approvals, it goes on waiting for those.',
      left.length > 0 &&
        `It still waits at ${namesOf(left)}, which only an admin can override, and only by saying so.`,
    ],
  };
}

export function PastApprovals({
  gates,
  edit,
}: {
  gates: readonly ClosedGate[];
  edit: (changes: Partial<Answers>) => void;
}): VNode | null {
  if (!gates.some((gate) => isApproval(gate) || isTrain(gate))) return null;
  return (
    <Checkbox required={gates.every(isApproval)} onChange={(approvals) => edit({ approvals })}>
      Pass without the approvals
    </Checkbox>
  );
}

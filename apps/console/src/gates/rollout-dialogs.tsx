import type { Status } from '@sluice/client';
import { holderOf } from '../actions/action';
import type { Dialog } from '../actions/dialog';
import { dialogOf } from '../actions/offers';
import { may } from '../actions/roles';
import { gatesHolding } from './closed-gates';
import { approvalAt, overrideOf, PastApprovals } from './passing';

export function approveRevision(revision: number, name: string): Dialog<Status> {
  return dialogOf({
    verb: 'approve',
    label: 'Approve',
    style: 'primary',
    isFor: 'revision',
    plan(status, _, principal) {
      const held = status.revisions.find(({ number }) => number === revision);
      const gates = gatesHolding(status, revision);
      const gate = gates.find((each) => each.approvals && each.name === name);
      if (!held || !gate) return undefined;
      const isWaiting = held.role === 'waiting';
      const whenOpen = `${held.displayName} ${isWaiting ? 'starts' : 'goes on'} as soon as nothing else holds it.`;
      const effects = approvalAt(gate, gates, gate.requestedBy ?? [], principal, whenOpen);
      const canary =
        isWaiting && status.onNewRevision === 'supersede' && holderOf(status, 'canary');
      return (
        effects && {
          question: `Approve ${held.displayName}?`,
          effects: [
            ...effects,
            `It is for revision ${revision} (${held.images.join(', ')}) alone.`,
          ],
          warning:
            canary &&
            `Once its gates have opened, it supersedes the release of ${canary.displayName}.`,
          change: { withdraws: [canary], target: held },
          body: { revision, gate: name },
        }
      );
    },
  });
}

export function overrideRevision(revision: number): Dialog<Status> {
  const dialog = dialogOf({
    verb: 'override',
    label: 'Override',
    style: 'danger',
    isFor: 'step',
    plan(status, answers, principal) {
      const held = status.revisions.find(({ number }) => number === revision);
      const isAdmin = may(principal, 'override-approvals', status);
      const passing = overrideOf(gatesHolding(status, revision), answers, isAdmin);
      if (!held || !passing) return undefined;
      const isWaiting = held.role === 'waiting';
      const canary = isWaiting && !passing.leavesAny && holderOf(status, 'canary');
      return {
        question: `Let ${held.displayName} past its gates?`,
        effects: [
          ...passing.effects,
          isWaiting && 'No freeze, queue or cap holds it any more.',
          status.paused && 'The rollout stays paused.',
          'It passes no drain, and no gate before a later step.',
        ],
        warning: canary && `As it passes, it supersedes the release of ${canary.displayName}.`,
        change: { withdraws: [canary], target: held },
        body: { revision, approvals: answers.approvals },
      };
    },
  });
  return {
    ...dialog,
    fields: ({ status, edit }, principal) =>
      may(principal, 'override-approvals', status) && (
        <PastApprovals gates={gatesHolding(status, revision)} edit={edit} />
      ),
  };
}

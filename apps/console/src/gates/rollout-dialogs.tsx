import type { Status } from '@sluice/client';
import { holderOf, type Action } from '../actions/action';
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
    outlastsSteps: true,
    plan(status, _, principal) {
      const held = status.revisions.find(({ number }) => number === revision);
      const gates = held ? gatesHolding(status, held) : [];
      const gate = gates.find((each) => each.approvals && each.name === name);
      if (!held || !gate) return undefined;
      const isWaiting = held.role === 'waiting';
      const whenOpen = `${held.displayName} ${isWaiting ? 'starts' : 'goes on'} as soon as nothing else holds it.`;
      const effects = approvalAt(gate, gates, principal, whenOpen);
      const canary =
        isWaiting && status.onNewRevision === 'supersede' && holderOf(status, 'canary');
      return (
        effects && {
          question: `Approve ${held.displayName}?`,
          effects: [
            ...effects,
            `It is for revision ${revision} (${held.images.join(', ')}) alone, and is refused if you asked for that.`,
          ],
          warning:
            canary &&
            `Once its gates have opened, it supersedes the release of ${canary.displayName}.`,
          body: { revision, gate: name },
        }
      );
    },
  });
}

/** As on the server, it is for the revision that waits, or else for the running one. */
function gatesToPass(status: Status): Status['gates'] {
  const held = holderOf(status, 'waiting', 'canary');
  return held ? gatesHolding(status, held) : [];
}

const override: Action = {
  verb: 'override',
  label: 'Override',
  style: 'danger',
  plan(status, answers, principal) {
    const held = holderOf(status, 'waiting', 'canary');
    const passing = overrideOf(
      gatesToPass(status),
      answers,
      may(principal, 'override-approvals', status),
    );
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
      warning: canary && `The release of ${canary.displayName} is superseded at once.`,
      body: { approvals: answers.approvals },
    };
  },
};

export const overrideRevision: Dialog<Status> = {
  ...dialogOf(override),
  fields: ({ status, edit }, principal) =>
    may(principal, 'override-approvals', status) && (
      <PastApprovals gates={gatesToPass(status)} edit={edit} />
    ),
};

// What can be done to a rollout, and by whom. The server decides; this only spares people a refusal.
import type { CommandBodies, Grant, Principal, Status } from '@sluice/client';
import type { RevisionStatus } from '@sluice/domain';
import { tagOf } from '../words';

export type Verb = 'promote' | 'abort' | 'retry' | 'undo' | 'freeze' | 'unfreeze';

/** An action as it stood when it was offered, so that a confirmation means what was read. */
export interface Offer {
  readonly verb: Verb;
  readonly label: string;
  readonly question: string;
  readonly effect: string;
  readonly body?: CommandBodies['promote'] | CommandBodies['undo'];
  readonly ifVersion?: number;
}

const ROLES: Readonly<Record<Verb, readonly Grant['role'][]>> = {
  promote: ['approve', 'admin'],
  abort: ['deploy', 'approve', 'admin'],
  retry: ['deploy', 'admin'],
  undo: ['deploy', 'admin'],
  freeze: ['approve', 'admin'],
  unfreeze: ['approve', 'admin'],
};

export function verbsOf({ grants }: Principal, namespace: string): Verb[] {
  const held = grants.filter((grant) => ['*', namespace].includes(grant.namespace));
  const verbs = Object.keys(ROLES) as Verb[];
  return verbs.filter((verb) => held.some(({ role }) => ROLES[verb].includes(role)));
}

export function offersFor(status: Status, principal: Principal): Offer[] {
  const allowed = verbsOf(principal, status.namespace);
  return [promote, abort, retry, undo, freeze]
    .flatMap((offer) => offer(status) ?? [])
    .filter(({ verb }) => allowed.includes(verb));
}

/** The revision with the first of these roles that any has. */
function holderOf(
  { revisions }: Status,
  ...roles: RevisionStatus['role'][]
): RevisionStatus | undefined {
  return roles.flatMap((role) => revisions.filter((each) => each.role === role))[0];
}

function promote(status: Status): Offer | undefined {
  const revision = status.paused
    ? holderOf(status, 'canary', 'waiting', 'aborted', 'stable')
    : holderOf(status, 'canary');
  if (!revision) return undefined;
  const step = status.steps[status.currentStep ?? -1];
  if (!step && !status.paused) return undefined;
  const onward = status.paused ? 'The rollout resumes' : `The release moves on from “${step}”`;
  return {
    verb: 'promote',
    label: 'Promote',
    question: `Promote ${tagOf(revision)}?`,
    effect: `${onward}. This approves revision ${revision.number} and no other.`,
    body: { revision: revision.number },
    // Or the second of two approvals would skip the step after the one that was approved.
    ifVersion: status.version,
  };
}

/** It names no version: in an incident, a step that has just ended must not get an abort refused. */
function abort(status: Status): Offer | undefined {
  const [stable, revision] = [holderOf(status, 'stable'), holderOf(status, 'canary', 'waiting')];
  if (!stable || !revision) return undefined;
  return {
    verb: 'abort',
    label: 'Abort',
    question: 'Abort the release?',
    effect:
      `Whichever release is in flight, just now ${tagOf(revision)}, is withdrawn. ` +
      `Traffic goes back to ${tagOf(stable)} before any pod goes.`,
  };
}

function retry(status: Status): Offer | undefined {
  const revision = holderOf(status, 'aborted');
  if (!revision) return undefined;
  return {
    verb: 'retry',
    label: 'Retry',
    question: `Retry ${tagOf(revision)}?`,
    effect: `Revision ${revision.number} is released again, from its first step.`,
    ifVersion: status.version,
  };
}

function undo({ revisions, undoTo }: Status): Offer | undefined {
  const earlier = revisions.find(({ number }) => number === undoTo);
  if (!earlier) return undefined;
  return {
    verb: 'undo',
    label: 'Undo',
    question: `Go back to ${tagOf(earlier)}?`,
    effect: `Revision ${earlier.number} (${earlier.images.join(', ')}), the last that was stable, is asked for again.`,
    body: { toRevision: earlier.number },
  };
}

function freeze({ name, ownFreeze }: Status): Offer {
  if (ownFreeze) {
    const effect = 'A waiting revision may then start. A freeze of the whole namespace stays.';
    return { verb: 'unfreeze', label: 'Unfreeze', question: `Unfreeze ${name}?`, effect };
  }
  const effect = 'New releases wait. One that is running goes on, and can be aborted.';
  return { verb: 'freeze', label: 'Freeze', question: `Freeze ${name}?`, effect };
}

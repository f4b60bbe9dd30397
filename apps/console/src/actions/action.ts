import type { CommandBodies, Principal, Status } from '@sluice/client';
import type { Answers, Dialog, Wording } from './dialog';

export type Verb = Exclude<keyof CommandBodies, 'scale' | 'remove' | 'attest'>;
export type Revision = Status['revisions'][number];

/** What an action will do to a rollout as it stands, and the command that does just that. */
export interface Plan extends Wording {
  readonly body?: CommandBodies[Verb];
  readonly change?: Change;
}

/** What an action does to the revisions, from which follows what it does to a train's run. */
export interface Change {
  /** Those whose release it ends, or keeps from starting. */
  readonly withdraws: readonly (Revision | false | undefined)[];
  /** The revision that it asks for, if that is one of those that are kept. */
  readonly target?: Revision;
  /** The image that it takes out of the revision that was asked for last. */
  readonly replaces?: string;
  readonly isRollback?: boolean;
}

export interface Action extends Pick<Dialog<Status>, 'label' | 'style'> {
  readonly verb: Verb;
  /**
   * An action is refused once someone has asked for something else, or a release has ended. One that
   * is for a `step` is also refused once that has ended. One that is for a `revision` names that in
   * its body, and is refused only if another has taken its place.
   */
  readonly isFor?: 'step' | 'revision';
  /** Undefined if it does not apply. */
  plan(status: Status, answers: Answers, principal: Principal): Plan | undefined;
}

/** The revision with the first of these roles that any has. */
export function holderOf(
  { revisions }: Status,
  ...roles: Revision['role'][]
): Revision | undefined {
  return roles.flatMap((role) => revisions.filter((each) => each.role === role))[0];
}

/** The revision that was asked for last. */
export function requestedIn(status: Status): Revision | undefined {
  return holderOf(status, 'waiting', 'canary', 'aborted', 'stable');
}

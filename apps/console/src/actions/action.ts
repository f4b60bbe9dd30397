import type { CommandBodies, Grant, Principal, Status } from '@sluice/client';

export type Verb = Exclude<keyof CommandBodies, 'scale' | 'remove' | 'override' | 'attest'>;
export type Revision = Status['revisions'][number];

/** What the dialog's fields hold. */
export interface Answers {
  readonly reason: string;
  readonly full?: boolean;
  readonly until?: string;
  /** Of the revision to go back to. Its number changes when someone asks for it again. */
  readonly hash?: string;
  readonly container?: string;
  readonly image?: string;
}

/** What an action will do to a rollout as it stands, and the command that does just that. */
export interface Plan {
  readonly question: string;
  readonly effects: readonly (string | false | undefined)[];
  readonly warning?: string | false;
  readonly body?: CommandBodies[Verb];
}

export interface Action {
  readonly verb: Verb;
  readonly label: string;
  readonly style?: 'primary' | 'danger';
  /**
   * Its body names the revision that it is for. Any other action is refused once anything has moved
   * on, but in an incident a step that has just ended must not get this one refused.
   */
  readonly outlastsSteps?: boolean;
  /** Undefined if it does not apply. */
  plan(status: Status, answers: Answers, principal: Principal): Plan | undefined;
}

const DEPLOY = ['deploy', 'admin'] as const;
const APPROVE = ['approve', 'admin'] as const;
const STOP = ['deploy', 'approve', 'admin'] as const;

const ROLES: Readonly<Record<Verb, readonly Grant['role'][]>> = {
  promote: APPROVE,
  resume: APPROVE,
  freeze: APPROVE,
  unfreeze: APPROVE,
  pause: STOP,
  abort: STOP,
  rollback: STOP,
  retry: DEPLOY,
  undo: DEPLOY,
  restart: DEPLOY,
  'set-image': DEPLOY,
};

/** The server decides. This only spares people a refusal. */
export function may({ grants }: Principal, verb: Verb, { namespace }: Status): boolean {
  return grants.some(
    (grant) => ['*', namespace].includes(grant.namespace) && ROLES[verb].includes(grant.role),
  );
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

import type { Principal, Status } from '@sluice/client';
import { may, type Action, type Answers, type Plan } from './action';
import { abort, freeze, pause, promote, restart, resume, unfreeze } from './controls';
import { retry, rollback, setImage, undo } from './releases';

const ACTIONS = [
  promote,
  resume,
  pause,
  abort,
  retry,
  rollback,
  undo,
  setImage,
  restart,
  freeze,
  unfreeze,
];

/** A plan, with the condition on which the server refuses it once the rollout has moved on. */
export interface Offer extends Plan {
  readonly ifVersion: number | undefined;
}

export function offerOf(
  action: Action,
  status: Status,
  answers: Answers,
  principal: Principal,
): Offer | undefined {
  const plan = action.plan(status, answers, principal);
  return plan && { ...plan, ifVersion: action.outlastsSteps ? undefined : status.goalVersion };
}

/** Undefined if the user's roles allow none, whatever the rollout's state. */
export function actionsFor(status: Status, principal: Principal): Action[] | undefined {
  const allowed = ACTIONS.filter(({ verb }) => may(principal, verb, status));
  if (allowed.length === 0) return undefined;
  return allowed.filter((action) => action.plan(status, { reason: '' }, principal));
}

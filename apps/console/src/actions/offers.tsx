import type { Principal, Status } from '@sluice/client';
import { formatRolloutId } from '@sluice/domain';
import { refOf } from '../rollout-ref';
import { warningsAboutRuns } from '../trains/stopped-runs';
import type { Action } from './action';
import { abort, freeze, pause, promote, restart, resume, unfreeze } from './controls';
import type { Dialog, Subject } from './dialog';
import { Fields } from './fields';
import { retry, rollback, setImage, undo } from './releases';
import { may } from './roles';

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

const ROLLOUT: Subject<Status> = {
  noun: 'rollout',
  nameOf: formatRolloutId,
  messageOf: ({ message }) => message,
};

export function dialogOf({ verb, label, style, isFor, plan }: Action): Dialog<Status> {
  return {
    label,
    style,
    subject: ROLLOUT,
    fields: (editing) => <Fields verb={verb} {...editing} />,
    offer(status, answers, principal) {
      const planned = may(principal, verb, status) && plan(status, answers, principal);
      if (!planned) return undefined;
      const { change, warning, ...rest } = planned;
      const warnings = [warning, ...(change ? warningsAboutRuns(status, change) : [])];
      const ifVersion = isFor === 'step' ? status.goalVersion : undefined;
      const ifRequestVersion = isFor ? undefined : status.requestVersion;
      return {
        ...rest,
        warning: warnings.filter(Boolean).join(' '),
        ifVersion,
        ifRequestVersion,
        send: (client, reason, idempotencyKey) =>
          client.command(
            refOf(status),
            verb,
            { ...planned.body, reason, ifRequestVersion },
            { ifVersion, idempotencyKey },
          ),
      };
    },
  };
}

/** Those that the user's roles allow, whatever the rollout's state. */
export function dialogsFor(status: Status, principal: Principal): Dialog<Status>[] {
  return ACTIONS.filter(({ verb }) => may(principal, verb, status)).map(dialogOf);
}

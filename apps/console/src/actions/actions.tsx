import type { Status } from '@sluice/client';
import type { VNode } from 'preact';
import { useSession } from '../session';
import type { Action } from './action';
import { actionsFor } from './offers';

interface Props {
  readonly status: Status;
  readonly choose: (action: Action) => void;
}

export function Actions({ status, choose }: Props): VNode {
  const actions = actionsFor(status, useSession().principal);
  if (!actions) return <p class="muted">You may view this rollout, but not change it.</p>;
  return (
    <div class="row" role="group" aria-label="Actions">
      {actions.map((action) => (
        <button key={action.verb} class={action.style} onClick={() => choose(action)}>
          {action.label}
        </button>
      ))}
    </div>
  );
}

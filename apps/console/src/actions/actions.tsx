import type { VNode } from 'preact';
import { useSession } from '../session';
import type { Chosen, Dialog } from './dialog';

export interface Choosing<State> {
  readonly status: State;
  readonly choose: (chosen: Chosen<State>) => void;
}

export function Actions<State>({
  dialogs,
  ...choosing
}: Choosing<State> & { dialogs: readonly Dialog<State>[] }): VNode {
  return (
    <div class="row" role="group" aria-label="Actions">
      {dialogs.map((dialog) => (
        <ActionButton key={dialog.label} dialog={dialog} {...choosing} />
      ))}
    </div>
  );
}

/** Nothing, unless the action applies and the user may take it. */
export function ActionButton<State>({
  dialog,
  status,
  choose,
}: Choosing<State> & { dialog: Dialog<State> }): VNode | null {
  if (!dialog.offer(status, { reason: '' }, useSession().principal)) return null;
  return (
    <button class={dialog.style} onClick={() => choose({ dialog, chosenAt: status })}>
      {dialog.label}
    </button>
  );
}

import { MAX_REASON_LENGTH } from '@sluice/client';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** It has no `maxLength`, which would cut a pasted text and say nothing. */
export function Reason({
  reason,
  edit,
}: {
  reason: string;
  edit: (reason: string) => void;
}): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const { length } = reason.trim();
  const excess = length - MAX_REASON_LENGTH;
  const fault = excess > 0 ? `That is ${excess.toLocaleString()} too many.` : '';
  useLayoutEffect(
    () => field.current?.setCustomValidity(length > 0 ? fault : 'Give a reason.'),
    [length],
  );
  const sendOnCtrlEnter = ({ key, ctrlKey, metaKey }: KeyboardEvent): void => {
    if (key === 'Enter' && (ctrlKey || metaKey)) field.current?.form?.requestSubmit();
  };
  return (
    <div>
      <label class="field">
        Reason, for the history
        <textarea
          ref={field}
          rows={3}
          required
          autofocus
          aria-describedby="reason-length"
          aria-invalid={excess > 0}
          value={reason}
          onInput={(event) => edit(event.currentTarget.value)}
          onKeyDown={sendOnCtrlEnter}
        />
      </label>
      <p id="reason-length" class={`small ${fault ? 'fault' : 'muted'}`}>
        {length.toLocaleString()} of {MAX_REASON_LENGTH.toLocaleString()} characters. {fault}
      </p>
    </div>
  );
}

import { MAX_REASON_LENGTH, type Status } from '@sluice/client';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { TimeInput } from '../parts/time-input';
import type { Answers, Revision, Verb } from './action';
import { choicesFor, chosenFor, containerIn } from './releases';

interface Editing {
  readonly status: Status;
  readonly answers: Answers;
  readonly edit: (changes: Partial<Answers>) => void;
}

/** The action's own fields, then what they lead to, then the reason. */
export function Fields({
  verb,
  children,
  ...editing
}: Editing & { verb: Verb; children: ComponentChildren }): VNode {
  const { answers, edit } = editing;
  return (
    <>
      {(verb === 'undo' || verb === 'rollback') && <RevisionChoice verb={verb} {...editing} />}
      {verb === 'set-image' && <Image {...editing} />}
      {verb === 'promote' && (
        <label class="choice">
          <input
            type="checkbox"
            onChange={(event) => edit({ full: event.currentTarget.checked })}
          />
          Skip all remaining steps and analysis
        </label>
      )}
      {verb === 'freeze' && (
        <TimeInput
          label="Until (leave empty for no end)"
          at={answers.until}
          onChange={(until) => edit({ until })}
        />
      )}
      {children}
      <Reason isFirst={verb !== 'set-image'} {...editing} />
    </>
  );
}

function RevisionChoice({
  verb,
  status,
  answers,
  edit,
}: Editing & { verb: 'undo' | 'rollback' }): VNode {
  const chosen = chosenFor(verb, status, answers);
  return (
    <div class="choices" role="radiogroup" aria-label="Revision">
      {choicesFor(verb, status).map((revision) => (
        <label key={revision.hash} class="choice">
          <input
            type="radio"
            name="revision"
            required
            checked={revision === chosen}
            onChange={() => edit({ hash: revision.hash })}
          />
          <span>
            <strong>{revision.displayName}</strong>{' '}
            <span class="muted small">
              revision {revision.number}, {outcomeOf(revision)}
            </span>
          </span>
        </label>
      ))}
    </div>
  );
}

function outcomeOf({ role, retiredAs, wasStable }: Revision): string {
  if (role === 'stable') return 'stable now';
  if (role === 'canary') return 'being released';
  if (retiredAs === 'rolledBack') return 'was stable, then rolled back from';
  if (retiredAs === 'aborted' || retiredAs === 'superseded')
    return wasStable ? `was stable, and ${retiredAs} when tried again` : retiredAs;
  return wasStable ? 'was stable' : 'outcome unknown';
}

function Image({ status, answers, edit }: Editing): VNode {
  const chosen = containerIn(status, answers);
  return (
    <>
      <label class="field">
        Container
        <select
          value={chosen?.name}
          onChange={(event) => edit({ container: event.currentTarget.value })}
        >
          {status.containers.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <label class="field">
        New image
        <input
          type="text"
          required
          autofocus
          autocapitalize="off"
          spellcheck={false}
          placeholder={chosen?.image}
          value={answers.image ?? ''}
          onInput={(event) => edit({ image: event.currentTarget.value })}
        />
      </label>
    </>
  );
}

/** It has no `maxLength`, which would cut a pasted text and say nothing. */
function Reason({ answers: { reason }, edit, isFirst }: Editing & { isFirst: boolean }): VNode {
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
          autofocus={isFirst}
          aria-describedby="reason-length"
          aria-invalid={excess > 0}
          value={reason}
          onInput={(event) => edit({ reason: event.currentTarget.value })}
          onKeyDown={sendOnCtrlEnter}
        />
      </label>
      <p id="reason-length" class={`small ${fault ? 'fault' : 'muted'}`}>
        {length.toLocaleString()} of {MAX_REASON_LENGTH.toLocaleString()} characters. {fault}
      </p>
    </div>
  );
}

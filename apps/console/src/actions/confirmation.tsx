import type { CommandReply } from '@sluice/client';
import type { RolloutId } from '@sluice/domain';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { codeOf, explain } from '../errors';
import { Notice } from '../parts/states';
import { TimeInput } from '../parts/time-input';
import { STYLES } from './actions';
import type { Offer } from './offers';
import { isRefusal, useCommand, type Answers } from './use-command';

interface Props {
  readonly id: RolloutId;
  readonly offer: Offer;
  readonly onReply: (reply: CommandReply) => void;
  readonly onClose: () => void;
}

export function Confirmation({ id, offer, onReply, onClose }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [answers, setAnswers] = useState<Answers>({ reason: '' });
  const { isPending, error, mutate } = useCommand(id, offer, (reply) => {
    dialog.current?.close();
    onReply(reply);
  });
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function submit(event: Event): void {
    event.preventDefault();
    if (!isPending) mutate(answers);
  }

  return (
    <dialog ref={dialog} class="card" aria-labelledby="question" onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <div>
          <p class="muted small">{`${id.namespace}/${id.name}`}</p>
          <h2 id="question">{offer.question}</h2>
        </div>
        <p>{offer.effect}</p>
        <Fields
          offer={offer}
          answers={answers}
          edit={(changes) => setAnswers((last) => ({ ...last, ...changes }))}
        />
        {error && <Failure error={error} />}
        <div class="row end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class={STYLES[offer.verb] ?? 'primary'}>
            {isPending ? 'Sending…' : offer.label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

interface FieldsProps {
  readonly offer: Offer;
  readonly answers: Answers;
  readonly edit: (changes: Partial<Answers>) => void;
}

function Fields({ offer: { verb }, answers, edit }: FieldsProps): VNode {
  return (
    <>
      <label class="field">
        Reason, for the history
        <input
          type="text"
          required
          pattern=".*\S.*"
          maxLength={500}
          value={answers.reason}
          onInput={(event) => edit({ reason: event.currentTarget.value })}
        />
      </label>
      {verb === 'promote' && (
        <label class="row">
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
    </>
  );
}

function Failure({ error }: { error: Error }): VNode {
  if (!isRefusal(error)) {
    return (
      <Notice tone="bad">
        {explain(error)} The command may have been recorded. It is safe to send it again from here.
      </Notice>
    );
  }
  return (
    <Notice tone="bad">
      <strong>Refused.</strong> {explain(error)}
      {codeOf(error) === 'changed' && ' Cancel, and look at it again.'}
    </Notice>
  );
}

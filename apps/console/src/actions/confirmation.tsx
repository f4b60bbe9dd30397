import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { explain } from '../errors';
import { Notice } from '../parts/states';
import { useSession } from '../session';
import type { Answers, Chosen, Offer } from './dialog';
import { Reason } from './reason';
import { useCommand, type Command } from './use-command';

interface Props<State> extends Chosen<State> {
  readonly live: State | undefined;
  readonly onClose: () => void;
}

/** Its text and its command come from one status, which changes only when the user asks to review it. */
export function Confirmation<State>(props: Props<State>): VNode {
  const { dialog: action, chosenAt, live, onClose } = props;
  const { subject } = action;
  const { principal } = useSession();
  const [dialog, confirm] = [useRef<HTMLDialogElement>(null), useRef<HTMLButtonElement>(null)];
  const [reviewed, setReviewed] = useState(chosenAt);
  const [answers, setAnswers] = useState<Answers>({ reason: '' });
  const command = useCommand(`“${action.label}” on ${subject.nameOf(chosenAt)}`, () => {
    dialog.current?.close();
    // The button that had the focus is about to go.
    document.querySelector('h1')?.focus();
  });
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const [offer, current] = [reviewed, live].map(
    (status) => status && action.offer(status, answers, principal),
  );
  // What has moved on may then be the doing of this very command.
  const isSent = command.isSending || command.isInDoubt;
  const isStale = !isSent && JSON.stringify(offer) !== JSON.stringify(current);

  const edit = (changes: Partial<Answers>): void => setAnswers((last) => ({ ...last, ...changes }));

  function submit(event: Event): void {
    event.preventDefault();
    if (!offer || isStale || command.isSending) return;
    // The fields are about to be disabled.
    confirm.current?.focus();
    command.send((client, key) => offer.send(client, answers.reason.trim(), key));
  }

  function review(): void {
    if (live) setReviewed(live);
    command.forgetError();
    dialog.current?.querySelector('textarea')?.focus();
  }

  return (
    <dialog ref={dialog} class="card" aria-labelledby="question" onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <div>
          <p class="muted small">{subject.nameOf(chosenAt)}</p>
          <h2 id="question">{offer?.question}</h2>
        </div>
        <fieldset class="stack" disabled={isSent}>
          {action.fields?.({ status: reviewed, answers, edit }, principal)}
          {offer && <Effects offer={offer} />}
          <Reason reason={answers.reason} edit={(reason) => edit({ reason })} />
        </fieldset>
        <Failure command={command} />
        {isStale && (
          <MovedOn
            noun={subject.noun}
            now={live && subject.messageOf(live)}
            review={current && review}
          />
        )}
        <div class="row end">
          <button type="button" onClick={() => dialog.current?.close()}>
            {isSent ? 'Close' : 'Cancel'}
          </button>
          <button ref={confirm} class={action.style ?? 'primary'} aria-disabled={isStale}>
            {command.isSending ? 'Sending…' : command.isInDoubt ? 'Send again' : action.label}
          </button>
        </div>
      </form>
    </dialog>
  );
}

function Effects({ offer: { effects, warning } }: { offer: Offer }): VNode {
  return (
    <div class="stack" aria-live="polite">
      <p class="text">{effects.filter(Boolean).join(' ')}</p>
      {warning && <p class="notice warn">{warning}</p>}
    </div>
  );
}

function MovedOn({
  noun,
  now,
  review,
}: {
  noun: string;
  now: string | undefined;
  review: (() => void) | undefined;
}): VNode {
  return (
    <div class="notice warn stack" role="alert">
      <p>
        <strong>The {noun} has moved on</strong> since you opened this
        {review ? '' : ', and this action no longer applies'}. {now && `Now: ${now}`}
      </p>
      {review && (
        <button type="button" onClick={review}>
          Review it as it is now
        </button>
      )}
    </div>
  );
}

function Failure({ command: { error, isInDoubt } }: { command: Command }): VNode | null {
  if (!error) return null;
  return isInDoubt ? (
    <Notice tone="bad">
      {explain(error)} The command may have been recorded. Send it again, as it is, to find out. It
      is recorded only once.
    </Notice>
  ) : (
    <Notice tone="bad">
      <strong>Refused.</strong> {explain(error)}
    </Notice>
  );
}

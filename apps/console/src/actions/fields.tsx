import type { Status } from '@sluice/client';
import type { VNode } from 'preact';
import { Checkbox } from '../parts/checkbox';
import { TimeInput } from '../parts/time-input';
import type { Revision, Verb } from './action';
import type { Editing } from './dialog';
import { choicesFor, chosenFor, containerIn } from './releases';

/** Those that an action on a rollout has besides its reason. */
export function Fields({ verb, ...editing }: Editing<Status> & { verb: Verb }): VNode {
  const { answers, edit } = editing;
  return (
    <>
      {(verb === 'undo' || verb === 'rollback') && <RevisionChoice verb={verb} {...editing} />}
      {verb === 'set-image' && <Image {...editing} />}
      {verb === 'promote' && (
        <Checkbox onChange={(full) => edit({ full })}>
          Skip all remaining steps and analysis
        </Checkbox>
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

function RevisionChoice({
  verb,
  status,
  answers,
  edit,
}: Editing<Status> & { verb: 'undo' | 'rollback' }): VNode {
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

function Image({ status, answers, edit }: Editing<Status>): VNode {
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

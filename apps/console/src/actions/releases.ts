// The actions that ask for a revision.
import type { Status } from '@sluice/client';
import { namesOf } from '../gates/closed-gates';
import { stepsOf } from '../rollout/step-names';
import { dayAndClock } from '../words';
import {
  holderOf,
  requestedIn,
  type Action,
  type Change,
  type Plan,
  type Revision,
} from './action';
import type { Answers } from './dialog';
import { may } from './roles';

export const retry: Action = {
  verb: 'retry',
  label: 'Retry',
  plan(status) {
    const aborted = holderOf(status, 'aborted');
    return (
      aborted && {
        question: `Retry ${aborted.displayName}?`,
        effects: [
          `Revision ${aborted.number}, which was aborted, is released again.`,
          ...courseOf(status, aborted),
        ],
      }
    );
  },
};

export const setImage: Action = {
  verb: 'set-image',
  label: 'Set image',
  plan(status, answers) {
    const container = containerIn(status, answers);
    if (!container) return undefined;
    const image = answers.image?.trim() ?? '';
    const known = status.revisions.find(({ images }) => images.includes(image));
    // With more containers, the same image may be part of a revision that is new.
    const same = status.containers.length === 1 ? known : undefined;
    return {
      question: `Set an image of ${status.name}?`,
      effects:
        image === container.image
          ? ['That image is asked for already, so nothing will change.']
          : [
              `In the container ${container.name}, ${image || 'the new image'} takes the place of ${container.image}.`,
              ...courseOf(status, same),
            ],
      warning: same && warningAbout(same),
      change:
        image === container.image
          ? undefined
          : requestOf(status, same, same ? undefined : container.image),
      body: { container: container.name, image },
    };
  },
};

export function containerIn(
  { containers, name }: Status,
  { container = name }: Answers,
): Status['containers'][number] | undefined {
  return containers.find((each) => each.name === container) ?? containers[0];
}

export const undo: Action = {
  verb: 'undo',
  label: 'Undo',
  plan(status, answers) {
    if (choicesFor('undo', status).length === 0) return undefined;
    const target = chosenFor('undo', status, answers);
    if (!target)
      return {
        question: 'Go back to which revision?',
        effects: ['Choose one of those that are kept.'],
      };
    return {
      question: `Go back to ${target.displayName}?`,
      effects: [
        `Revision ${target.number} (${target.images.join(', ')}) is asked for again.`,
        ...courseOf(status, target),
      ],
      warning: warningAbout(target),
      change: requestOf(status, target),
      body: { toRevision: target.number },
    };
  },
};

export const rollback: Action = {
  verb: 'rollback',
  label: 'Rollback',
  style: 'danger',
  plan(status, answers, principal) {
    if (choicesFor('rollback', status).length === 0) return undefined;
    const target = chosenFor('rollback', status, answers);
    if (!target) return { question: 'Roll back to which revision?', effects: [] };
    return {
      question: `Roll back to ${target.displayName}?`,
      effects: [
        `All traffic goes to revision ${target.number} (${target.images.join(', ')}) as soon as its pods can serve.`,
        'No step, analysis, pause, freeze or gate holds it.',
        ...withdrawalsIn(status, target),
        status.paused &&
          (may(principal, 'resume', status)
            ? 'The pause is lifted.'
            : 'The rollout stays paused for the next release.'),
      ],
      warning: warningAbout(target),
      change: { withdraws: inFlightBesides(status, target), target, isRollback: true },
      body: { toRevision: target.number },
    };
  },
};

/** The revisions that there is a way back to. A rollback skips all checks, so it takes none that is unproven. */
export function choicesFor(verb: 'undo' | 'rollback', status: Status): readonly Revision[] {
  const requested = requestedIn(status);
  if (verb === 'undo') return status.revisions.filter((each) => each !== requested);
  return status.revisions.filter((each) =>
    each.role === 'stable' ? each !== requested : each.wasStable || each.retiredAs === 'replaced',
  );
}

/** By default the server's own choice, which is never one that was only tried, unless someone has rolled back from it. */
export function chosenFor(
  verb: 'undo' | 'rollback',
  status: Status,
  { hash }: Answers,
): Revision | undefined {
  const usual = verb === 'undo' ? status.undoTo : status.rollbackTo;
  return choicesFor(verb, status).find((each) =>
    hash
      ? each.hash === hash
      : each.number === usual && (each.role === 'stable' || each.retiredAs !== 'rolledBack'),
  );
}

function warningAbout({ displayName, retiredAs, wasStable, role }: Revision): string | undefined {
  if (role === 'stable') return undefined;
  if (retiredAs === 'aborted')
    return `${displayName} was aborted the last time that it was released.`;
  if (retiredAs === 'rolledBack') return `Someone has rolled back from ${displayName}.`;
  return wasStable || role === 'canary'
    ? undefined
    : `${displayName} is not known to have been stable.`;
}

function inFlightBesides({ revisions }: Status, target: Revision | undefined): Revision[] {
  return revisions.filter((each) => each !== target && ['canary', 'waiting'].includes(each.role));
}

function withdrawalsIn(status: Status, target: Revision | undefined): string[] {
  return inFlightBesides(status, target).map(
    ({ displayName }) => `The release of ${displayName} is withdrawn.`,
  );
}

/** A revision that waits always gives way. One that is being released does so by the policy. */
function requestOf(status: Status, target: Revision | undefined, replaces?: string): Change {
  const supersedes = target?.role === 'stable' || policyOf(status) === 'supersede';
  const withdraws = inFlightBesides(status, target).filter(
    ({ role }) => supersedes || role === 'waiting',
  );
  return { withdraws, target, replaces };
}

function policyOf(status: Status): Status['onNewRevision'] {
  return holderOf(status, 'stable') ? status.onNewRevision : 'supersede';
}

/** What happens once `target`, or else a new revision, is asked for. */
function courseOf(status: Status, target: Revision | undefined): Plan['effects'] {
  if (target?.role === 'stable')
    return [
      ...withdrawalsIn(status, target),
      `All traffic goes to ${target.displayName}, which is still stable. No step runs.`,
    ];
  const [canary, waiting] = [holderOf(status, 'canary'), holderOf(status, 'waiting')];
  const dropped =
    waiting && waiting !== target && `${waiting.displayName}, which is waiting, will not start.`;
  if (target && target === canary)
    return [dropped, `The release of ${target.displayName} goes on.`];
  const { freeze, paused } = status;
  // While a release runs, the status has its steps, which need not be the manifest's.
  const listed = canary ? '' : `: ${[...stepsOf(status), 'promote to stable'].join(', ')}`;
  return [
    dropped,
    canary && fateOf(canary, status),
    freeze &&
      `A freeze will hold it until ${freeze.until ? dayAndClock(freeze.until) : 'that is lifted'}: “${freeze.reason}”.`,
    paused && 'The rollout is paused, so it will not start until someone resumes that.',
    target?.skipsSteps
      ? 'It served a short while ago, so it skips the steps and goes straight to 100%.'
      : `The rollout’s steps will run${listed}.`,
    // A status names only the gates that have been reached, so there may always be one.
    status.gates.length > 0
      ? `Gates hold it like any release. The rollout is held at ${namesOf(status.gates)} just now.`
      : 'If the rollout has gates, it waits at each until that opens.',
  ];
}

function fateOf({ displayName }: Revision, status: Status): string {
  const policy = policyOf(status);
  if (policy === 'reject') return `It will be refused while ${displayName} is being released.`;
  if (policy === 'queue') return `It waits until the release of ${displayName} has ended.`;
  return `It supersedes the release of ${displayName}${status.freeze ? ', once the freeze is over and no gate holds it' : ', as soon as no gate holds it'}.`;
}

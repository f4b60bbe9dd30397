// The actions that steer a rollout, and ask for no other revision.
import type { Status } from '@sluice/client';
import { gatesHolding, namesOf } from '../gates/closed-gates';
import { stepsOf } from '../rollout/step-names';
import { dayAndClock } from '../words';
import { holderOf, type Action, type Revision } from './action';

export const promote: Action = {
  verb: 'promote',
  label: 'Promote',
  style: 'primary',
  isFor: 'step',
  plan(status, { full }) {
    const canary = holderOf(status, 'canary');
    if (!canary || (!stepOf(status) && !status.paused)) return undefined;
    const { displayName, number: revision } = canary;
    const gates = gatesHolding(status, revision);
    const onward = full
      ? `${displayName} goes to 100% of the traffic and becomes stable, with no further step or analysis.`
      : stepPromoted(status);
    // Its step has ended already, and that is what the gates hold.
    const course =
      gates.length === 0
        ? [onward, 'If a gate is in the way, that happens only once it has opened.']
        : [
            full
              ? `Once its gates have opened, ${onward}`
              : 'It goes on by itself once its gates have opened.',
          ];
    return {
      question: `Promote ${displayName}?`,
      effects: [
        status.paused && 'The pause is lifted.',
        ...(onward || gates.length > 0 ? course : []),
        switchOf(status, canary, full),
        `This is for revision ${revision} and no other.`,
      ],
      warning:
        gates.length > 0 &&
        `${displayName} is held at ${namesOf(gates)}. A promotion passes no gate.`,
      body: { revision, full },
    };
  },
};

function stepOf(status: Status, ahead = 0): string | undefined {
  return stepsOf(status)[(status.currentStep ?? -1) + ahead];
}

/** A blue-green has no weights, so no traffic moves before the switch and all of it moves then. */
function switchOf(status: Status, preview: Revision, full: boolean | undefined): string | false {
  if (status.strategy !== 'blueGreen' || preview.services?.active) return false;
  const isNext =
    full || (!stepOf(status, 1) && (!status.paused || stepOf(status)?.startsWith('pause')));
  const when = isNext ? 'As soon as all its pods are ready' : 'After its last step';
  return `${when}, the active Service switches all traffic to ${preview.displayName} at once.`;
}

function stepPromoted(status: Status): string | undefined {
  const [step, next] = [stepOf(status), stepOf(status, 1)];
  const { hash } = holderOf(status, 'canary') ?? {};
  const doubted = status.analyses.some(
    (run) => run.revision === hash && run.verdict === 'Inconclusive',
  );
  if (doubted) return 'The inconclusive analysis is set aside, and the release goes on.';
  if (step?.startsWith('pause'))
    return `The release moves on from “${step}” to “${next ?? 'promote to stable'}”.`;
  if (!step || status.paused) return undefined;
  const isBeforeGate =
    step.startsWith('setWeight') && /^(pause|analysis|experiment)/.test(next ?? '');
  return `The running step, “${step}”, is skipped.${isBeforeGate ? ` If its weight is in force already, so is “${next}”.` : ''}`;
}

export const pause: Action = {
  verb: 'pause',
  label: 'Pause',
  isFor: 'revision',
  plan(status) {
    const subject = holderOf(status, 'canary', 'waiting', 'aborted', 'stable');
    if (status.paused || !subject) return undefined;
    return {
      question: `Pause ${status.name}?`,
      effects: [
        subject.role === 'canary' &&
          `The release of ${subject.displayName} holds where it is, and keeps its traffic.`,
        'No new release starts until someone resumes the rollout.',
      ],
      body: { revision: subject.number },
    };
  },
};

export const resume: Action = {
  verb: 'resume',
  label: 'Resume',
  plan(status) {
    if (!status.paused) return undefined;
    const subject = holderOf(status, 'canary', 'waiting', 'aborted');
    const name = subject?.displayName;
    return {
      question: `Resume ${status.name}?`,
      effects: [
        'The pause is lifted.',
        subject?.role === 'canary' &&
          `The release of ${name} goes on. A step that waits for a promotion still does.`,
        subject?.role === 'waiting' &&
          `${name} may start${status.freeze ? ' once the freeze is over' : ''}.`,
        subject?.role === 'aborted' && `${name} stays aborted, and gets no traffic.`,
      ],
    };
  },
};

export const abort: Action = {
  verb: 'abort',
  label: 'Abort',
  style: 'danger',
  isFor: 'revision',
  plan(status) {
    const [stable, subject] = [holderOf(status, 'stable'), holderOf(status, 'canary', 'waiting')];
    if (!stable || !subject) return undefined;
    const behind = subject.role === 'canary' ? holderOf(status, 'waiting') : undefined;
    return {
      question: `Abort ${subject.displayName}?`,
      effects: [
        subject.role === 'canary'
          ? `Revision ${subject.number} is withdrawn. Traffic goes back to ${stable.displayName} before any pod goes.`
          : `Revision ${subject.number} is withdrawn before it has started, and ${stable.displayName} goes on serving.`,
      ],
      warning: behind && `${behind.displayName} is waiting behind it, and will be released next.`,
      change: { withdraws: [subject] },
      body: { revision: subject.number },
    };
  },
};

export const restart: Action = {
  verb: 'restart',
  label: 'Restart',
  plan: (status) =>
    holderOf(status, 'stable') && {
      question: `Restart ${status.name}?`,
      effects: [
        'Each pod is replaced by a new one of the same revision. This is no release, and no step runs.',
      ],
    },
};

export const freeze: Action = {
  verb: 'freeze',
  label: 'Freeze',
  plan({ name, ownFreeze }, { until }) {
    if (ownFreeze) return undefined;
    return {
      question: `Freeze ${name}?`,
      effects: [
        `New releases wait until ${until ? dayAndClock(until) : 'someone lifts the freeze'}.`,
        'One that is running goes on, and can be aborted.',
      ],
      body: { until },
    };
  },
};

export const unfreeze: Action = {
  verb: 'unfreeze',
  label: 'Unfreeze',
  plan(status) {
    const waiting = holderOf(status, 'waiting');
    return (
      status.ownFreeze && {
        question: `Unfreeze ${status.name}?`,
        effects: [
          `This lifts the freeze for “${status.ownFreeze.reason}”.`,
          `${waiting?.displayName ?? 'A new release'} may then start. A freeze of the whole namespace stays.`,
        ],
      }
    );
  },
};

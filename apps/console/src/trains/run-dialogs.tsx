import type { RunStatus, TrainStatus } from '@sluice/client';
import { formatRolloutId } from '@sluice/domain';
import type { Dialog, Wording } from '../actions/dialog';
import { may } from '../actions/roles';
import { Checkbox } from '../parts/checkbox';
import { listed } from '../words';
import { TRAIN, unfinishedRunsOf, type Stage } from './runs';

export const startRun: Dialog<TrainStatus> = {
  label: 'Run',
  subject: TRAIN,
  fields: ({ answers, edit }) => (
    <label class="field">
      Images, with spaces between them
      <input
        type="text"
        required
        autofocus
        autocapitalize="off"
        spellcheck={false}
        value={answers.images ?? ''}
        onInput={(event) => edit({ images: event.currentTarget.value })}
      />
    </label>
  ),
  offer(train, answers, principal) {
    const { name, stages, onFailure } = train;
    if (!may(principal, 'run', ...stages.flatMap(({ rollouts }) => rollouts))) return undefined;
    const images = answers.images?.split(/[\s,]+/).filter(Boolean) ?? [];
    const gated = stages.filter(({ gates }) => gates.length > 0).map((stage) => stage.name);
    return {
      question: `Start a run of ${name}?`,
      effects: [
        `In your name, the images go through ${listed(stages.map((stage) => stage.name))}, in that order.`,
        'Each member releases those that it runs, with its own steps and gates.',
        gated.length > 0 && `The run waits at the gates of ${listed(gated)}.`,
        `If a member fails, those that have promoted ${onFailure === 'rollback' ? 'are rolled back' : 'stay'}.`,
      ],
      warning: [fateOfOthers(train), holdOfFreezes(train)].filter(Boolean).join(' '),
      send: (client, reason, idempotencyKey) =>
        client.runTrain(name, { images, reason }, { idempotencyKey }),
    };
  },
};

function holdOfFreezes({ freezes = [] }: TrainStatus): string | undefined {
  if (freezes.length === 0) return undefined;
  const reasons = new Set(freezes.map(({ reason }) => `“${reason}”`));
  return `A freeze holds ${listed(freezes.map(formatRolloutId))}: ${listed([...reasons])}. If the run has an image for a frozen member, it waits there until the freeze is over.`;
}

function fateOfOthers(train: TrainStatus): string | undefined {
  const unfinished = unfinishedRunsOf(train);
  const rivals = unfinished.filter(
    ({ phase }) => train.onNewRun === 'supersede' && phase !== 'Stopping',
  );
  const [rival, newest] = [rivals[0], unfinished[0]];
  if (rival)
    return `It supersedes ${listed(rivals.map(({ number }) => `run ${number}`))}, whose members in mid-release are aborted. It takes over ${listed(rival.images)}, except where you name the same repository.`;
  return newest && `It starts when run ${newest.number} has ended.`;
}

export function abortRun(number: number): Dialog<TrainStatus> {
  const runOf = (train: TrainStatus): RunStatus | undefined =>
    unfinishedRunsOf(train).find((run) => run.number === number);
  const hasChoice = (train: TrainStatus): boolean =>
    runOf(train)?.onFailure === 'rollback' && runOf(train)?.phase === 'Running';
  return {
    label: 'Abort',
    style: 'danger',
    subject: TRAIN,
    fields: ({ status, edit }) =>
      hasChoice(status) && (
        <Checkbox onChange={(hold) => edit({ hold })}>Leave what it has promoted</Checkbox>
      ),
    offer(train, answers, principal) {
      const run = runOf(train);
      if (!run || !may(principal, 'abort', ...run.stages.flatMap(({ members }) => members)))
        return undefined;
      const body = { hold: !hasChoice(train) || !!answers.hold };
      const wording = abortOf(run, body.hold);
      return (
        wording && {
          ...wording,
          body,
          send: (client, reason, idempotencyKey) =>
            client.commandRun(train.name, number, 'abort', { ...body, reason }, { idempotencyKey }),
        }
      );
    },
  };
}

function abortOf({ number, phase, stages }: RunStatus, hold: boolean): Wording | undefined {
  const those = (wanted: Stage['members'][number]['phase']): string =>
    listed(
      stages
        .flatMap(({ members }) => members.filter((each) => each.phase === wanted))
        .map(formatRolloutId),
    );
  const [releasing, promoted] = [those('Releasing'), those('Promoted')];
  const question = `Abort run ${number}?`;
  if (phase === 'Queued') return { question, effects: ['It has not started, and never will.'] };
  if (phase === 'Stopping')
    return promoted && those('RollingBack')
      ? {
          question: `Call off the rollback of run ${number}?`,
          effects: [`The new images stay on ${promoted}. What has begun to roll back goes on.`],
        }
      : undefined;
  return {
    question,
    effects: [
      'No later stage starts.',
      releasing && `The release is aborted on ${releasing}.`,
      hold
        ? 'What it has promoted stays.'
        : 'What it has promoted, or taken over from a run that it superseded, is rolled back, the last stage first.',
      promoted ? `So far it has promoted ${promoted}.` : 'So far it has promoted nothing.',
    ],
  };
}

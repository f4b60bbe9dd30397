import type { RunStatus, TrainStatus } from '@sluice/client';
import { formatRolloutId } from '@sluice/domain';
import type { Dialog } from '../actions/dialog';
import { may } from '../actions/roles';
import { approvalAt, overrideOf, PastApprovals } from '../gates/passing';
import { listed } from '../words';
import { TRAIN, type Stage } from './runs';

export interface StageRef {
  readonly run: number;
  readonly stage: string;
}

type Found = Stage & Pick<RunStatus, 'images' | 'by'>;

function find({ runs }: TrainStatus, at: StageRef): Found | undefined {
  const run = runs.find(({ number }) => number === at.run);
  const stage = run?.stages.find(({ name }) => name === at.stage);
  return run && stage && { ...stage, images: run.images, by: run.by };
}

function startOf({ images, members }: Found): string {
  return `The stage starts, and takes ${listed(images)} to ${listed(members.map(formatRolloutId))}. A member with nothing to release is left alone.`;
}

export function approveStage(at: StageRef, name: string): Dialog<TrainStatus> {
  return {
    label: 'Approve',
    style: 'primary',
    subject: TRAIN,
    offer(train, _, principal) {
      const stage = find(train, at);
      const gate = stage?.gates.find((each) => each.approvals && each.name === name);
      if (!stage || !gate || !may(principal, 'approve', ...stage.members)) return undefined;
      const effects = approvalAt(gate, stage.gates, [stage.by], principal, startOf(stage));
      return (
        effects && {
          question: `Approve ${at.stage} for run ${at.run}?`,
          effects: [`${stage.by} has asked for ${listed(stage.images)}.`, ...effects],
          send: (client, reason, idempotencyKey) =>
            client.commandRun(
              train.name,
              at.run,
              'approve',
              { stage: at.stage, gate: name, reason },
              { idempotencyKey },
            ),
        }
      );
    },
  };
}

export function overrideStage(at: StageRef): Dialog<TrainStatus> {
  return {
    label: 'Override',
    style: 'danger',
    subject: TRAIN,
    fields({ status, edit }, principal) {
      const stage = find(status, at);
      return (
        stage &&
        may(principal, 'override-approvals', ...stage.members) && (
          <PastApprovals gates={stage.gates} edit={edit} />
        )
      );
    },
    offer(train, answers, principal) {
      const stage = find(train, at);
      if (!stage || !may(principal, 'override', ...stage.members)) return undefined;
      const passing = overrideOf(
        stage.gates,
        answers,
        may(principal, 'override-approvals', ...stage.members),
      );
      const body = { stage: at.stage, approvals: answers.approvals };
      return (
        passing && {
          question: `Let run ${at.run} past the gates of ${at.stage}?`,
          effects: [
            ...passing.effects,
            !passing.leavesAny && startOf(stage),
            'Each member’s own steps and gates still apply.',
          ],
          send: (client, reason, idempotencyKey) =>
            client.commandRun(
              train.name,
              at.run,
              'override',
              { ...body, reason },
              { idempotencyKey },
            ),
        }
      );
    },
  };
}

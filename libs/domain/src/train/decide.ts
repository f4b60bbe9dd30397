import type { Stop, TrainEvent, TrainSpec } from '../events/train';
import type { Offer, RolloutId } from '../events/values';
import { gatesToOverride, weighApproval, type Approval } from '../gates/approval';
import { describeGate } from '../gates/records';
import { accept, type Decision, ignore, refuse } from '../rollout/decision';
import { isSameRepository } from '../rollout/images';
import { formatRolloutId } from '../rollout/rollout-id';
import { same } from '../support/fingerprint';
import {
  isAmong,
  membersOfTrain,
  nextStageOf,
  type Train,
  type TrainRun,
  unfinishedRuns,
} from './state';

export type TrainCommand =
  | { readonly type: 'apply'; readonly spec: TrainSpec }
  | { readonly type: 'remove' }
  | {
      readonly type: 'run';
      readonly images: readonly string[];
      readonly by: string;
      readonly offers?: readonly Offer[];
    }
  | { readonly type: 'decline'; readonly message: string }
  /** With `hold`, what has been promoted stays. It also calls off a rollback that is under way. */
  | { readonly type: 'abort'; readonly run: number; readonly hold: boolean }
  /** A run that is stopping no longer waits for this member's drain. The member still gets its commands. */
  | { readonly type: 'skip'; readonly run: number; readonly member: RolloutId }
  | ({ readonly type: 'approve'; readonly run: number; readonly stage: string } & Approval)
  | {
      readonly type: 'override';
      readonly run: number;
      readonly stage: string;
      readonly approvals: boolean;
    };

type TrainDecision = Decision<TrainEvent>;

const MOST_UNFINISHED_RUNS = 20;

/** As with a rollout, a command that changes nothing is in the log too. */
export function decideTrain(train: Train | undefined, command: TrainCommand): TrainDecision {
  const isThere = train && !train.isRemoved;
  if (command.type === 'apply') {
    if (isThere && same(train.spec, command.spec)) return ignore('unchanged');
    return accept(isThere ? 'configured' : 'created', [
      { type: 'TrainApplied', spec: command.spec },
    ]);
  }
  if (!isThere) return refuse('not-found', 'there is no such train');
  const { outcome, events } = respond(train, command);
  const { message } = outcome;
  const declined = { type: 'TrainCommandDeclined', command: command.type, message } as const;
  return { outcome, events: outcome.result === 'accepted' ? events : [declined] };
}

function respond(train: Train, command: Exclude<TrainCommand, { type: 'apply' }>): TrainDecision {
  if (command.type === 'decline') return ignore(command.message);
  if (command.type === 'run') return requestRun(train, command);
  if (command.type === 'remove') {
    const [busy] = unfinishedRuns(train);
    return busy
      ? refuse('conflict', `run ${busy.number} has not ended; abort it first`)
      : accept('removed', [{ type: 'TrainRemoved' }]);
  }
  const run = unfinishedRuns(train).find(({ number }) => number === command.run);
  if (!run) return refuse('conflict', `run ${command.run} is not under way`);
  if (command.type === 'abort') return abort(run, command.hold);
  if (command.type === 'skip') return skip(run, command.member);

  // An answer that comes late must not land on the next stage.
  const stage = nextStageOf(run);
  if (stage?.name !== command.stage || run.startedAt === undefined || run.current || run.stop)
    return refuse(
      'conflict',
      `run ${run.number} is not waiting at the gates of a stage ${command.stage}`,
    );
  if (command.type === 'override') {
    const gates = gatesToOverride(stage.gates, run.gates, command.approvals);
    return gates.length === 0
      ? ignore('no gate is left to override, except for approvals, which only an admin can')
      : accept(`${stage.name} may pass ${gates.map(describeGate).join(' and ')}`, [
          { type: 'StageOverridden', run: run.number, gates },
        ]);
  }
  const weighed = weighApproval(command, stage.gates, run.gates, [run.by, ...run.alsoBy]);
  if (weighed.result !== 'accepted')
    return weighed.result === 'refused'
      ? refuse('conflict', weighed.message)
      : ignore(weighed.message);
  const { gate, message } = weighed;
  return accept(message, [{ type: 'StageApproved', run: run.number, gate, by: command.by }]);
}

/** The images that a new run would have, and the runs that it would supersede. */
function runWith(
  train: Train,
  asked: readonly string[],
): { readonly images: readonly string[]; readonly rivals: readonly TrainRun[] } {
  const supersedes = train.spec.onNewRun === 'supersede';
  const rivals = unfinishedRuns(train).filter(({ stop }) => supersedes && !stop);
  // Or a front end's push would strand the back end that was pushed just before it.
  const inherited = (rivals.at(-1)?.images ?? []).filter(
    (image) => !asked.some((each) => isSameRepository(each, image)),
  );
  return { images: [...inherited, ...asked].sort(), rivals };
}

function requestRun(
  train: Train,
  { by, offers = [], ...asked }: Extract<TrainCommand, { type: 'run' }>,
): TrainDecision {
  const { images, rivals } = runWith(train, asked.images);
  const unfinished = unfinishedRuns(train);
  const newest = unfinished.at(-1);
  if (newest && !newest.stop && same(newest.images, images))
    return ignore(`run ${newest.number} has these images already`);
  if (unfinished.length >= MOST_UNFINISHED_RUNS)
    return refuse(
      'conflict',
      `it has ${MOST_UNFINISHED_RUNS} runs that have not ended, which is the limit`,
    );
  const run = (train.runs.at(-1)?.number ?? 0) + 1;
  const isInherited = images.length > asked.images.length;
  const alsoBy = isInherited
    ? [...new Set(rivals.flatMap((each) => [each.by, ...each.alsoBy]))]
    : [];
  const reason = `run ${run} has superseded it`;
  return accept(
    `run ${run} is recorded${newest ? `, and starts when run ${newest.number} has ended` : ''}`,
    [
      { type: 'RunRequested', run, images, by, alsoBy, offers },
      ...rivals.flatMap((rival) => stop(rival, { cause: 'superseded', reason, rollsBack: false })),
    ],
  );
}

function abort(run: TrainRun, hold: boolean): TrainDecision {
  if (run.stop && !(hold && run.stop.rollsBack))
    return ignore(`run ${run.number} is stopping already`);
  const rollsBack = !hold && run.spec.onFailure === 'rollback';
  return accept(
    `run ${run.number} stops, and what it has promoted ${rollsBack ? 'is rolled back' : 'stays'}`,
    stop(run, { cause: 'aborted', reason: 'it was aborted on request', rollsBack }),
  );
}

function skip(run: TrainRun, rollout: RolloutId): TrainDecision {
  const name = formatRolloutId(rollout);
  const known = [...membersOfTrain(run.spec), ...run.promoted.map((each) => each.rollout)];
  if (!isAmong(known, rollout))
    return refuse('invalid', `${name} is no member of run ${run.number}`);
  if (!run.stop) return refuse('conflict', `run ${run.number} is not stopping; abort it first`);
  if (isAmong(run.skipped, rollout)) return ignore(`it does not wait for ${name}`);
  return accept(`run ${run.number} goes on without waiting for ${name} to drain`, [
    { type: 'MemberSkipped', run: run.number, rollout },
  ]);
}

/** One that has not started has done nothing to undo. */
function stop({ number: run, startedAt }: TrainRun, why: Stop): readonly TrainEvent[] {
  const stopped = { type: 'RunStopped', run, ...why } as const;
  return startedAt === undefined ? [stopped, { type: 'RunEnded', run }] : [stopped];
}

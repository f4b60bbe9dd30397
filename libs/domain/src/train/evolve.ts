import type { RunEvent, TrainEvent } from '../events/train';
import type { RolloutId } from '../events/values';
import { withApprover, withOverridden, withReached } from '../gates/records';
import { formatRolloutId } from '../rollout/rollout-id';
import {
  isAmong,
  type Promoted,
  type Train,
  type TrainRun,
  type Undoing,
  undoingOf,
} from './state';

/** Of those that have ended. Older ones are in the log alone. */
const RUNS_KEPT = 20;
const OFFERS_KEPT = 100;

interface Place {
  readonly name: string;
  readonly at: number;
  readonly position: number;
}

export function evolveTrain(train: Train | undefined, event: TrainEvent, place: Place): Train {
  const { name, at, position } = place;
  if (event.type === 'TrainApplied')
    return { name, runs: [], offers: [], ...train, spec: event.spec, isRemoved: false };
  if (!train) throw new Error(`a stream cannot begin with ${event.type}`);
  switch (event.type) {
    case 'TrainRemoved':
      return { ...train, isRemoved: true };
    case 'TrainCommandDeclined':
      return train;
    case 'RunRequested': {
      const { run: number, images, by, alsoBy } = event;
      const asked = { number, images, by, alsoBy, position, spec: train.spec, requestedAt: at };
      const forgotten = train.runs.filter(({ ended }) => ended).slice(0, -RUNS_KEPT);
      return {
        ...train,
        runs: [
          ...train.runs.filter((run) => !forgotten.includes(run)),
          { ...asked, stage: 0, gates: {}, promoted: [], undone: {}, skipped: [] },
        ],
        offers: [...train.offers, ...event.offers].slice(-OFFERS_KEPT),
      };
    }
    default: {
      const run = train.runs.find(({ number }) => number === event.run);
      if (!run) throw new Error(`the train has no run ${event.run}`);
      // What it has promoted becomes its successor's to take back, or a failure would leave stages that differ.
      const isHandedOn = event.type === 'RunEnded' && run.stop?.cause === 'superseded';
      const heir = isHandedOn && train.runs.find((each) => each.number > run.number && !each.ended);
      const runs = train.runs.map((each) => {
        if (each === run) return evolveRun(run, event, at);
        return each === heir ? { ...each, promoted: [...run.promoted, ...each.promoted] } : each;
      });
      return { ...train, runs };
    }
  }
}

function evolveRun(run: TrainRun, event: RunEvent, at: number): TrainRun {
  const undo = (id: RolloutId, undoing: Undoing): TrainRun => ({
    ...run,
    undone: { ...run.undone, [formatRolloutId(id)]: undoing },
  });
  switch (event.type) {
    case 'RunStarted':
      return { ...run, startedAt: at };
    case 'StageHeld':
      return { ...run, gates: withReached(run.gates, event.gate) };
    case 'StageApproved':
      return { ...run, gates: withApprover(run.gates, event.gate, event.by) };
    case 'StageOverridden':
      return { ...run, gates: withOverridden(run.gates, event.gates) };
    case 'StageStarted':
      return { ...run, current: { since: at, members: event.members } };
    case 'MemberPromoted': {
      const { rollout } = event;
      const earlier = run.promoted.find((each) => isAmong([each.rollout], rollout));
      const own = { rollout, from: (earlier ?? event).from, run: run.number, images: run.images };
      // By stage, since a run that it has superseded may have promoted a later stage's member before this.
      const stageOf = (each: Promoted): number =>
        run.spec.stages.findIndex(({ rollouts }) => isAmong(rollouts, each.rollout));
      const promoted = [...run.promoted.filter((each) => each !== earlier), own];
      return { ...run, promoted: promoted.sort((a, b) => stageOf(a) - stageOf(b)) };
    }
    case 'StageCompleted':
      return { ...run, stage: run.stage + 1, gates: {}, current: undefined };
    case 'RunStopped': {
      const { cause, reason, rollsBack, member } = event;
      return { ...run, stop: { cause, reason, member, ...run.stop, rollsBack } };
    }
    case 'MemberSkipped':
      return { ...run, skipped: [...run.skipped, event.rollout] };
    case 'MemberScaledDown':
      return undo(event.rollout, {
        phase: undoingOf(run, event.rollout)?.phase ?? 'withdrawing',
        scaledDownAt: at,
      });
    case 'MemberWithdrawn':
      return undo(event.rollout, { phase: 'withdrawn' });
    case 'MemberRollbackStarted':
      return undo(event.rollout, { phase: 'rollingBack' });
    case 'MemberRolledBack':
      return undo(event.rollout, { phase: 'rolledBack' });
    case 'RunEnded':
      return { ...run, ended: { at, unfinished: event.unfinished } };
    default:
      throw new Error(`${(event as TrainEvent).type} is no event of a train`);
  }
}

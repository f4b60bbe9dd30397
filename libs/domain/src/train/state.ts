// A train, and the runs that take a set of images through its stages.
import type { GateRecords } from '../events/gates';
import type { Promotion, RunRequest, Stage, Stop, TrainSpec } from '../events/train';
import type { Offer, RolloutId } from '../events/values';
import { formatRolloutId } from '../rollout/rollout-id';

export const TRAIN_STREAMS = '@train/';

export interface Train {
  readonly name: string;
  readonly spec: TrainSpec;
  readonly isRemoved: boolean;
  /** Oldest first: the latest that have ended, and all that have not. */
  readonly runs: readonly TrainRun[];
  /** The latest images that webhooks have had run. */
  readonly offers: readonly Offer[];
}

export interface TrainRun extends Omit<RunRequest, 'offers'> {
  readonly number: number;
  /** Of its request, in the log. Runs that share a rollout go in this order, so none waits for a later one. */
  readonly position: number;
  /** As it was then. An edit is for the runs that come after it. */
  readonly spec: TrainSpec;
  readonly requestedAt: number;
  readonly startedAt?: number;
  /** How many stages are complete. */
  readonly stage: number;
  /** Of the next stage. */
  readonly gates: GateRecords;
  /** That stage, once it has started. */
  readonly current?: { readonly since: number; readonly members: readonly RolloutId[] } | undefined;
  /** In order, with those of a run that it has superseded. A rollback goes through them from the end. */
  readonly promoted: readonly Promoted[];
  readonly stop?: Stop;
  /** By id: how far each has got since the stop. */
  readonly undone: Readonly<Record<string, Undoing>>;
  /** Those whose drains it does not wait for. */
  readonly skipped: readonly RolloutId[];
  readonly ended?: { readonly at: number; readonly unfinished?: string | undefined };
}

export interface Promoted extends Promotion {
  readonly run: number;
  readonly images: readonly string[];
}

export interface Undoing {
  readonly phase: 'withdrawing' | 'withdrawn' | 'rollingBack' | 'rolledBack';
  readonly scaledDownAt?: number;
}

export function membersOfTrain({ stages }: TrainSpec): readonly RolloutId[] {
  return stages.flatMap(({ rollouts }) => rollouts);
}

export function isAmong(ids: readonly RolloutId[], id: RolloutId): boolean {
  return ids.some(
    (each) =>
      each.name === id.name && each.namespace === id.namespace && each.cluster === id.cluster,
  );
}

export function unfinishedRuns({ runs }: Train): readonly TrainRun[] {
  return runs.filter(({ ended }) => !ended);
}

export function nextStageOf({ spec, stage }: TrainRun): Stage | undefined {
  return spec.stages[stage];
}

/** Whether the run itself has promoted it. */
export function hasPromoted({ promoted, number }: TrainRun, id: RolloutId): boolean {
  return promoted.some(({ rollout, run }) => run === number && isAmong([rollout], id));
}

export function undoingOf({ undone }: TrainRun, id: RolloutId): Undoing | undefined {
  return undone[formatRolloutId(id)];
}

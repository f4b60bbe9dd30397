// What a member's own status says of the unfinished runs that it is in.
import type { Hash } from '../events/values';
import { hasAll } from '../rollout/decide-run';
import { imagesFor } from '../rollout/images';
import { formatRolloutId } from '../rollout/rollout-id';
import type { Rollout } from '../rollout/state';
import {
  hasPromoted,
  isAmong,
  membersOfTrain,
  unfinishedRuns,
  type Train,
  type TrainRun,
} from './state';
import { runPhaseOf, type RunStatus } from './status';

/** It tells nothing of the other members, since whoever sees this one may have no role for them. */
export interface Membership extends Pick<RunStatus, 'phase' | 'onFailure'> {
  readonly train: string;
  readonly run: number;
  /** Those of the run's that it has a container for. */
  readonly images: readonly string[];
  /** Those that have all of them. */
  readonly revisions: readonly Hash[];
  /** The run waits for its promotion. */
  readonly isAwaited: boolean;
  /** What was stable before the run promoted it. */
  readonly promotedFrom?: Hash | undefined;
}

/** Goes through the trains once, for however many rollouts are then asked about. */
export function membershipsIn(trains: readonly Train[]): (state: Rollout) => readonly Membership[] {
  const byMember = new Map<string, { train: string; run: TrainRun }[]>();
  for (const train of trains)
    for (const run of unfinishedRuns(train))
      for (const id of membersOfTrain(run.spec).map(formatRolloutId))
        byMember.set(id, [...(byMember.get(id) ?? []), { train: train.name, run }]);
  return (state) =>
    (byMember.get(formatRolloutId(state.id)) ?? []).map(({ train, run }) =>
      membershipOf(state, train, run),
    );
}

function membershipOf(state: Rollout, train: string, run: TrainRun): Membership {
  const { id, requested, revisions } = state;
  const { number, images, current, promoted } = run;
  return {
    train,
    run: number,
    phase: runPhaseOf(run),
    onFailure: run.spec.onFailure,
    images: imagesFor(state, requested, images),
    revisions: Object.keys(revisions).filter((hash) => hasAll(state, hash, images)),
    isAwaited: isAmong(current?.members ?? [], id) && !hasPromoted(run, id),
    promotedFrom: promoted.find((each) => each.run === number && isAmong([each.rollout], id))?.from,
  };
}

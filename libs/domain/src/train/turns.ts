// What trains mean to each other, and to a rollout that they have as a member.
import type { Gate } from '../events/gates';
import type { RolloutId } from '../events/values';
import { lacksApprovals } from '../gates/approval';
import { formatRolloutId } from '../rollout/rollout-id';
import {
  hasPromoted,
  isAmong,
  membersOfTrain,
  nextStageOf,
  type Train,
  type TrainRun,
  unfinishedRuns,
} from './state';

/**
 * An earlier run that must end before this one starts. Positions follow commit order, so whoever has
 * read `run` and then reads `trains` sees every earlier one. Waits go one way, so they cannot circle.
 */
export function runAhead(trains: readonly Train[], run: TrainRun): string | undefined {
  const own = new Set(membersOfTrain(run.spec).map(formatRolloutId));
  for (const train of trains) {
    const earlier = unfinishedRuns(train).find(
      ({ position, spec }) =>
        position < run.position && membersOfTrain(spec).some((id) => own.has(formatRolloutId(id))),
    );
    if (earlier) return `run ${earlier.number} of the train ${train.name}`;
  }
  return undefined;
}

/**
 * An image may come through Git at any time, so a member holds it until its stage has started, and
 * for good if its run has failed. The first of these that has one of a revision's images decides:
 * the runs that have not ended in their turn, and then the others, newest first.
 */
export function runGates(trains: readonly Train[], id: RolloutId): readonly Gate[] {
  const rank = ({ ended, position }: TrainRun): number =>
    ended ? Number.MAX_SAFE_INTEGER - position : position;
  return trains
    .flatMap(({ name, runs, isRemoved }) => (isRemoved ? [] : runs.map((run) => ({ name, run }))))
    .filter(({ run }) => isAmong(membersOfTrain(run.spec), id))
    .sort((a, b) => rank(a.run) - rank(b.run))
    .map(({ name, run }) => ({ kind: 'train', name, images: run.images, ...openingFor(run, id) }));
}

function openingFor(
  run: TrainRun,
  id: RolloutId,
): { isOpen: boolean; lacksApprovals: boolean; reason: string } {
  const { number, stop, spec, current } = run;
  const index = spec.stages.findIndex(({ rollouts }) => isAmong(rollouts, id));
  const stage = spec.stages[index]?.name;
  const isUnapproved = spec.stages
    .slice(run.stage + Number(!!current), index + 1)
    .some((each) =>
      each.gates.some((gate) => lacksApprovals(gate, each === nextStageOf(run) ? run.gates : {})),
    );
  const closed = { isOpen: false, lacksApprovals: isUnapproved };
  if (stop && !(stop.cause === 'superseded' && hasPromoted(run, id))) {
    const reason = `run ${number} has stopped; run the train again, ask for another revision, or override it`;
    return { ...closed, reason };
  }
  return index < run.stage || (index === run.stage && current)
    ? {
        isOpen: true,
        lacksApprovals: false,
        reason: `run ${number} has started the stage ${stage}`,
      }
    : { ...closed, reason: `it opens when run ${number} starts the stage ${stage}` };
}

import { inconclusiveRun, type Runs, SLOTS, wouldPass } from '../analysis/runs';
import type { Step } from '../events/config';
import type { Hash } from '../events/values';
import type { Experiment } from './experiment';
import type { Lifecycle, Release } from './lifecycle';

/** What says whether a release may move on. A rollout's state has it all. */
export type Progress = Lifecycle & {
  readonly paused: boolean;
  readonly stable?: Hash | undefined;
  readonly runs: Runs;
  readonly experiment?: Experiment | undefined;
};

export function currentStep({ release }: Progress): Step | undefined {
  return release?.steps[release.step];
}

/** A step at which a person, a timer or an analysis judges the release. */
export function isJudging(step: Step | undefined): boolean {
  return step?.kind === 'pause' || step?.kind === 'analysis' || step?.kind === 'experiment';
}

/** Why an analysis or an experiment has left the decision to a person. */
export function doubtOf({ runs, release }: Progress): string | undefined {
  return inconclusiveRun(runs)?.ended?.reason ?? release?.blocked;
}

export function isPausedOrInconclusive(progress: Progress): boolean {
  return progress.paused || doubtOf(progress) !== undefined;
}

export function isPromoting(release: Release): boolean {
  return release.step >= release.steps.length;
}

/** Passing needs evidence, so a release cannot outrun its background analysis. */
export function isClearedByAnalysis({ runs }: Progress, release: Release): boolean {
  const isLeavingSteps = release.step >= release.steps.length - 1;
  return SLOTS.every((slot) => {
    const run = runs[slot];
    if (!run || run.abandoned || run.ended?.verdict === 'Successful') return true;
    if (run.ended || slot !== 'background') return false;
    return !isLeavingSteps || wouldPass(run);
  });
}

// Ends a release's step once the world has caught up with it and nothing holds it, and promotes after the last.
import { advanceExperiment } from './experiment';
import type { Release } from '../release/lifecycle';
import {
  currentStep,
  doubtOf,
  isClearedByAnalysis,
  isJudging,
  isPausedOrInconclusive,
  isPromoting,
} from '../release/progress';
import { nameOf, PAUSED } from '../rollout/names';
import { wiringOf } from '../rollout/state';
import { layoutOf } from '../spec/layout';
import { otherLane } from '../spec/split';
import type { PlanContext } from '../strategies/goal';
import { duration } from '../support/words';
import { record, wait, type Moves } from '../world/moves';
import { settleMs, type View } from '../world/view';
import { watchDeadline } from './alarms';
import { endBackground, startAnalyses } from './analyse';
import { leaveHeldStep, stopAtGates } from './gates';
import { hasItsPods, isBehindItsBalancers, isRoutedAsWanted } from './in-place';

export function* advanceRelease(ctx: PlanContext, release: Release): Moves {
  const { state } = ctx;
  if (!release.held) return yield* stopAtGates(ctx, endStep(ctx, release));
  const pause = isPausedOrInconclusive(state) && pauseOf(ctx, release);
  if (!pause) return yield* leaveHeldStep(ctx, release, release.held);
  yield wait('pause', `paused on ${nameOf(state, release.revision)}`, pause.reason, pause.until);
}

function* endStep(ctx: PlanContext, release: Release): Moves {
  const { state } = ctx;
  const { revision } = release;
  const isInPlace =
    isRoutedAsWanted(ctx) &&
    hasItsPods(ctx, revision) &&
    (yield* isInForce(ctx, release)) &&
    (state.stable !== undefined || (yield* isBehindItsBalancers(ctx, revision)));
  // A pause can hold back a step's traffic, and its analysis must wait for that.
  const isStarted = yield* startAnalyses(
    ctx,
    release,
    isInPlace && !(isPausedOrInconclusive(state) && isPromoting(release)),
  );
  const pause = pauseOf(ctx, release);
  if (pause)
    return yield wait('pause', `paused on ${nameOf(state, revision)}`, pause.reason, pause.until);
  const step = currentStep(state);
  if (step?.kind === 'experiment') {
    // A background analysis that has yet to pass must not be outrun by the last step.
    const mayEnd = isStarted && isClearedByAnalysis(state, release);
    if (yield* advanceExperiment(ctx, release, step, { isInPlace, mayEnd }))
      yield* watchDeadline(ctx, release);
    return;
  }
  // A timed pause that has run out is over, whatever has become of the pods meanwhile.
  if (!isStarted || (!isInPlace && step?.kind !== 'pause'))
    return yield* watchDeadline(ctx, release);
  if (!isClearedByAnalysis(state, release)) return;
  if (!isPromoting(release))
    return yield record({ type: 'StepCompleted', index: release.step, skipped: false });
  const { home } = state.intent;
  const swaps = state.stable && layoutOf(wiringOf(state)).swaps;
  yield record(...endBackground(state), {
    type: 'ReleasePromoted',
    revision,
    home: swaps ? otherLane(home) : home,
  });
}

/** Why the release stays where it is, for a person or a timer. */
function pauseOf(
  { state, now }: View,
  release: Release,
): { reason: string; until: number } | undefined {
  const doubt = doubtOf(state);
  if (doubt) return { reason: `${doubt}; promote or abort it`, until: Infinity };
  if (state.paused && state.stable) return { reason: PAUSED, until: Infinity };
  const step = currentStep(state);
  if (step?.kind !== 'pause') return undefined;
  const until = release.stepAt + (step.durationMs ?? Infinity);
  const reason =
    step.durationMs === undefined ? 'waits for a promotion' : `lasts ${duration(step.durationMs)}`;
  return now < until ? { reason: `step ${release.step + 1} ${reason}`, until } : undefined;
}

/** A rule that has been read back takes a while to carry requests, which matters to whoever judges them. */
function* isInForce(ctx: PlanContext, release: Release): Moves<boolean> {
  const stage = ctx.state.intent.traffic?.stage;
  const isReadBack = ctx.seen.routes.some(({ readBack }) => readBack);
  if (stage?.name !== 'verified' || !isReadBack || !ctx.state.stable) return true;
  const isJudged =
    isPromoting(release) || release.steps.slice(release.step, release.step + 2).some(isJudging);
  const until = stage.at + settleMs(ctx);
  if (!isJudged || until <= ctx.now) return true;
  yield { wakeAt: until };
  return false;
}

import { inconclusiveRun } from '../analysis';
import { layoutOf } from '../layout';
import { isGate, isHeld, wiringOf, type Release } from '../rollout';
import { otherLane } from '../split';
import { duration, nameOf } from '../words';
import { endBackground, isClearedByAnalysis, startAnalyses } from './analyse';
import { watchDeadline } from './deadline';
import { isPromoting, type PlanContext } from './goal';
import { hasItsPods, isBehindItsBalancers, isRoutedAsWanted } from './in-place';
import { record, wait, type Moves } from './moves';
import { settleMs } from './view';

export function* advanceRelease(ctx: PlanContext, release: Release): Moves {
  const { state } = ctx;
  const { revision } = release;
  const step = release.steps[release.step];
  const isInPlace =
    isRoutedAsWanted(ctx) &&
    hasItsPods(ctx, revision) &&
    (yield* isInForce(ctx, release)) &&
    (state.stable !== undefined || (yield* isBehindItsBalancers(ctx, revision)));
  // A pause can hold back a step's traffic, and its analysis must wait for that.
  const isStarted = yield* startAnalyses(
    ctx,
    release,
    isInPlace && !(isHeld(state) && isPromoting(release)),
  );
  const isCleared = isStarted && isClearedByAnalysis(state, release);
  const doubt = inconclusiveRun(state.runs)?.ended?.reason;
  const activity = `paused on ${nameOf(state, revision)}`;
  const completed = record({ type: 'StepCompleted', index: release.step, skipped: false });
  if (doubt) {
    yield wait('pause', activity, `${doubt}; promote or abort it`, Infinity);
  } else if (state.paused && state.stable) {
    yield wait(
      'pause',
      activity,
      'the rollout is paused until it is resumed or promoted',
      Infinity,
    );
  } else if (step?.kind === 'pause' && ctx.now < release.stepAt + (step.durationMs ?? Infinity)) {
    const { durationMs } = step;
    const reason =
      durationMs === undefined ? 'waits for a promotion' : `lasts ${duration(durationMs)}`;
    yield wait(
      'pause',
      activity,
      `step ${release.step + 1} ${reason}`,
      release.stepAt + (durationMs ?? Infinity),
    );
  } else if (!isStarted || (!isInPlace && step?.kind !== 'pause')) {
    yield* watchDeadline(ctx, release);
  } else if (isCleared && isPromoting(release)) {
    const { home } = state.intent;
    const swaps = state.stable && layoutOf(wiringOf(state)).swaps;
    yield record(...endBackground(state), {
      type: 'ReleasePromoted',
      revision,
      home: swaps ? otherLane(home) : home,
    });
  } else if (isCleared) yield completed;
}

/** A rule that has been read back takes a while to carry requests, which matters to whoever judges them. */
function* isInForce(ctx: PlanContext, release: Release): Moves<boolean> {
  const stage = ctx.state.intent.traffic?.stage;
  const isReadBack = ctx.seen.routes.some(({ readBack }) => readBack);
  if (stage?.name !== 'verified' || !isReadBack || !ctx.state.stable) return true;
  const isJudged =
    isPromoting(release) || release.steps.slice(release.step, release.step + 2).some(isGate);
  const until = stage.at + settleMs(ctx);
  if (!isJudged || until <= ctx.now) return true;
  yield { wakeAt: until };
  return false;
}

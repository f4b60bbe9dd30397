import { inconclusiveRun } from '../analysis';
import { layoutOf } from '../layout';
import { isGate, isHeld, sizeOf, wiringOf, type Release, type Rollout } from '../rollout';
import { otherLane } from '../split';
import { duration, nameOf } from '../words';
import { endBackground, isClearedByAnalysis, startAnalyses } from './analyse';
import { isPromoting, type Situation } from './goal';
import { hasItsPods, isRoutedAsWanted } from './in-place';
import { record, wait, type Moves } from './moves';
import { readyPods, settleMs } from './view';

export function* advanceRelease(s: Situation, release: Release): Moves {
  const { state } = s;
  const { revision } = release;
  const step = release.steps[release.step];
  const isInPlace =
    isRoutedAsWanted(s) && hasItsPods(s, revision) && (yield* isInForce(s, release));
  // A pause can hold back a step's traffic, and its analysis must wait for that.
  const isStarted = yield* startAnalyses(
    s,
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
  } else if (step?.kind === 'pause' && s.now < release.stepAt + (step.durationMs ?? Infinity)) {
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
    // Time spent on an analysis is no lack of progress.
    if (!isStarted || step?.kind !== 'analysis') yield* watchDeadline(s, release);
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
function* isInForce(s: Situation, release: Release): Moves<boolean> {
  const stage = s.state.intent.traffic?.stage;
  const isReadBack = s.seen.routes.some(({ readBack }) => readBack);
  if (stage?.name !== 'verified' || !isReadBack || !s.state.stable) return true;
  const isJudged =
    isPromoting(release) || release.steps.slice(release.step, release.step + 2).some(isGate);
  const until = stage.at + settleMs(s);
  if (!isJudged || until <= s.now) return true;
  yield { wakeAt: until };
  return false;
}

/** Rule 3: a deadline raises the alarm, or starts the way back. It never hurries a step. */
function* watchDeadline(s: Situation, release: Release): Moves {
  const { state, now } = s;
  const { progressDeadlineMs, progressDeadlineAbort } = state.config.settings;
  const { revision } = release;
  // Once the pods are there, part of any wait is Sluice's own, and no fault of the release.
  const arePodsThere = readyPods(s, revision).length >= sizeOf(state, revision);
  const deadline = release.progressAt + progressDeadlineMs + (arePodsThere ? settleMs(s) : 0);
  if (now < deadline) yield { wakeAt: deadline };
  else if (!release.overdue) yield record({ type: 'DeadlineExceeded', revision });
  else if (progressDeadlineAbort && state.stable) {
    yield record({ type: 'ReleaseAborted', revision, reason: describeOverdue(state) });
  }
}

export function describeOverdue({ config }: Rollout): string {
  return `it made no progress for ${duration(config.settings.progressDeadlineMs)}`;
}

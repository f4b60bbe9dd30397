import { inconclusiveRun } from '../analysis';
import { layoutOf } from '../layout';
import { amountOf } from '../replicas';
import { isGate, isHeld, isOnly, revisionOf, sizeOf, wiringOf, revisionOn } from '../rollout';
import type { Hash, Release, Rollout, Waiting } from '../rollout';
import { LANES, otherLane, reaches } from '../split';
import { duration, nameOf } from '../words';
import { endBackground, isClearedByAnalysis, startAnalyses } from './analyse';
import { capacityOf } from './capacity';
import { isPromoting, type Situation } from './goal';
import { record, wait, type Moves } from './moves';
import { retainedUntil } from './retention';
import { targetSize } from './sizing';
import { sameSplit } from './traffic-shift';
import { hasServingPod, isDead, isDrained, isSelectorWritten, isSteady, laneHolds } from './view';
import {
  freezeOnWaiting,
  isChangingWiring,
  membersOf,
  readyPods,
  selectsOf,
  settleMs,
  type View,
} from './view';

/** A revision that came during a freeze takes over when it ends, as it would have done at once. */
export function* heedFreeze(view: View, waiting: Waiting): Moves {
  const { state } = view;
  const freeze = freezeOnWaiting(view);
  if (freeze) {
    const activity = `holding ${nameOf(state, waiting.revision)}`;
    yield wait('freeze', activity, `there is a freeze: ${freeze.reason}`, freeze.until ?? Infinity);
  } else if (state.release && state.config.settings.onNewRevision === 'supersede') {
    yield record({ type: 'ReleaseSuperseded', revision: state.release.revision });
  }
}

/** Rule 4: a waiting revision starts when the lane that it will use has drained. */
export function* startRelease(s: Situation, waiting: Waiting): Moves {
  const { state, goal } = s;
  const activity = `holding ${nameOf(state, waiting.revision)}`;
  if (isChangingWiring(s) || freezeOnWaiting(s)) return;
  if (state.paused) {
    yield wait('pause', activity, 'the rollout is paused until it is promoted', Infinity);
    return;
  }
  const { home } = state.intent;
  const spare = otherLane(home);
  const laneIsFree = isDrained(s, spare) || laneHolds(s, spare, waiting.revision);
  if (!goal.split || (laneHolds(s, home, goal.stable) && laneIsFree)) {
    const { steps, analyses = {} } = state.config;
    const course =
      waiting.full || isWayBack(s, waiting.revision) ? { steps: [] } : { steps, analyses };
    yield record({ type: 'ReleaseStarted', revision: waiting.revision, ...course });
  }
  yield* replaceDeadFallback(s, waiting);
}

/** A return within `rollbackWindow`, or to a blue-green revision that is still warm, has no steps. */
function isWayBack(s: Situation, revision: Hash): boolean {
  const { state } = s;
  const { firstNumber, retired } = revisionOf(state, revision);
  // One that was never stable has earned no short cut.
  if (retired?.as !== 'replaced') return false;
  const isWarm = retainedUntil(s, revision) > s.now;
  if (isWarm && wiringOf(state).kind === 'blueGreen') return true;
  const stableNumber = revisionOf(state, s.goal.stable).firstNumber;
  const between = Object.values(state.revisions).filter(
    (other) => other.firstNumber > firstNumber && other.firstNumber < stableNumber,
  );
  return firstNumber < stableNumber && between.length < state.config.settings.rollbackWindow;
}

/** Rule 7: when only the other lane can serve, it becomes the fallback and the dead one is reused. */
function* replaceDeadFallback(s: Situation, waiting: Waiting): Moves {
  const { state, goal } = s;
  if (!isDead(s, goal.stable)) return;
  const splits = [state.intent.traffic?.split, ...s.seen.routes.map(({ seen }) => seen)];
  const lane = LANES.find((each) => {
    const revision = revisionOn(s.state, each);
    const isNeeded =
      each === state.intent.home || splits.some((split) => split && reaches(split, each));
    return isNeeded && revision && revision !== goal.stable && hasServingPod(s, revision);
  });
  const revision = lane && revisionOn(s.state, lane);
  if (!lane || !revision) return;
  const sureAt = waiting.since + settleMs(s);
  if (s.now < sureAt) yield { wakeAt: sureAt };
  else
    yield record({
      type: 'FallbackReplaced',
      revision,
      home: layoutOf(wiringOf(state)).swaps ? lane : 'a',
    });
}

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
    yield wait('pause', activity, 'the rollout is paused until it is promoted', Infinity);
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

/** The weights are verified, and each Service that the goal needs selects what it should. */
export function isRoutedAsWanted(s: Situation): boolean {
  const { state, goal } = s;
  const { traffic, home } = state.intent;
  if (goal.split && !(traffic?.stage.name === 'verified' && sameSplit(traffic.split, goal.split)))
    return false;
  return membersOf(s).every((member) => {
    const wanted = goal.selects[member.backend];
    // A dead stable cannot be pointed at, and its fix does not wait for that.
    const matters = goal.candidate
      ? wanted === goal.candidate
      : member.place === home || member.place === 'active';
    if (!matters && (state.stable || wanted === undefined)) return true;
    return (
      wanted !== undefined &&
      isOnly(selectsOf(s, member), wanted) &&
      isSelectorWritten(s, member.backend)
    );
  });
}

function hasItsPods(s: Situation, revision: Hash): boolean {
  const { state, goal } = s;
  const size = goal.candidate ? goal.counts.canary : goal.counts.stable;
  const threshold = state.config.settings.replicaProgressThreshold;
  const needed = threshold ? Math.min(size, amountOf(threshold, size, 'up')) : size;
  if (
    sizeOf(state, revision) < size ||
    !isSteady(s, revision) ||
    readyPods(s, revision).length < needed
  )
    return false;
  const { kind } = wiringOf(state);
  if (kind === 'blueGreen' && state.release && isPromoting(state.release)) {
    return membersOf(s, 'active').every((member) => isOnly(selectsOf(s, member), revision));
  }
  return (
    kind !== 'basic' || needed < size || sizeOf(state, goal.stable) <= targetSize(s, goal.stable)
  );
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

/** Proves the fallback's pods while AWS answers, so that the way back does not depend on it. */
export function* proveFallback(s: Situation): Moves {
  const { state, goal } = s;
  const revision = goal.stable;
  const pods = readyPods(s, revision).length;
  if (pods < sizeOf(state, revision)) return;
  for (const member of [...membersOf(s, state.intent.home), ...membersOf(s, 'active')]) {
    const { backend } = member;
    if (!isSelectorWritten(s, backend) || selectsOf(s, member)[0] !== revision) continue;
    yield* capacityOf(s, { backend, revision, pods, live: true, returning: true });
  }
}

// Whether the world has caught up with the goal, so that a step may be judged or left.
import { amountOf } from '../replicas';
import { isOnly, sizeOf, wiringOf, type Hash } from '../rollout';
import { sameSplit } from '../split';
import { nameOf } from '../words';
import { capacityOf } from './capacity';
import { isPromoting, type Situation } from './goal';
import { wait, type Moves } from './moves';
import { isBehind, isRolling } from './reach';
import { leastSize } from './replace-pods';
import { availablePods } from './rolling';
import { isSelectorWritten, isSteady, membersOf, readyPods, selectsOf } from './view';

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

export function hasItsPods(s: Situation, revision: Hash): boolean {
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
    kind !== 'basic' || needed < size || sizeOf(state, goal.stable) <= leastSize(s, goal.stable)
  );
}

/** A target starts as `initial`. A first release has no step that would wait for more, and is not done yet. */
export function* isBehindItsBalancers(s: Situation, revision: Hash): Moves<boolean> {
  const serving = [...membersOf(s, s.state.intent.home), ...membersOf(s, 'active')];
  const backends = [...serving.map(({ backend }) => backend), ...Object.keys(s.seen.unnamed)];
  for (const backend of backends.filter((each) => s.seen.balanced.includes(each))) {
    if (!readyPods(s, revision).some((pod) => isBehind(s, backend, pod))) continue;
    const capacity = yield* capacityOf(s, {
      backend,
      revision,
      pods: 1,
      live: false,
      returning: false,
    });
    if (capacity.pods > 0) continue;
    yield wait('verify', `starting ${nameOf(s.state, revision)}`, capacity.reason, capacity.until);
    return false;
  }
  return true;
}

/** Proves the fallback's pods while AWS answers, so that the way back does not depend on it. */
export function* proveFallback(s: Situation): Moves {
  const { state, goal } = s;
  const revision = goal.stable;
  const pods = readyPods(s, revision).length;
  if (pods < sizeOf(state, revision)) return;
  if (isRolling(s)) yield* availablePods(s, revision);
  for (const member of [...membersOf(s, state.intent.home), ...membersOf(s, 'active')]) {
    const { backend } = member;
    if (!isSelectorWritten(s, backend) || selectsOf(s, member)[0] !== revision) continue;
    yield* capacityOf(s, { backend, revision, pods, live: true, returning: true });
  }
}

// Whether the world has caught up with the goal, so that a step may be judged or left.
import { amountOf } from '../replicas';
import { isOnly, sizeOf, wiringOf, type Hash } from '../rollout';
import { sameSplit } from '../split';
import { nameOf } from '../words';
import { capacityOf } from './capacity';
import { isPromoting, type PlanContext } from './goal';
import { wait, type Moves } from './moves';
import { isBehind, isRolling } from './reach';
import { leastSize } from './replace-pods';
import { availablePods } from './rolling';
import { isSelectorWritten, isSteady, membersOf, readyPods, selectsOf } from './view';

/** The weights are verified, and each Service that the goal needs selects what it should. */
export function isRoutedAsWanted(ctx: PlanContext): boolean {
  const { state, goal } = ctx;
  const { traffic, home } = state.intent;
  if (goal.split && !(traffic?.stage.name === 'verified' && sameSplit(traffic.split, goal.split)))
    return false;
  return membersOf(ctx).every((member) => {
    const wanted = goal.selects[member.backend];
    // A dead stable cannot be pointed at, and its fix does not wait for that.
    const matters = goal.candidate
      ? wanted === goal.candidate
      : member.place === home || member.place === 'active';
    if (!matters && (state.stable || wanted === undefined)) return true;
    return (
      wanted !== undefined &&
      isOnly(selectsOf(ctx, member), wanted) &&
      isSelectorWritten(ctx, member.backend)
    );
  });
}

export function hasItsPods(ctx: PlanContext, revision: Hash): boolean {
  const { state, goal } = ctx;
  const size = goal.candidate ? goal.counts.canary : goal.counts.stable;
  const threshold = state.config.settings.replicaProgressThreshold;
  const needed = threshold ? Math.min(size, amountOf(threshold, size, 'up')) : size;
  if (
    sizeOf(state, revision) < size ||
    !isSteady(ctx, revision) ||
    readyPods(ctx, revision).length < needed
  )
    return false;
  const { kind } = wiringOf(state);
  if (kind === 'blueGreen' && state.release && isPromoting(state.release)) {
    return membersOf(ctx, 'active').every((member) => isOnly(selectsOf(ctx, member), revision));
  }
  return (
    kind !== 'basic' || needed < size || sizeOf(state, goal.stable) <= leastSize(ctx, goal.stable)
  );
}

/** A target starts as `initial`. A first release has no step that would wait for more, and is not done yet. */
export function* isBehindItsBalancers(ctx: PlanContext, revision: Hash): Moves<boolean> {
  const serving = [...membersOf(ctx, ctx.state.intent.home), ...membersOf(ctx, 'active')];
  const backends = [...serving.map(({ backend }) => backend), ...Object.keys(ctx.seen.unnamed)];
  for (const backend of backends.filter((each) => ctx.seen.balanced.includes(each))) {
    if (!readyPods(ctx, revision).some((pod) => isBehind(ctx, backend, pod))) continue;
    const capacity = yield* capacityOf(ctx, {
      backend,
      revision,
      pods: 1,
      alreadyServing: false,
      returning: false,
    });
    if (capacity.pods > 0) continue;
    yield wait(
      'verify',
      `starting ${nameOf(ctx.state, revision)}`,
      capacity.reason,
      capacity.until,
    );
    return false;
  }
  return true;
}

/** Proves the fallback's pods while AWS answers, so that the way back does not depend on it. */
export function* proveFallback(ctx: PlanContext): Moves {
  const { state, goal } = ctx;
  const revision = goal.stable;
  const pods = readyPods(ctx, revision).length;
  if (pods < sizeOf(state, revision)) return;
  if (isRolling(ctx)) yield* availablePods(ctx, revision);
  for (const member of [...membersOf(ctx, state.intent.home), ...membersOf(ctx, 'active')]) {
    const { backend } = member;
    if (!isSelectorWritten(ctx, backend) || selectsOf(ctx, member)[0] !== revision) continue;
    yield* capacityOf(ctx, { backend, revision, pods, alreadyServing: true, returning: true });
  }
}

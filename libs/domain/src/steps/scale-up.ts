// The scale-up step.
// Moves: at once, since more pods harm nothing. With no router, only within `maxSurge`.
// Writes: a ReplicaSet's replicas, after `ScaledUp`.
// Undone by: a scale-down, once no request can need the pods.
import { experimentGroupOf } from '../release/experiment';
import type { Hash } from '../events/values';
import { namesRevision } from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { sizeOf } from '../rollout/state';
import { describeReadiness } from '../safety/capacity';
import { isSelectorWritten } from '../safety/fencing';
import type { PlanContext } from '../strategies/goal';
import { wait, type Moves } from '../world/moves';
import { livePods, membersOf, readyPods, selectsOf, type View } from '../world/view';
import { groupsInPlay, resize } from './pods/replica-sets';
import { roomToGrow, sizeToKeep } from './pods/rolling-budget';
import { sizeStillNeeded, sizeWithSurge } from './pods/sizing';
import { isNarrowingTo } from './selector-switch';

export function* scaleUp(ctx: PlanContext): Moves {
  yield* recallScaleDowns(ctx);
  for (const { revision, role } of groupsInPlay(ctx)) {
    const rolls = ctx.goal.isRolling && role !== 'experiment';
    const size = sizeOf(ctx.state, revision);
    const target = sizeWithSurge(ctx, revision);
    const next =
      rolls && size < target ? Math.min(target, size + roomToGrow(ctx, revision)) : target;
    if (next > size && !awaitsSelector(ctx, revision)) yield resize(ctx, revision, next);
    yield* awaitMinReady(ctx, revision);
    const ready = readyPods(ctx, revision).length;
    if (ready < Math.min(size, target) && role !== 'old') {
      const reason = describeReadiness(ctx, revision, ready, Math.min(size, target));
      yield wait('scale-up', `scaling up ${nameOf(ctx.state, revision)}`, reason);
    }
  }
}

/** A worker may die between a decision and its write, and the next one finds another world. */
function* recallScaleDowns(ctx: PlanContext): Moves {
  for (const revision of Object.keys(ctx.state.intent.sizes)) {
    const rolls = ctx.goal.isRolling && !experimentGroupOf(ctx.state, revision);
    const size = rolls ? sizeToKeep(ctx, revision) : sizeStillNeeded(ctx, revision);
    if (size !== undefined) yield resize(ctx, revision, size);
  }
}

/** No watch tells of a pod that has been Ready for long enough. */
function* awaitMinReady(view: View, revision: Hash): Moves {
  const minReadyMs = view.state.config.settings.minReadySeconds * 1000;
  for (const { readySince = -Infinity } of minReadyMs ? livePods(view, revision) : []) {
    if (readySince + minReadyMs > view.now) yield { wakeAt: readySince + minReadyMs };
  }
}

/** A pod gets its readiness gates at birth, from the Services that select it then. */
function awaitsSelector(ctx: PlanContext, revision: Hash): boolean {
  return (
    revision === ctx.goal.candidate &&
    membersOf(ctx).some(
      (member) =>
        namesRevision(selectsOf(ctx, member), revision) &&
        !isSelectorWritten(ctx, member.backend) &&
        // A pair that is being narrowed to it selects it already, and may be waiting for these pods.
        !isNarrowingTo(ctx, member, revision),
    )
  );
}

// Rule 1 for a restart: a pod goes only once the others can carry its requests, and one at a time.
import type { Hash } from '../../events/values';
import { includes } from '../../rollout/intent';
import { nameOf } from '../../rollout/names';
import { sizeOf } from '../../rollout/state';
import { capacityOf } from '../../safety/capacity';
import { isExposed } from '../../safety/drain';
import { isOverQuota, podsToMakeRoom } from '../../safety/fallback';
import { isEvicting, isSteady } from '../../safety/fencing';
import { unnamedBackendsOf } from '../../safety/reachability';
import type { PlanContext } from '../../strategies/goal';
import { count } from '../../support/words';
import { degraded, record, wait, type Moves } from '../../world/moves';
import type { PodFact } from '../../world/observation';
import { membersOf, readyPods, selectsOf, type View } from '../../world/view';
import { drainStarted, needsDrain } from './drain-pods';
import { CREATION_TIME_STEP_MS, isOrphaned, podsToReplace, whyOutdated } from './outdated-pods';
import { sparePods } from './rolling-budget';
import { leastSize, targetSize } from './sizing';

export function* replacePods(ctx: PlanContext): Moves {
  const { restartAt = -Infinity } = ctx.state;
  if (ctx.now < restartAt + CREATION_TIME_STEP_MS)
    yield { wakeAt: restartAt + CREATION_TIME_STEP_MS };
  for (const revision of [ctx.goal.stable, ctx.goal.candidate ?? []].flat()) {
    const outdated = podsToReplace(ctx, revision);
    // One that is being evicted, or can never be Ready, covers for no other, so it goes before them.
    const pod =
      outdated.find((each) => !each.containersReady) ??
      outdated.find((each) => isEvicting(ctx, each)) ??
      outdated.find((each) => isOrphaned(ctx, each)) ??
      outdated[0];
    const cause = pod && whyOutdated(ctx, pod);
    // A revision that is above its size is being kept for the sake of others. Let it shrink first.
    const size = sizeOf(ctx.state, revision);
    if (!pod || !cause || size === 0 || size > leastSize(ctx, revision)) continue;
    const activity = `replacing the pods of ${nameOf(ctx.state, revision)}`;
    if (pod.containersReady && !(yield* isCovered(ctx, revision, pod, activity))) continue;
    const drains = pod.containersReady && needsDrain(ctx, pod);
    if (drains && !(yield* isWithinDisruptionBudget(ctx, pod, activity))) return;
    if (!isEvicting(ctx, pod))
      yield record({ type: 'PodReplaced', pod: pod.name, revision, cause, ...pendingOf(ctx) });
    if (drains) yield record(drainStarted(ctx, revision, [pod]));
    yield { effect: { kind: 'evictPod', pod: pod.name } };
    yield wait('scale-down', activity, `${count(outdated.length, 'pod')} to go`);
    // One at a time, across both revisions.
    return;
  }
}

/** A pod that has drained is deleted and not evicted, so its budgets are asked before it begins to. */
function* isWithinDisruptionBudget(view: View, pod: PodFact, activity: string): Moves<boolean> {
  if (isEvicting(view, pod)) return true;
  yield { probe: { kind: 'eviction', pod: pod.name } };
  const reading = view.seen.evictions?.[pod.name];
  if (reading?.known === false) yield wait('blocked', activity, reading.reason);
  return reading?.known === true;
}

/** Only the event can tell the fold which earlier evictions have yet to land. */
function pendingOf(view: View): { pending?: readonly string[] } {
  const pods = view.seen.pods.filter((pod) => !pod.terminating && isEvicting(view, pod));
  return pods.length > 0 ? { pending: pods.map(({ name }) => name) } : {};
}

/** Rule 7: with no room for a replacement, under a full quota, a pod goes first. Never the last. */
function podsToKeep(ctx: PlanContext, revision: Hash): number {
  const size = targetSize(ctx, revision);
  if (!isOverQuota(ctx, revision)) return size;
  return Math.max(1, size - podsToMakeRoom(ctx));
}

/** Rule 1: the pods that take over from this one have settled behind everything that reaches it. */
function* isCovered(
  ctx: PlanContext,
  revision: Hash,
  pod: PodFact,
  activity: string,
): Moves<boolean> {
  const pods = podsToKeep(ctx, revision);
  const among = (other: PodFact): boolean => other !== pod;
  if (!isSteady(ctx, revision) || readyPods(ctx, revision).filter(among).length < pods) {
    const refusal = ctx.seen.replicaSets[revision]?.trouble;
    const reason = refusal
      ? `a replacement cannot be made (${refusal})`
      : 'a replacement is not ready yet';
    const isStuck = targetSize(ctx, revision) === 1 && isOverQuota(ctx, revision);
    yield isStuck
      ? degraded(activity, `${reason}; raise the quota, or delete the only pod yourself`)
      : wait('scale-up', activity, reason);
    return false;
  }
  // A rolling release may have counted on the surge, and given up another pod for it already.
  const isInBudget =
    !ctx.goal.isRolling ||
    pods < targetSize(ctx, revision) ||
    (yield* sparePods(ctx)) >= Number(!isEvicting(ctx, pod));
  if (!isInBudget) {
    yield wait('scale-up', activity, 'too few other pods have settled');
    return false;
  }
  const members = membersOf(ctx).filter(
    (member) => isExposed(ctx, member) && includes(selectsOf(ctx, member), revision),
  );
  let covered = true;
  // Behind any other, a pod has been Ready for as long as behind its own lane.
  const unnamed = unnamedBackendsOf(ctx, revision).filter(
    (backend) => members.length === 0 || ctx.seen.balanced.includes(backend),
  );
  for (const backend of [...members.map((member) => member.backend), ...unnamed]) {
    const capacity = yield* capacityOf(ctx, {
      backend,
      revision,
      pods,
      among,
      alreadyServing: false,
      returning: false,
    });
    if (capacity.pods >= pods) continue;
    yield wait('scale-up', activity, capacity.reason, capacity.until);
    covered = false;
  }
  return covered;
}

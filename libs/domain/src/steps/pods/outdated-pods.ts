// Which pods have to be replaced by others of the same revision. replace-pods.ts does it.
import type { Hash } from '../../events/values';
import { includes } from '../../rollout/intent';
import { isEvicting, isSelectorWritten } from '../../safety/fencing';
import { staysOutOf } from '../../safety/reachability';
import { amountOf } from '../../spec/replicas';
import type { PlanContext } from '../../strategies/goal';
import type { PodFact } from '../../world/observation';
import { livePods, type View } from '../../world/view';

// Creation times are whole seconds. Acting sooner would count the replacements as outdated too.
export const CREATION_TIME_STEP_MS = 1000;

export function whyOutdated(view: View, pod: PodFact): 'restart' | 'orphaned' | undefined {
  const { restartAt = -Infinity, standing } = view.state;
  const isCalledOff = standing === 'removing' && !isEvicting(view, pod);
  const isDue = view.now >= restartAt + CREATION_TIME_STEP_MS && !isCalledOff;
  if (isDue && pod.createdAt <= restartAt) return 'restart';
  return isOrphaned(view, pod) || isEvicting(view, pod) ? 'orphaned' : undefined;
}

/** A gate never passes once its Service has stopped selecting the pod, by a switch or by a change of role. */
export function isOrphaned(view: View, pod: PodFact): boolean {
  return pod.pendingGates.some((gate) => {
    const backend = view.seen.gates[gate] ?? '';
    const selection = view.state.intent.selections[backend];
    if (!selection) return staysOutOf(view, backend, pod);
    return isSelectorWritten(view, backend) && !includes(selection.selects, pod.revision);
  });
}

/** Only revisions with a future are worth new pods. */
export function hasFuture({ goal }: PlanContext, revision: Hash): boolean {
  return revision === goal.stable || revision === goal.candidate;
}

export function podsToReplace(ctx: PlanContext, revision: Hash): readonly PodFact[] {
  if (!hasFuture(ctx, revision)) return [];
  return livePods(ctx, revision).filter((pod) => whyOutdated(ctx, pod));
}

/** Replacements come first, `maxUnavailable` at a time, so that no pod is ever missing. */
export function surgeFor(ctx: PlanContext, revision: Hash): number {
  const batch = amountOf(ctx.state.config.settings.maxUnavailable, ctx.state.replicas, 'down');
  const serving = podsToReplace(ctx, revision).filter((pod) => pod.containersReady);
  // These cover for no other pod, so none of them could go until each has its replacement.
  const uncounted = serving.filter((pod) => isEvicting(ctx, pod) || isOrphaned(ctx, pod));
  return Math.min(serving.length, Math.max(1, batch, uncounted.length));
}

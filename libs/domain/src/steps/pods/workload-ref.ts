// A `workloadRef`: following its template, and taking over from its pods.
import type { WorkloadRef } from '../../events/config';
import { includes } from '../../rollout/intent';
import { isHeldAgainstGit } from '../../rollout/object-reading';
import { policyNow, requestRevision } from '../../rollout/request-revision';
import { revisionOf } from '../../rollout/state';
import { capacityOf } from '../../safety/capacity';
import { isSelectorWritten } from '../../safety/fencing';
import { unnamedBackendsOf } from '../../safety/reachability';
import { sameTemplate } from '../../spec/same-template';
import type { PlanContext } from '../../strategies/goal';
import { fingerprint } from '../../support/fingerprint';
import { record, wait, type Moves } from '../../world/moves';
import { WORKLOAD, type WorkloadFact } from '../../world/observation';
import { membersOf, readyPods, reservedPods, selectsOf, type View } from '../../world/view';
import { drainSurplus } from './drain-pods';

/** The `workloadRef` object and the log mirror each other: whichever changed last is followed. */
export function* followWorkload(view: View, fact: WorkloadFact): Moves {
  const { state } = view;
  const { template, selector, signature } = fact;
  const { followed } = state;
  const seen = fingerprint(template);
  if (seen !== followed?.template || signature !== followed.signature) {
    const isOwn = followed && signature !== followed.signature && signature?.startsWith(seen);
    // A change that is already in the cluster cannot be refused, so `reject` queues it.
    const { namespaceFreeze, gates } = view.seen.releaseGates ?? {};
    const policy = policyNow(state, { namespaceFreeze, gates, now: view.now, isSynced: true });
    const isEdit = !isOwn && (seen !== followed?.template || signature !== undefined);
    const requested = isEdit ? requestRevision(state, template, policy) : [];
    yield record(
      { type: 'WorkloadFollowed', template: seen, selector, signature },
      ...(requested === 'rejected' ? [] : requested),
    );
  }
  const wanted = state.requested && revisionOf(state, state.requested).template;
  if (!wanted || sameTemplate(wanted, template) || isHeldAgainstGit(state)) return;
  const write = { template: wanted, signature: `${fingerprint(wanted)}@${state.version}` };
  yield { effect: { kind: 'writeWorkload', ...write } };
}

/**
 * The stable revision takes over from the Deployment's own pods, which go once it can do without.
 * The size is worked out anew before each write: one that was recorded earlier may rest on pods that
 * have died since, as when someone scales the Deployment up again to stand in for them.
 */
export function* retireWorkload(ctx: PlanContext, ref: WorkloadRef, workload: WorkloadFact): Moves {
  const { state } = ctx;
  // They are left from a handover that was called off, and would hide a probe of the user's own.
  if (workload.hasAdditions && workload.replicas + reservedPods(ctx, WORKLOAD) === 0)
    yield { effect: { kind: 'writeWorkload', additions: undefined } };
  if (ref.scaleDown === 'never' || workload.replicas === 0) return;
  if (ref.scaleDown === 'onsuccess' && !state.stable) return;
  const replicas = Math.min(workload.replicas, yield* podsStillNeeded(ctx));
  if (replicas !== Math.min(workload.replicas, state.intent.workloadReplicas ?? Infinity))
    yield record({ type: 'WorkloadScaledDown', replicas });
  if (replicas < workload.replicas) {
    yield* drainSurplus(ctx, WORKLOAD, replicas, workload.replicas);
    yield { effect: { kind: 'writeWorkload', replicas: replicas + reservedPods(ctx, WORKLOAD) } };
  }
  yield wait(
    'scale-down',
    `taking over from ${ref.source} ${ref.name}`,
    'its pods are still needed',
  );
}

/** Rule 1: only pods that have settled behind everything which reaches them take a pod's place. */
function* podsStillNeeded(ctx: PlanContext): Moves<number> {
  const { state, goal } = ctx;
  const members = membersOf(ctx).filter((member) => includes(selectsOf(ctx, member), goal.stable));
  const backends = [
    ...members.map(({ backend }) => backend),
    ...unnamedBackendsOf(ctx, goal.stable),
  ];
  let settled = readyPods(ctx, goal.stable).length;
  for (const backend of backends) {
    const capacity = yield* capacityOf(ctx, {
      backend,
      revision: goal.stable,
      pods: settled,
      alreadyServing: false,
      returning: true,
    });
    settled = Math.min(settled, capacity.pods);
  }
  const isReached = Object.entries(state.intent.selections).some(
    ([backend, { selects, leaving }]) =>
      selects === 'all' ||
      !isSelectorWritten(ctx, backend) ||
      leaving.some(({ revision }) => revision === WORKLOAD),
  );
  if (settled === 0) return Infinity;
  return Math.max(state.replicas - settled, isReached || !state.stable ? 1 : 0);
}

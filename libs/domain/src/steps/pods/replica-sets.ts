// What scale-up and scale-down share: the event for a new size, and the write that follows it.
import { experimentGroupOf, isOver } from '../../release/experiment';
import type { Hash } from '../../events/values';
import type { Size } from '../../rollout/intent';
import { revisionOf, type Rollout, sizeOf } from '../../rollout/state';
import { type PlanContext, type PodGroup } from '../../strategies/goal';
import { retainedUntil } from '../../strategies/retention';
import { record, type Move, type Moves } from '../../world/moves';
import { reservedPods, type View } from '../../world/view';
import { drainSurplus } from './drain-pods';
import { isTemplateOverlaid, overlayOf } from './overlay';

/** An old revision that has no pods is never given any. */
export function groupsInPlay({ state, goal }: PlanContext): readonly PodGroup[] {
  return goal.groups.filter(({ role, revision }) => role !== 'old' || sizeOf(state, revision) > 0);
}

export function resize({ state }: View, revision: Hash, replicas: number): Move {
  const size = state.intent.sizes[revision];
  const type = replicas > (size?.replicas ?? 0) ? 'ScaledUp' : 'ScaledDown';
  const { retired } = revisionOf(state, revision);
  const compensation = retired
    ? retired.as !== 'replaced'
    : state.compensating && size?.rolloutReplicas === state.replicas;
  return record({ type, revision, replicas, compensation });
}

/** It is made empty, and a write that bears an epoch gives it its pods. */
function creation({ state }: View, hash: Hash): Move {
  const selector =
    experimentGroupOf(state, hash)?.selector ??
    state.config.selector ??
    state.followed?.selector ??
    {};
  return { effect: { kind: 'createReplicaSet', revision: revisionOf(state, hash), selector } };
}

/** Argo's plugin knows a revision only by its ReplicaSet, so one that waits or has no pods yet gets an empty one. */
export function* createEmptyCanary(ctx: PlanContext): Moves {
  const { owner, release, waiting, intent } = ctx.state;
  if (!owner) return;
  for (const revision of [release, waiting].flatMap((each) => each?.revision ?? []))
    if (!intent.sizes[revision] && !ctx.seen.replicaSets[revision]) yield creation(ctx, revision);
}

export function* writeReplicaSets(view: View, mode?: 'neverShrink' | 'growOnly'): Moves {
  const { state, seen } = view;
  for (const [hash, { replicas, rolloutReplicas, epoch }] of Object.entries(sizesOf(view))) {
    const revision = revisionOf(state, hash);
    const fact = seen.replicaSets[hash];
    if (!fact) {
      if (replicas > 0 && !isOfEndedExperiment(state, hash)) yield creation(view, hash);
      continue;
    }
    if (mode === 'neverShrink' && replicas < fact.replicas) continue;
    if (mode === 'growOnly' && replicas <= fact.replicas) continue;
    yield* drainSurplus(view, hash, replicas, fact.replicas);
    const isHeld = state.standing === 'awaitingRecovery';
    const scaleDownAt = scaleDownDeadline(view, hash);
    if (
      fact.replicas !== replicas ||
      fact.epoch < epoch ||
      fact.isUnclaimed ||
      (!isHeld && fact.scaleDownAt !== scaleDownAt) ||
      fact.revision.number !== revision.number ||
      !isTemplateOverlaid(view, hash)
    ) {
      // What a held rollout's pods should carry is not known, so its template stays as it is.
      const overlay = isHeld ? undefined : overlayOf(view, hash);
      const write = { revision, rolloutReplicas, epoch, overlay, scaleDownAt };
      yield {
        effect: {
          kind: 'writeReplicaSet',
          ...write,
          replicas: replicas + reservedPods(view, hash),
        },
      };
    }
  }
}

/** A canary that never had a pod has no size, and its empty ReplicaSet still has to change owners. */
function sizesOf({ state, seen }: View): Readonly<Record<Hash, Size>> {
  const unclaimed = Object.entries(seen.replicaSets)
    .filter(([hash, fact]) => fact.isUnclaimed && fact.replicas === 0 && hash in state.revisions)
    .filter(([hash]) => !(hash in state.intent.sizes))
    .map(
      ([hash, { epoch }]) =>
        [hash, { replicas: 0, rolloutReplicas: state.replicas, epoch }] as const,
    );
  return { ...state.intent.sizes, ...Object.fromEntries(unclaimed) };
}

/** Its ReplicaSet went with a deleted Rollout. Made again, it would have no owner, and nothing to do. */
function isOfEndedExperiment({ experiment }: Rollout, hash: Hash): boolean {
  return !!experiment && isOver(experiment) && !!experimentGroupOf({ experiment }, hash);
}

/** For Argo's plugin to count down to. Kubernetes' times are in whole seconds. */
function scaleDownDeadline(view: View, hash: Hash): number | undefined {
  const until = view.state.owner ? retainedUntil(view, hash) : 0;
  return until > 0 && until < Infinity ? Math.ceil(until / 1000) * 1000 : undefined;
}

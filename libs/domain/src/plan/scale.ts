import { historyOf } from '../history';
import { podsFor } from '../replicas';
import { revisionOf, sizeOf, type Hash } from '../rollout';
import { duration, nameOf } from '../words';
import { describeReadiness } from './capacity';
import { drainSurplus } from './drain-pods';
import { overlayOf, isTemplateOverlaid } from './dress';
import type { PlanContext } from './goal';
import { record, wait, type Move, type Moves } from './moves';
import { isRolling } from './reach';
import { leastSize, sizeWithSurge } from './replace-pods';
import { retainedUntil } from './retention';
import { roomToGrow, sizeToKeep, smallestSafeSize, withinSurge } from './rolling';
import {
  heldPods,
  isSelectorWritten,
  livePods,
  membersOf,
  readyPods,
  selectsOf,
  type View,
} from './view';

/** Oldest first, with the stable and then the candidate revision last. */
function revisionsInPlay({ state, goal }: PlanContext): readonly Hash[] {
  const others = Object.keys(state.intent.sizes).filter(
    (revision) =>
      sizeOf(state, revision) > 0 && revision !== goal.stable && revision !== goal.candidate,
  );
  return [...others, goal.stable, ...(goal.candidate ? [goal.candidate] : [])];
}

export function* scaleUp(ctx: PlanContext): Moves {
  const rolls = isRolling(ctx);
  if (rolls) yield* recallScaleDowns(ctx);
  for (const revision of revisionsInPlay(ctx)) {
    const size = sizeOf(ctx.state, revision);
    const target = sizeWithSurge(ctx, revision);
    const next =
      rolls && size < target ? Math.min(target, size + roomToGrow(ctx, revision)) : target;
    if (next > size && !awaitsSelector(ctx, revision)) yield resize(ctx, revision, next);
    yield* awaitMinReady(ctx, revision);
    const ready = readyPods(ctx, revision).length;
    if (
      ready < Math.min(size, target) &&
      (revision === ctx.goal.stable || revision === ctx.goal.candidate)
    ) {
      const reason = describeReadiness(ctx, revision, ready, Math.min(size, target));
      yield wait('scale-up', `scaling up ${nameOf(ctx.state, revision)}`, reason);
    }
  }
}

/** A worker may die between a decision and its write, and the next one finds another world. */
function* recallScaleDowns(ctx: PlanContext): Moves {
  for (const revision of Object.keys(ctx.state.intent.sizes)) {
    const size = sizeToKeep(ctx, revision);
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
        selectsOf(ctx, member).includes(revision) && !isSelectorWritten(ctx, member.backend),
    )
  );
}

export function* scaleDown(ctx: PlanContext): Moves {
  const rolls = isRolling(ctx);
  for (const revision of revisionsInPlay(ctx)) {
    const size = sizeOf(ctx.state, revision);
    const least = leastSize(ctx, revision);
    const target = rolls ? withinSurge(ctx, revision, least) : least;
    const next = rolls && size > target ? yield* smallestSafeSize(ctx, revision, target) : target;
    if (next < size) yield resize(ctx, revision, next);
    const until = retainedUntil(ctx, revision);
    if (until > ctx.now) {
      const reason =
        until === Infinity
          ? 'abortScaleDownDelaySeconds is 0'
          : `its delay ends in ${duration(until - ctx.now)}`;
      yield wait('scale-down', `keeping the pods of ${nameOf(ctx.state, revision)}`, reason, until);
    }
  }
}

export function resize({ state }: View, revision: Hash, replicas: number): Move {
  const size = state.intent.sizes[revision];
  const type = replicas > (size?.replicas ?? 0) ? 'ScaledUp' : 'ScaledDown';
  const { retired } = revisionOf(state, revision);
  const compensation = retired
    ? retired.as !== 'replaced'
    : state.compensating && size?.of === state.replicas;
  return record({ type, revision, replicas, compensation });
}

/** With no wiring to plan against, whatever has pods grows with the replicas, and nothing else changes. */
export function* keepServing(view: View): Moves {
  const { state } = view;
  const { stable, replicas, intent } = state;
  if (stable && sizeOf(state, stable) < replicas) yield resize(view, stable, replicas);
  for (const [revision, size] of Object.entries(intent.sizes)) {
    const inProportion = size.of > 0 ? podsFor(replicas, size.replicas / size.of) : 0;
    if (size.of < replicas && size.replicas < inProportion)
      yield resize(view, revision, inProportion);
  }
  yield* writeReplicaSets(view, 'grow');
}

/** With `keep`, no ReplicaSet is made smaller. With `grow`, one is written only to make it larger. */
export function* writeReplicaSets(view: View, only?: 'keep' | 'grow'): Moves {
  const { state, seen } = view;
  for (const [hash, { replicas, of, epoch }] of Object.entries(state.intent.sizes)) {
    const revision = revisionOf(state, hash);
    const fact = seen.replicaSets[hash];
    if (!fact) {
      const selector = state.config.selector ?? state.followed?.selector ?? {};
      if (replicas > 0) yield { effect: { kind: 'createReplicaSet', revision, selector } };
      continue;
    }
    if (only && replicas < fact.replicas + Number(only === 'grow')) continue;
    yield* drainSurplus(view, hash, replicas, fact.replicas);
    if (
      fact.replicas !== replicas ||
      fact.epoch < epoch ||
      fact.isUnclaimed ||
      fact.revision.number !== revision.number ||
      !isTemplateOverlaid(view, hash)
    ) {
      // What a held rollout's pods should carry is not known, so its template stays as it is.
      const overlay = state.standing === 'held' ? undefined : overlayOf(view, hash);
      const write = { revision, of, epoch, overlay };
      yield {
        effect: { kind: 'writeReplicaSet', ...write, replicas: replicas + heldPods(view, hash) },
      };
    }
  }
}

/** Forgets the oldest empty revisions past `revisionHistoryLimit`, then deletes their ReplicaSets. */
export function* pruneRevisions(ctx: PlanContext): Moves {
  const { state, seen } = ctx;
  for (const { hash } of historyOf(state).slice(state.config.settings.revisionHistoryLimit)) {
    const mentioned = Object.values(state.intent.selections).some(
      ({ selects, leaving }) =>
        selects.includes(hash) || leaving.some(({ revision }) => revision === hash),
    );
    const empty =
      sizeOf(state, hash) === 0 &&
      !seen.replicaSets[hash]?.replicas &&
      livePods(ctx, hash).length === 0 &&
      !ctx.draining.some((pod) => pod.revision === hash);
    if (empty && !mentioned) yield record({ type: 'RevisionPruned', revision: hash });
  }
  for (const [revision, fact] of Object.entries(seen.replicaSets)) {
    if (!(revision in state.revisions) && fact.replicas === 0)
      yield { effect: { kind: 'deleteReplicaSet', revision } };
  }
}

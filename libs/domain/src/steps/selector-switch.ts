// The selector-switch step (rule 6).
// Moves: outright where no request can arrive. Elsewhere it makes before it breaks: it selects both
//   revisions, waits for the new one's capacity, and then narrows to that.
// Writes: the selector of a Service or an Istio subset, after `SelectorSwitched` (write-selectors.ts).
// Undone by: another switch, in the same way.
import type { Backend, Hash, Selects } from '../events/values';
import {
  includes,
  isOnly,
  isPair,
  REGISTRATION_MS,
  sameSelects,
  selectionOf,
} from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { sizeOf } from '../rollout/state';
import { capacityOf } from '../safety/capacity';
import { carriesAll, isExposed } from '../safety/drain';
import { acceptedShortfall, isDead, missingPods } from '../safety/fallback';
import { isSelectorWritten } from '../safety/fencing';
import { isBehind, namedSelectors, selectsAs } from '../safety/reachability';
import type { ManagedBackend } from '../spec/layout';
import { wantedBy, type PlanContext } from '../strategies/goal';
import { record, wait, type Move, type Moves } from '../world/moves';
import { WORKLOAD, type PodFact } from '../world/observation';
import {
  hasServingPod,
  isStarting,
  livePods,
  membersOf,
  proofKey,
  selectsOf,
  type View,
} from '../world/view';
import { hasFuture } from './pods/outdated-pods';
import { revisionToKeep, targetSize } from './pods/sizing';

/** A selector that someone else has moved is taken as found, and moved back by the usual rules. */
export function* noticeSelectorDrift(ctx: PlanContext): Moves {
  for (const member of membersOf(ctx)) {
    const { backend } = member;
    const fact = ctx.seen.selectors[backend];
    const { selects, previous, epoch } = selectionOf(ctx.state.intent, backend);
    if (!fact) continue;
    const isCovered =
      selects === 'all' || selects.every((revision) => includes(fact.selects, revision));
    const isUnwritten = fact.epoch < epoch && sameSelects(fact.selects, previous);
    if ((isCovered || isUnwritten) && !wouldStrand(ctx, member)) continue;
    const found = knownSelects(ctx, fact.selects);
    yield record({
      type: 'SelectorDrifted',
      backend,
      selects: found,
      leaving: leftOut(ctx, selects, found),
    });
  }
}

/** Whether writing the intent now would drop the only pods that serve. */
function wouldStrand(ctx: PlanContext, member: ManagedBackend): boolean {
  const serving = servingBehind(ctx, member);
  const dropsAll = serving.every(({ revision }) => !includes(selectsOf(ctx, member), revision));
  return ctx.state.replicas > 0 && isExposed(ctx, member) && serving.length > 0 && dropsAll;
}

export function servingBehind(ctx: PlanContext, { backend }: ManagedBackend): readonly PodFact[] {
  return ctx.seen.pods.filter(
    (pod) => pod.containersReady && !pod.terminating && isBehind(ctx, backend, pod),
  );
}

/** The intent is this revision alone, and the cluster still has it in a pair. */
export function isNarrowingTo(view: View, member: ManagedBackend, revision: Hash): boolean {
  const found = view.seen.selectors[member.backend]?.selects ?? 'all';
  return isOnly(selectsOf(view, member), revision) && isPair(found) && found.includes(revision);
}

/** A hash that is not ours is let go of, so that its pods keep serving beside ours. */
export function knownSelects(view: View, selects: Selects): Selects {
  if (selects === 'all') return selects;
  const [known, ...others] = selects.filter((hash) => hash in view.state.revisions);
  if (known === undefined) return 'all';
  if (others.length + 1 === selects.length) return selects;
  // Letting go brings back a role label that the pods may lack, so a pair's empty half is only left out.
  const isEmpty = selects.every((hash) => hash === known || livePods(view, hash).length === 0);
  return isEmpty && hasServingPod(view, known) ? [known] : 'all';
}

export function* switchSelectors(ctx: PlanContext): Moves {
  for (const member of membersOf(ctx)) {
    const wanted = wantedBy(ctx.goal, member.backend);
    const selects = selectsOf(ctx, member);
    if (wanted === undefined || !isSelectorWritten(ctx, member.backend)) continue;
    if (wanted === 'all') {
      if (selects !== 'all') yield switchTo(ctx, member, 'all');
    } else if (isOnly(selects, wanted)) continue;
    else if (!isExposed(ctx, member)) yield* moveAway(ctx, member, [wanted]);
    else if (selects === 'all' && !wouldMatch(ctx, member, wanted))
      yield* pinAsFound(ctx, member, wanted);
    else if (selects === 'all' || selects.includes(wanted)) yield* narrow(ctx, member, wanted);
    // Make before break: the one that serves stays selected beside the one that takes over.
    else if (selects.length === 1) yield* moveAway(ctx, member, [selects[0], wanted]);
    else {
      const serving = revisionToKeep(ctx, selects);
      yield* serving ? narrow(ctx, member, serving) : moveAway(ctx, member, [selects[0], wanted]);
    }
  }
}

/** A selector that is not pinned yet still has its role labels. */
function wouldMatch(ctx: PlanContext, { backend }: ManagedBackend, revision: Hash): boolean {
  const { stable, config } = ctx.state;
  const { stableMetadata, canaryMetadata } = config.settings;
  const role = revision === (stable ?? ctx.goal.stable) ? stableMetadata : canaryMetadata;
  return namedSelectors(ctx).every(
    (selector) => selector.backend !== backend || selectsAs(ctx, selector, revision, role),
  );
}

/** It is pinned to the pods that serve behind it, so that it can go on without its role labels. */
function* pinAsFound(ctx: PlanContext, member: ManagedBackend, wanted: Hash): Moves {
  const serving = servingBehind(ctx, member).find(
    ({ revision }) => revision in ctx.state.revisions,
  );
  yield* moveAway(ctx, member, [serving?.revision ?? wanted]);
}

function* narrow(ctx: PlanContext, member: ManagedBackend, revision: Hash): Moves {
  const { state } = ctx;
  const selects = selectsOf(ctx, member);
  const goingBack = selects !== 'all' && selects[0] === revision;
  const othersServe = ctx.seen.pods.some(
    (pod) => pod.containersReady && pod.revision !== revision && includes(selects, pod.revision),
  );
  const size = Math.max(
    1,
    sizeOf(state, revision),
    revision === ctx.goal.stable ? 0 : targetSize(ctx, revision),
  );
  let pods = Math.min(state.replicas, carriesAll(ctx, member) ? size : 1);
  // Where no other pod serves, as in a hand-back to the very same ones, there are no more to be had.
  const isAlone = ctx.goal.isHandBack || !othersServe;
  const short = isAlone ? missingPods(ctx, revision) : acceptedShortfall(ctx, revision, pods);
  pods = Math.max(Math.min(1, pods), pods - short);
  // Rule 7: where nothing serves, nothing can be lost, and a waiting fix must not be held up.
  // With no pin it may be serving from pods that Sluice does not see, so those that start are awaited.
  const isHopeless = selects === 'all' ? isDead(ctx, revision) : !hasServingPod(ctx, revision);
  if (state.waiting && !othersServe && isHopeless) pods = 0;
  // Nor on the way back, or to make room for a third revision. The pods that are left may never be Ready.
  const makesRoom = revision !== wantedBy(ctx.goal, member.backend);
  if ((goingBack || makesRoom) && !othersServe) pods = 0;
  const demand = {
    backend: member.backend,
    revision,
    pods,
    alreadyServing: goingBack,
    returning: goingBack,
  };
  const capacity = yield* capacityOf(ctx, demand);
  if (capacity.pods >= pods) yield* moveAway(ctx, member, [revision]);
  else
    yield wait(
      'selector-switch',
      activityOf(ctx, member.backend, revision),
      capacity.reason,
      capacity.until,
    );
}

function* moveAway(
  ctx: PlanContext,
  member: ManagedBackend,
  selects: Exclude<Selects, 'all'>,
): Moves {
  const { backend } = member;
  const target = selects[1] ?? selects[0];
  const before = selectionOf(ctx.state.intent, backend);
  // Targets from the last time that it was selected could pass for new ones.
  const last = before.leaving.find(({ revision }) => revision === target);
  if (last && last.leftAt === undefined) return;
  // So could a registration that lands late. With no pod behind the Service, waiting would only do harm.
  if (last?.isRegistering && servingBehind(ctx, member).length > 0) return;
  const gated = leftOut(ctx, before.selects, selects)
    .filter((revision) => hasFuture(ctx, revision))
    .flatMap((revision) => livePods(ctx, revision))
    .find(
      (pod) =>
        isStarting(ctx, pod) && pod.pendingGates.some((gate) => ctx.seen.gates[gate] === backend),
    );
  if (!gated) yield switchTo(ctx, member, selects);
  else
    yield wait(
      'selector-switch',
      activityOf(ctx, member.backend, target),
      `the readiness gate of ${gated.name} has not passed`,
    );
}

function switchTo(ctx: PlanContext, member: ManagedBackend, selects: Selects): Move {
  const leaving = leftOut(ctx, selectsOf(ctx, member), selects);
  const registering = leaving.filter((revision) => mayBeRegistering(ctx, member, revision));
  const { backend } = member;
  return record({
    type: 'SelectorSwitched',
    backend,
    selects,
    leaving,
    ...(registering.length > 0 && { registering }),
    compensation: ctx.state.compensating,
  });
}

/** That a pod is no target proves nothing, if it has only just been selected and was never seen as one. */
function mayBeRegistering(ctx: PlanContext, member: ManagedBackend, revision: Hash): boolean {
  if (!ctx.seen.balanced.includes(member.backend) || !isExposed(ctx, member)) return false;
  const selects = selectsOf(ctx, member);
  const proofs = ctx.state.intent.proofs[member.backend]?.[revision] ?? {};
  // Once a pod from before the release is seen deregistering, no earlier registration is still to come.
  // Between releases, any of the stable revision's pods is taken for one.
  const requestedAt = ctx.state.release?.requestedAt ?? Infinity;
  const hasOldPod =
    revision === ctx.goal.stable &&
    livePods(ctx, revision).some(({ readySince = Infinity }) => readySince <= requestedAt);
  const isNew = (pod: PodFact): boolean =>
    (isPair(selects) && selects[1] === revision) ||
    (!hasOldPod && (pod.readySince ?? ctx.now) + REGISTRATION_MS > ctx.now);
  const yetToLeave = ctx.draining.filter(
    (pod) => pod.revision === revision && pod.drainEpoch === undefined,
  );
  return [...livePods(ctx, revision), ...yetToLeave].some(
    (pod) => pod.containersReady && !(proofKey(pod) in proofs) && isNew(pod),
  );
}

/** The revisions with pods that `before` selects and `after` does not. */
function leftOut(ctx: PlanContext, before: Selects, after: Selects): Hash[] {
  // A pair's label comes off when this drain ends, so there is one even with no pod to wait for.
  if (isPair(before)) return before.filter((revision) => !includes(after, revision));
  return [...Object.keys(ctx.state.intent.sizes), WORKLOAD].filter(
    (revision) =>
      includes(before, revision) &&
      !includes(after, revision) &&
      (sizeOf(ctx.state, revision) > 0 || livePods(ctx, revision).length > 0),
  );
}

export function activityOf(ctx: PlanContext, backend: Backend, revision: Hash): string {
  return `pointing ${backend} at ${nameOf(ctx.state, revision)}`;
}

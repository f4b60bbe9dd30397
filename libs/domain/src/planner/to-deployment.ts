// The way back to a plain Deployment, which an annotation asks for, or the deletion of the object.
// It is rule 6's make before break, with the Deployment's pods as the ones that take over:
//
//   1. Any release is withdrawn, so that only the stable revision has pods.
//   2. The Deployment's pods are Ready for the settle time.
//   3. The spare lane and the preview Service lose their pin, and those pods settle behind them.
//   4. So do the backends that carry live requests, and those pods settle behind every one.
//   5. The stable revision is scaled to 0, and its pods drain as any others do.
//
// No weight moves, since both lanes end on the same pods. Each stage follows from the intent and the
// world, so a crash loses nothing, and without the annotation the usual steps take everything back.
import type { PodTemplate } from '../events/config';
import type { Backend, Hash } from '../events/values';
import { isDrainingPods } from '../rollout/intent';
import { nameOf } from '../rollout/names';
import { roleKeysOf, type Rollout, sizeOf } from '../rollout/state';
import { capacityOf } from '../safety/capacity';
import { cannotFill, isDead } from '../safety/fallback';
import { isEmpty, isSelectorWritten } from '../safety/fencing';
import { isBehind, namedSelectors, selectsAs, unnamedBackendsOf } from '../safety/reachability';
import { isService, type ManagedBackend } from '../spec/layout';
import { sameTemplate } from '../spec/same-template';
import { sameSplit } from '../spec/split';
import { overlayPods } from '../steps/pods/overlay';
import { raiseWorkload } from '../steps/pods/raise-workload';
import { resize, writeReplicaSets } from '../steps/pods/replica-sets';
import { ANY_CLIENT } from '../steps/pods/rolling-budget';
import type { PlanContext } from '../strategies/goal';
import { same } from '../support/fingerprint';
import { degraded, record, wait, type Moves } from '../world/moves';
import { WORKLOAD, type WorkloadFact } from '../world/observation';
import {
  hasServingPod,
  isNarrowed,
  membersOf,
  readyPods,
  selectsOf,
  type View,
} from '../world/view';

export function isLeaving({ state, seen }: View): boolean {
  return state.config.settings.toDeployment !== undefined || seen.object?.isDeleted === true;
}

/** A stable revision that lacks its pods cannot take the traffic back, so its fix goes first. */
export function holdsReleases(ctx: PlanContext): boolean {
  return isLeaving(ctx) && !isDead(ctx, ctx.goal.stable) && !cannotFill(ctx, ctx.goal.stable);
}

/** From here on the usual steps would undo it. */
export function hasBegunToLeave(view: View, stable: Hash): boolean {
  const isUnpinned = (member: ManagedBackend): boolean => selectsOf(view, member) === 'all';
  return (
    isLeaving(view) &&
    successorOf(view) !== undefined &&
    isAlone(view, stable) &&
    (sizeOf(view.state, stable) === 0 || membersOf(view).some(isUnpinned))
  );
}

/** The finalizer keeps a deleted object, and so its ReplicaSets, until the Deployment has taken over. */
export function* keepFinalizer(view: View): Moves {
  const { state, seen } = view;
  const hasRun = state.stable !== undefined || state.release !== undefined;
  const isWanted = hasRun && successorOf(view) !== undefined && !hasLeft(view);
  if (seen.object && isWanted !== (seen.object.hasFinalizer ?? false))
    yield { effect: { kind: 'writeFinalizer', isWanted } };
}

/** While it is `waiting`, the usual steps keep the rollout serving. */
export function* leaveToDeployment(ctx: PlanContext): Moves<'waiting' | 'leaving' | 'left'> {
  const { state, goal } = ctx;
  const workload = successorOf(ctx);
  if (!workload) {
    yield wait('scale-up', activityOf(ctx), 'it does not exist yet, so apply or commit it');
    return 'waiting';
  }
  if (hasLeft(ctx)) {
    if (state.standing === 'removing') yield record({ type: 'RolloutRemoved' });
    return 'left';
  }
  if (hasLostItsPods(ctx)) {
    yield* cutOver(ctx, workload);
    return 'leaving';
  }
  if (!(yield* mayBegin(ctx, workload))) return 'waiting';
  const isReady = yield* raiseWorkload(ctx, workload, activityOf(ctx));
  const isOut = sizeOf(state, goal.stable) === 0 && isUnpinnedEverywhere(ctx);
  const isSettled = isReady && (isOut || (yield* settleBehind(ctx, [ANY_CLIENT])));
  if (!isSettled && !hasBegunToLeave(ctx, goal.stable)) return 'waiting';

  // If the Deployment's pods fail while the stable ones drain, those come back.
  const size = isSettled && (isOut || (yield* takeOver(ctx))) ? 0 : state.replicas;
  if (size !== sizeOf(state, goal.stable)) yield resize(ctx, goal.stable, size);
  yield* writeUnpinned(ctx);
  yield* writeReplicaSets(ctx);
  yield* overlayPods(ctx);
  if (size === 0) yield wait('scale-down', activityOf(ctx), "the Rollout's own pods are leaving");
  return 'leaving';
}

/** A PodTemplate runs no pods, and whoever deletes the Deployment too wants none. */
function successorOf({ state, seen: { workload } }: View): WorkloadFact | undefined {
  return state.config.workloadRef?.source === 'PodTemplate' || workload?.isDeleted
    ? undefined
    : workload;
}

function activityOf({ state: { config } }: View): string {
  const { source = 'Deployment', name = config.settings.toDeployment } = config.workloadRef ?? {};
  return `handing over to ${source} ${name}`;
}

/** A selector with no pin takes in every revision, so no other may have a pod. */
function isAlone(view: View, stable: Hash): boolean {
  const { release, intent } = view.state;
  return (
    (!release || release.revision === stable) &&
    Object.keys(intent.sizes).every((revision) => revision === stable || isEmpty(view, revision))
  );
}

/** The commit that deletes a Rollout often deletes its canary Service too. */
function existingMembers(view: View): readonly ManagedBackend[] {
  return membersOf(view).filter(({ backend }) => backend in view.seen.selectors);
}

function isUnpinnedEverywhere(view: View): boolean {
  return existingMembers(view).every(
    (member) => selectsOf(view, member) === 'all' && isSelectorWritten(view, member.backend),
  );
}

function hasLeft(view: View): boolean {
  const { state, seen } = view;
  // Otherwise the size is its user's by now.
  const isRaised = !seen.object?.isDeleted || (seen.workload?.replicas ?? 0) >= state.replicas;
  return (
    isLeaving(view) &&
    isRaised &&
    state.intent.wiring !== undefined &&
    isUnpinnedEverywhere(view) &&
    Object.keys(state.intent.sizes).every((revision) => isEmpty(view, revision)) &&
    !isDrainingPods(state.intent) &&
    !isNarrowed(view)
  );
}

/** As when a deletion in the foreground has taken the ReplicaSets, which no finalizer prevents. */
function hasLostItsPods(view: View): boolean {
  const serves = Object.keys(view.state.revisions).some((each) => hasServingPod(view, each));
  return view.seen.object?.isDeleted === true && !serves && view.draining.length === 0;
}

/** Rule 7: where nothing serves, nothing can be lost by hurrying. */
function* cutOver(ctx: PlanContext, workload: WorkloadFact): Moves {
  for (const revision of Object.keys(ctx.state.intent.sizes))
    if (sizeOf(ctx.state, revision) > 0) yield resize(ctx, revision, 0);
  yield* unpin(ctx, existingMembers(ctx));
  yield* raiseWorkload(ctx, workload, activityOf(ctx));
  yield* writeUnpinned(ctx);
  yield* writeReplicaSets(ctx);
}

function* mayBegin(ctx: PlanContext, workload: WorkloadFact): Moves<boolean> {
  const { state, seen, goal } = ctx;
  const { release, waiting, intent } = state;
  if (release && state.stable && holdsReleases(ctx)) {
    // It starts again if the handover is called off.
    const again = waiting ? [] : [{ type: 'RetryRequested', revision: release.revision } as const];
    yield record({ type: 'ReleaseSuperseded', revision: release.revision }, ...again);
  }
  const objection = objectionTo(state, workload.template);
  if (objection) {
    yield degraded(activityOf(ctx), objection);
    return false;
  }
  // A subset is read through its route. One that cannot be may still be pinned, and in use.
  if (membersOf(ctx).some(({ backend }) => !isService(backend) && !(backend in seen.selectors)))
    return false;
  if (hasBegunToLeave(ctx, goal.stable)) return true;
  // It may be left from before the Rollout, with a version that is long gone.
  const known = [goal.stable, state.requested].map((hash) => state.revisions[hash ?? '']?.template);
  if (
    !state.config.workloadRef &&
    !known.some((each) => same(imagesOf(each), imagesOf(workload.template)))
  ) {
    yield degraded(
      activityOf(ctx),
      `it has other images than ${nameOf(state, goal.stable)}: give it the same`,
    );
    return false;
  }
  const { traffic } = intent;
  const isHome =
    !traffic ||
    (traffic.stage.name === 'verified' && !!goal.split && sameSplit(traffic.split, goal.split));
  return isAlone(ctx, goal.stable) && (isHome || seen.problems.length > 0);
}

/** The Deployment gets all the traffic at once, so it must not bring back what someone has withdrawn. */
function objectionTo(state: Rollout, template: PodTemplate): string | undefined {
  const { aborted, rollback, revisions, stable } = state;
  const hash = Object.values(revisions).find((each) => sameTemplate(each.template, template))?.hash;
  if (hash === undefined) return undefined;
  const fault = `its template is that of ${nameOf(state, hash)}`;
  if (hash === aborted?.revision)
    return `${fault}, which was aborted: undo that release, or change the template`;
  if (rollback && stable && hash !== stable)
    return `${fault}, which was rolled back: give it that of ${nameOf(state, stable)}`;
  return undefined;
}

function imagesOf(template: PodTemplate | undefined): readonly string[] {
  return template?.spec.containers.map(({ image }) => image).sort() ?? [];
}

/** Says whether the Deployment's pods have settled behind everything that reaches the stable ones. */
function* takeOver(ctx: PlanContext): Moves<boolean> {
  const { state, goal } = ctx;
  const isLive = ({ place }: ManagedBackend): boolean =>
    place === 'active' || place === state.intent.home;
  const members = existingMembers(ctx);
  const stages = [members.filter((each) => !isLive(each)), members.filter(isLive)];
  for (const stage of stages) {
    yield* unpin(ctx, stage);
    if (!stage.every(({ backend }) => isSelectorWritten(ctx, backend))) return false;
    const serving = namedSelectors(ctx)
      .filter(({ backend }) => stage.some((member) => member.backend === backend))
      .filter((each) => selectsAs(ctx, each, goal.stable, state.config.settings.stableMetadata))
      .map(({ backend }) => backend);
    const unnamed = stage === stages.at(-1) ? unnamedBackendsOf(ctx, goal.stable) : [];
    if (!(yield* settleBehind(ctx, [...serving, ...unnamed]))) return false;
  }
  return true;
}

function* unpin(view: View, members: readonly ManagedBackend[]): Moves {
  for (const member of members.filter((each) => selectsOf(view, each) !== 'all')) {
    const change = { backend: member.backend, selects: 'all', leaving: [] } as const;
    yield record({ type: 'SelectorSwitched', ...change, compensation: false });
  }
}

/** Rule 1. */
function* settleBehind(view: View, backends: readonly Backend[]): Moves<boolean> {
  const pods = view.state.replicas;
  let isSettled = true;
  for (const backend of pods > 0 ? backends : []) {
    if (!readyPods(view, WORKLOAD).some((pod) => isBehind(view, backend, pod))) {
      const reason = `${backend} does not select its pods: give them the labels that it selects`;
      yield degraded(activityOf(view), reason);
      return false;
    }
    const demand = { backend, revision: WORKLOAD, pods, alreadyServing: false, returning: false };
    const capacity = yield* capacityOf(view, demand);
    if (capacity.pods >= pods) continue;
    yield wait('selector-switch', activityOf(view), capacity.reason, capacity.until);
    isSettled = false;
  }
  return isSettled;
}

function* writeUnpinned(view: View): Moves {
  for (const [backend, { selects, epoch }] of Object.entries(view.state.intent.selections)) {
    const fact = view.seen.selectors[backend];
    if (!fact || selects !== 'all' || isSelectorWritten(view, backend)) continue;
    // With its role back, a canary's selector would have no pod. But an empty one selects none either.
    const isEmptied = Object.keys(fact.labels).length === 0;
    const roleKeys = isEmptied ? roleKeysOf(view.state.config.settings) : [];
    const kind = isService(backend) ? 'writeService' : 'writeSubset';
    yield { effect: { kind, backend, selects, epoch, roleKeys } };
  }
}

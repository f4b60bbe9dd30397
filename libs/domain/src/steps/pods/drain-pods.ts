// Rule 2 for single pods. A pod whose `preStop` hook does not outlast its requests, or that
// is behind an ALB, leaves every Service first, is seen to have left, and only then goes.
//
// It leaves because the Services select by one more label for a while, which all other pods carry.
// No label of the user's is touched, so NetworkPolicies and the like hold until the pod is gone.
// To the rest of the planner a draining pod is terminating, just as one with a hook would be.
import type { RolloutEvent } from '../../events/events';
import type { Backend, Evidence, Hash } from '../../events/values';
import {
  keepsItsPlace,
  podsToStay,
  REGISTRATION_MS,
  type DrainingPod,
  type PodDrain,
} from '../../rollout/intent';
import { nameOf } from '../../rollout/names';
import { sizeOf } from '../../rollout/state';
import { CONTROLLER_LAG_MS } from '../../safety/drain';
import { isAmong, targetsOf, timed } from '../../safety/evidence';
import { isSteady } from '../../safety/fencing';
import { isBehind, servicesFor, servicesReaching } from '../../safety/reachability';
import { count, duration } from '../../support/words';
import { record, wait, type Moves } from '../../world/moves';
import { WORKLOAD, type PodFact, type TargetGroupReading } from '../../world/observation';
import { failedPods, isStarting, livePods, settleMs, type View } from '../../world/view';
import { isTemplateOverlaid } from './overlay';

/** Whether deleting a pod outright could drop a request. */
export function needsDrain(
  view: View,
  pod: PodFact,
  services: readonly Backend[] = servicesReaching(view, pod.revision),
): boolean {
  if (services.length === 0) return false;
  // No sleep is long enough for a load balancer controller that may lag by any amount.
  const isBalanced = services.some((each) => view.seen.balanced.includes(each));
  return isBalanced || pod.sleepMs < settleMs(view);
}

export function drainStarted(view: View, revision: Hash, pods: readonly PodFact[]): RolloutEvent {
  return {
    type: 'PodDrainStarted',
    revision,
    pods: pods.map(({ name }) => name),
    services: servicesReaching(view, revision),
    serving: servingPods(view).filter((pod) => !pods.includes(pod)).length,
  };
}

/** Picks the pods that are to go, before a lower count lets Kubernetes pick and kill them. */
export function* drainSurplus(view: View, revision: Hash, size: number, written: number): Moves {
  const pods = livePods(view, revision);
  if (written <= size || pods.length <= size) return;
  const failed = failedPods(view, revision);
  if (pods.every((pod) => failed.includes(pod) || !needsDrain(view, pod))) return;
  const surplus = pods.toSorted(removalOrder).slice(0, pods.length - size);
  // Kubernetes takes unready pods first. One that turns Ready this instant is covered by its sleep,
  // but a draining pod would then go in its place.
  const mayTurnReady = (pod: PodFact): boolean =>
    pod.sleepMs >= settleMs(view) && stillLeaving(view, revision).length === 0;
  const isHarmless = (pod: PodFact): boolean =>
    !pod.containersReady && (failed.includes(pod) || mayTurnReady(pod));
  const unready = pods.filter((pod) => pod.readySince === undefined);
  if (unready.length >= surplus.length && unready.every(isHarmless)) return;
  yield record(drainStarted(view, revision, surplus));
}

/** Kubernetes' own order, except that pods with no sleep go early, so that fewer are left. */
function removalOrder(a: PodFact, b: PodFact): number {
  return (
    Number(a.runningSince !== undefined) - Number(b.runningSince !== undefined) ||
    Number(a.containersReady) - Number(b.containersReady) ||
    b.pendingGates.length - a.pendingGates.length ||
    a.deletionCost - b.deletionCost ||
    a.sleepMs - b.sleepMs ||
    b.createdAt - a.createdAt
  );
}

function servingPods({ seen }: View): readonly PodFact[] {
  return seen.pods.filter((pod) => pod.containersReady && !pod.terminating);
}

/** The pods of one `PodDrainStarted`, which go through each stage together. */
interface Batch extends DrainingPod {
  readonly pods: readonly PodFact[];
}

/** Oldest first. */
function batchesOf(view: View, drain: PodDrain): readonly Batch[] {
  const batches = new Map<number, Batch>();
  for (const pod of view.draining) {
    const entry = drain.pods[pod.name];
    const others = batches.get(entry?.epoch ?? 0)?.pods ?? [];
    if (entry) batches.set(entry.epoch, { ...entry, pods: [...others, pod] });
  }
  return [...batches.values()].sort((a, b) => a.epoch - b.epoch);
}

/** With `keep`, pods leave their Services and go no further. */
export function* drainPods(view: View, only?: 'keep'): Moves {
  const drain = view.state.intent.podDrain;
  if (!drain || Object.keys(drain.pods).length === 0) return yield* widenServices(view);
  const gone = Object.keys(drain.pods).filter(
    (name) => !view.draining.some((pod) => pod.name === name),
  );
  if (gone.length > 0) yield record({ type: 'PodDrainEnded', pods: gone });
  const batches = batchesOf(view, drain);
  for (const batch of batches) yield* recallIfNeeded(view, drain, batch);
  yield* narrowServices(view, drain, batches);
  for (const batch of batches) {
    if (batch.stage.name === 'recalled') {
      yield* putBack(batch);
      continue;
    }
    // Kubernetes removes the older batch first, so a newer one must not be released before it.
    const isNext = !batches.some(
      (other) =>
        other.revision === batch.revision && other.epoch < batch.epoch && keepsItsPlace(other),
    );
    if ((yield* takeOut(view, drain, batch)) && !only) yield* advance(view, batch, isNext);
  }
}

const namesOf = ({ pods }: Batch): string[] => pods.map(({ name }) => name);

/** Before these pods have left, those that were to stay may fail, or the replicas may rise. */
function areOthersTooFew(view: View, drain: PodDrain, { stage }: Batch): boolean {
  const { sizes, workloadReplicas = 0 } = view.state.intent;
  const wanted = Object.values(sizes).reduce((sum, size) => sum + size.replicas, workloadReplicas);
  const needed = podsToStay(drain, view.state.replicas);
  return stage.name === 'leaving' && servingPods(view).length < Math.min(needed, wanted);
}

/** Its revision has grown again since, and the new pod cannot start. These could not be replaced. */
function isIrreplaceable(view: View, batch: Batch): boolean {
  const failed = failedPods(view, batch.revision);
  return keepsItsPlace(batch) && failed.some((pod) => pod.createdAt > batch.since);
}

function* recallIfNeeded(view: View, drain: PodDrain, batch: Batch): Moves {
  const { intent } = view.state;
  const { revision, pods } = batch;
  if (!pods.some((pod) => pod.containersReady)) return;
  if (!areOthersTooFew(view, drain, batch) && !isIrreplaceable(view, batch)) return;
  const regrown: RolloutEvent =
    revision === WORKLOAD
      ? { type: 'WorkloadScaledDown', replicas: (intent.workloadReplicas ?? 0) + pods.length }
      : {
          type: 'ScaledUp',
          revision,
          replicas: sizeOf(view.state, revision) + pods.length,
          compensation: true,
        };
  yield record({ type: 'PodDrainRecalled', revision, pods: namesOf(batch) }, regrown);
}

/** Every pod gets the label, and only a while later does a selector ask for it. */
function* narrowServices(view: View, drain: PodDrain, batches: readonly Batch[]): Moves {
  const { seen, state, now } = view;
  const unlabelled = [
    ...seen.pods.filter((pod) => !pod.terminating && !(pod.name in drain.pods)),
    ...view.draining.filter((pod) => pod.drainEpoch === undefined),
  ].filter((pod) => !pod.hasServingLabel);
  for (const { name } of [...unlabelled, ...seen.otherPods])
    yield { effect: { kind: 'keepPod', pod: name } };
  const isLabelled =
    unlabelled.length + seen.otherPods.length === 0 &&
    Object.keys(state.intent.sizes).every((revision) => isTemplateOverlaid(view, revision));
  if (!isLabelled) return;
  if (drain.labelledAt === undefined) yield record({ type: 'ServingPodsLabelled' });
  const until = (drain.labelledAt ?? now) + CONTROLLER_LAG_MS;
  if (now < until) return yield { wakeAt: until };
  const leaving = batches.filter(({ stage }) => stage.name !== 'recalled');
  for (const service of new Set(leaving.flatMap((batch) => openServices(view, drain, batch)))) {
    yield { effect: { kind: 'narrowService', service, epoch: drain.epoch } };
  }
}

/** Rule 8: only one that bears this drain's epoch is safe from a late write that widens it. */
function openServices(view: View, drain: PodDrain, batch: Batch): readonly Backend[] {
  return [...new Set([...batch.services, ...servicesFor(view, batch.revision)])].filter(
    (name) => name in view.seen.services && view.seen.services[name]?.drainEpoch !== drain.epoch,
  );
}

/** The labels stay on, so that a late write which narrows a Service again takes no pod out of it. */
export function* widenServices(view: View): Moves {
  // The endpoints must lose the deleted pods before the selector would take them in again.
  const until = (view.state.intent.podDrain?.endedAt ?? -Infinity) + CONTROLLER_LAG_MS;
  for (const [service, { drainEpoch }] of Object.entries(view.seen.services)) {
    if (drainEpoch === undefined) continue;
    yield view.now < until ? { wakeAt: until } : { effect: { kind: 'widenService', service } };
  }
}

function activityOf({ state }: View, { revision }: Batch): string {
  return `draining pods of ${revision === WORKLOAD ? 'the workloadRef' : nameOf(state, revision)}`;
}

function* putBack(batch: Batch): Moves {
  const { pods, epoch } = batch;
  const unmarked = pods.filter((pod) => pod.drainEpoch !== epoch || !pod.hasServingLabel);
  if (unmarked.length === 0) yield record({ type: 'PodDrainEnded', pods: namesOf(batch) });
  for (const { name } of unmarked) yield { effect: { kind: 'keepPod', pod: name, epoch } };
}

/** Says whether no Service selects the pods. Taking the label off is the write that does it. */
function* takeOut(view: View, drain: PodDrain, batch: Batch): Moves<boolean> {
  const { revision, stage, epoch, pods } = batch;
  const unmarked = pods.filter((pod) => pod.drainEpoch !== epoch || pod.hasServingLabel);
  const [open] = openServices(view, drain, batch);
  if (unmarked.length === 0 && open === undefined) return true;
  // Someone has put a selector or a label back, so requests have been coming again.
  if (stage.name !== 'leaving') yield record(drainStarted(view, revision, pods));
  const reason = `${count(pods.length, 'pod')} yet to leave ${open ?? 'every Service'}`;
  yield wait('drain', activityOf(view, batch), reason);
  for (const pod of open === undefined ? unmarked : []) {
    if (view.now < batch.since + REGISTRATION_MS && !(yield* isRegistered(view, batch, pod)))
      continue;
    yield { effect: { kind: 'drainPod', pod: pod.name, epoch } };
  }
  return false;
}

/** That a pod is not a target proves nothing while its registration is still on its way. */
function* isRegistered(view: View, { services }: Batch, pod: PodFact): Moves<boolean> {
  for (const service of pod.containersReady ? services : []) {
    // A draining pod gets no pair label, so a switch of the selector can drop it in mid-registration.
    const pairs = [view.seen.selectors[service]?.pair ?? []].flat();
    // A registration can also land after the Service has let its whole revision go. The load balancer
    // has caught up with that only when it has let the other pods go too.
    const mayLand = view.state.intent.selections[service]?.leaving.some(
      ({ revision, leftAt, isRegistering }) =>
        revision === pod.revision && (isRegistering ?? leftAt === undefined),
    );
    if (!mayLand && !isBehind(view, service, { ...pod, pairs })) continue;
    const targets = yield* targetsOf(view, service);
    const isThere = ({ type, registered }: TargetGroupReading): boolean =>
      type !== 'ip' || isAmong(registered, pod);
    if (!targets.known || !targets.value.groups.every(isThere)) return false;
  }
  return true;
}

/** A batch that has left its Services is seen gone twice, a settle time apart, and then removed. */
function* advance(view: View, batch: Batch, isNext: boolean): Moves {
  const { revision, stage, pods } = batch;
  const activity = activityOf(view, batch);
  if (stage.name === 'drained') return yield* removeDrained(view, batch);

  if (stage.name === 'left') {
    const until = stage.at + settleMs(view);
    const reason = `requests under way are given ${duration(settleMs(view))}`;
    if (view.now < until) return yield wait('drain', activity, reason, until);
    const others = [...livePods(view, revision), ...stillLeaving(view, revision)];
    const starting = removedInstead(view, pods, others);
    if (starting) return yield wait('scale-down', activity, `${starting.name} is still starting`);
    if (!isNext) return;
  }
  const found = yield* deregistration(view, batch);
  if ('evidence' in found) {
    const type = stage.name === 'left' ? 'PodsDrained' : 'PodsLeftServices';
    yield record({ type, revision, pods: namesOf(batch), evidence: found.evidence });
  } else if (stage.name === 'left' && found.isRegistered) {
    // A registration that was on its way has landed since.
    yield record(drainStarted(view, revision, pods));
  } else yield wait('drain', activity, found.reason);
}

/** A lower count would cost a pod that is not Ready yet, in place of one of the `drained`. */
function removedInstead(
  view: View,
  drained: readonly PodFact[],
  others: readonly PodFact[],
): PodFact | undefined {
  if (drained.every((pod) => pod.readySince === undefined)) return undefined;
  return others.find((pod) => pod.readySince === undefined && isStarting(view, pod));
}

/** So would a pod whose readiness gate is stuck, although it may serve behind another Service. */
function gatedInstead(view: View, { revision, pods }: Batch): PodFact | undefined {
  if (pods.every((pod) => pod.readySince === undefined)) return undefined;
  return [...livePods(view, revision), ...stillLeaving(view, revision)].find(
    (pod) => pod.containersReady && pod.pendingGates.length > 0,
  );
}

/** Draining pods that may still get a request, such as the replacement of one that was evicted. */
function stillLeaving(view: View, revision: Hash): readonly PodFact[] {
  return view.draining.filter((pod) => {
    const stage = view.state.intent.podDrain?.pods[pod.name]?.stage;
    const isSettling = stage?.name === 'left' && view.now < stage.at + settleMs(view);
    return pod.revision === revision && (stage?.name === 'leaving' || isSettling);
  });
}

type Deregistration =
  { readonly evidence: Evidence } | { readonly reason: string; readonly isRegistered?: true };

function* deregistration(view: View, batch: Batch): Moves<Deregistration> {
  const { pods, revision } = batch;
  const services = [...new Set([...batch.services, ...servicesReaching(view, revision)])];
  let evidence: Evidence = { kind: 'time' };
  for (const service of services.filter((each) => view.seen.balanced.includes(each))) {
    const targets = yield* targetsOf(view, service);
    if (!targets.known) return { reason: targets.reason };
    const { groups } = targets.value;
    const stayer = pods.find((pod) => groups.some(({ registered }) => isAmong(registered, pod)));
    if (stayer)
      return { reason: `${stayer.name} is still a registered target`, isRegistered: true };
    evidence = timed(targets.value.evidence);
  }
  return { evidence };
}

/** Its deletion cost makes a drained pod the first Ready one to go, but any unready one goes before. */
function* removeDrained(view: View, batch: Batch): Moves {
  const { revision, pods } = batch;
  const { state, seen } = view;
  const isLowered =
    revision === WORKLOAD
      ? state.config.workloadRef?.scaleDown === 'never' ||
        (seen.workload?.replicas ?? 0) <= (state.intent.workloadReplicas ?? Infinity)
      : isSteady(view, revision);
  // If one has begun to start since the drain ended, the lower count would cost that one, so these go first.
  const isAtRisk =
    removedInstead(view, pods, livePods(view, revision)) ?? gatedInstead(view, batch);
  if (!isLowered && !isAtRisk) return;
  for (const { name } of pods) yield { effect: { kind: 'deletePod', pod: name } };
}

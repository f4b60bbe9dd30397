import type { Hash, Lane, Selects } from '../events/values';
import { isOnly, keepsItsPlace, selectionOf } from '../rollout/intent';
import { findRevision, type Rollout, wiringOf } from '../rollout/state';
import { layoutOf, type ManagedBackend } from '../spec/layout';
import { startupMs } from '../spec/startup';
import { mapRecord } from '../support/records';
import { WORKLOAD, type Observation, type PodFact } from './observation';

/** The state and the world side by side, which is all that a plan is made from. */
export interface View {
  readonly state: Rollout;
  readonly seen: Observation;
  readonly now: number;
  /** The pods that are in a drain, as they really are. */
  readonly draining: readonly PodFact[];
}

/** Shows a draining pod as terminating, and its ReplicaSet without the place that is held for it. */
export function viewOf(state: Rollout, seen: Observation, now: number): View {
  const entries = state.intent.podDrain?.pods ?? {};
  const draining = seen.pods.filter((pod) => !pod.terminating && pod.name in entries);
  const view = { state, seen, now, draining };
  if (draining.length === 0) return view;
  const pods = seen.pods.map((pod) => {
    if (!draining.includes(pod)) return pod;
    // A late write may still take a recalled pod out, so nothing relies on it until that is fenced.
    const isRecalled = entries[pod.name]?.stage.name === 'recalled';
    return isRecalled ? { ...pod, readySince: undefined } : { ...pod, terminating: true };
  });
  const withoutReserved = <Fact extends { replicas: number }>(
    fact: Fact,
    revision: Hash,
  ): Fact => ({
    ...fact,
    replicas: fact.replicas - reservedPods(view, revision),
  });
  const replicaSets = mapRecord(seen.replicaSets, withoutReserved);
  const workload = seen.workload && withoutReserved(seen.workload, WORKLOAD);
  return { ...view, seen: { ...seen, pods, replicaSets, workload } };
}

/** The draining pods that a ReplicaSet must keep on top of its revision's size. */
export function reservedPods({ state, draining }: View, revision: Hash): number {
  const entries = state.intent.podDrain?.pods ?? {};
  return draining.filter((pod) => pod.revision === revision && keepsItsPlace(entries[pod.name]))
    .length;
}

export function settleMs({ state }: View): number {
  return state.config.settings.settleMs;
}

export function membersOf(
  { state }: View,
  place?: ManagedBackend['place'],
): readonly ManagedBackend[] {
  const { members } = layoutOf(wiringOf(state));
  return place ? members.filter((member) => member.place === place) : members;
}

export function selectsOf({ state }: View, { backend }: ManagedBackend): Selects {
  return selectionOf(state.intent, backend).selects;
}

export function laneHolds(view: View, lane: Lane, revision: Hash): boolean {
  return membersOf(view, lane).every((member) => isOnly(selectsOf(view, member), revision));
}

export function livePods({ seen }: View, revision: Hash): readonly PodFact[] {
  return seen.pods.filter((pod) => pod.revision === revision && !pod.terminating);
}

export function readyPods(view: View, revision: Hash): readonly PodFact[] {
  const readyBy = view.now - view.state.config.settings.minReadySeconds * 1000;
  // The kubelet's clock is not the log's, so it is consulted only when it has to be.
  const isReady = ({ readySince }: PodFact): boolean =>
    readySince !== undefined && (readyBy === view.now || readySince <= readyBy);
  return livePods(view, revision).filter(isReady);
}

/** It has ready pods, but none that was Ready by `time`. A load balancer may use none of them yet. */
export function isOnlyReadySince(view: View, revision: Hash, time: number): boolean {
  const ready = readyPods(view, revision);
  return ready.length > 0 && ready.every(({ readySince = 0 }) => readySince > time);
}

export function hasServingPod(view: View, revision: Hash): boolean {
  return livePods(view, revision).some((pod) => pod.containersReady);
}

/** A pod that turns unready and ready again is registered afresh, so it is proven afresh. */
export function proofKey(pod: PodFact): string {
  return `${pod.name}@${pod.readySince}`;
}

/** Whether a pod is still within the time that it is given to become ready. */
export function isStarting({ state, now }: View, pod: PodFact): boolean {
  const allowed = startupMs(findRevision(state, pod.revision)?.template);
  if (now >= pod.createdAt + Math.max(allowed, state.config.settings.progressDeadlineMs))
    return false;
  // Waiting for a node, or for an image that is on its way, is slow and is no failure.
  const since = pod.trouble && !pod.isUnscheduled ? pod.createdAt : pod.runningSince;
  return since === undefined || now < since + allowed;
}

/** Pods that have stopped serving, or have had their time to start. */
export function failedPods(view: View, revision: Hash): readonly PodFact[] {
  const hasServed = ({ name }: PodFact): boolean =>
    Object.values(view.state.intent.proofs).some((byRevision) =>
      Object.keys(byRevision[revision] ?? {}).some((key) => key.startsWith(`${name}@`)),
    );
  return livePods(view, revision).filter(
    (pod) => !pod.containersReady && (!isStarting(view, pod) || hasServed(pod)),
  );
}

/** Whether some Service selects only the pods with the serving label, for a drain. */
export function isNarrowed({ seen }: View): boolean {
  return Object.values(seen.services).some(({ drainEpoch }) => drainEpoch !== undefined);
}

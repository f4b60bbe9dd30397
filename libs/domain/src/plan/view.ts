import { pairOf } from '../effects';
import { freezeInForce, type Freeze } from '../freeze';
import { layoutOf, type Backend, type Member } from '../layout';
import { WORKLOAD, type Observation, type PodFact } from '../observation';
import { isHeldOver } from '../pod-drain';
import { mapRecord } from '../records';
import {
  isOnly,
  roleKeysOf,
  selectionOf,
  sizeOf,
  splitsInForce,
  wiringOf,
  type Hash,
  type Rollout,
  type Selects,
} from '../rollout';
import { reaches, shareOf, type Lane } from '../split';
import { startupMs } from '../startup';

/** The state and the world side by side. The functions here ask questions of the two. */
export interface View {
  readonly state: Rollout;
  readonly seen: Observation;
  readonly now: number;
  /** The pods that are in a drain, as they really are. */
  readonly draining: readonly PodFact[];
}

/** A Service's selector is read by kube-controller-manager alone, and a subset's by every proxy. */
export const CONTROLLER_LAG_MS = 1000;

/** How long it may take a load balancer's controller to register a pod that a Service selects. */
export const REGISTRATION_MS = 60_000;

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
  const withoutHeld = <Fact extends { replicas: number }>(fact: Fact, revision: Hash): Fact => ({
    ...fact,
    replicas: fact.replicas - heldPods(view, revision),
  });
  const replicaSets = mapRecord(seen.replicaSets, withoutHeld);
  const workload = seen.workload && withoutHeld(seen.workload, WORKLOAD);
  return { ...view, seen: { ...seen, pods, replicaSets, workload } };
}

/** The draining pods that a ReplicaSet must keep on top of its revision's size. */
export function heldPods({ state, draining }: View, revision: Hash): number {
  const entries = state.intent.podDrain?.pods ?? {};
  return draining.filter((pod) => pod.revision === revision && isHeldOver(entries[pod.name]))
    .length;
}

export function settleMs({ state }: View): number {
  return state.config.settings.settleMs;
}

export function freezeOf({ state, seen, now }: View): Freeze | undefined {
  return freezeInForce([state.freeze, seen.namespaceFreeze], now);
}

/** The freeze that holds the waiting revision back. */
export function freezeOnWaiting(view: View): Freeze | undefined {
  const { waiting } = view.state;
  return waiting && !waiting.overridden ? freezeOf(view) : undefined;
}

export function membersOf({ state }: View, place?: Member['place']): readonly Member[] {
  const { members } = layoutOf(wiringOf(state));
  return place ? members.filter((member) => member.place === place) : members;
}

export function selectsOf({ state }: View, { backend }: Member): Selects {
  return selectionOf(state.intent, backend).selects;
}

export function laneHolds(view: View, lane: Lane, revision: Hash): boolean {
  return membersOf(view, lane).every((member) => isOnly(selectsOf(view, member), revision));
}

/** Rule 2: the largest share that may still be in force. */
export function peakShare({ state }: View, lane: Lane): number {
  const { traffic } = state.intent;
  return traffic
    ? Math.max(...splitsInForce(traffic).map(({ weights }) => shareOf(weights, lane)))
    : 0;
}

export function isDrained({ state }: View, lane: Lane): boolean {
  const { traffic } = state.intent;
  return !traffic || !splitsInForce(traffic).some((split) => reaches(split, lane));
}

/** Whether any request can arrive at a member, through the managed routes or another way. */
export function isExposed(view: View, member: Member): boolean {
  if (member.place === 'active' || member.place === 'preview' || member.public) return true;
  return view.seen.reached.includes(member.backend) || !isDrained(view, member.place);
}

export function sameSelects(left: Selects, right: Selects): boolean {
  return left.toString() === right.toString();
}

/** Rule 8: the object says what the intent says, and bears its epoch, so no older write can land. */
export function isSelectorWritten({ state, seen }: View, backend: Backend): boolean {
  const { selects, epoch } = selectionOf(state.intent, backend);
  const fact = seen.selectors[backend];
  if (!fact || fact.epoch < epoch || !sameSelects(fact.selects, selects)) return false;
  if (selects === 'all') return true;
  if (roleKeysOf(state.config.settings).some((key) => key in fact.labels)) return false;
  return selects.length === 1 || fact.pair === pairOf(selects, epoch);
}

/** The same for a ReplicaSet, and none of its pods is about to be removed. */
export function isSteady(view: View, revision: Hash): boolean {
  const size = view.state.intent.sizes[revision];
  const fact = view.seen.replicaSets[revision];
  if (!size || !fact) return sizeOf(view.state, revision) === 0;
  const written = fact.replicas === size.replicas && fact.epoch >= size.epoch;
  return written && fact.current && livePods(view, revision).length <= size.replicas;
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

/** An eviction that has been sent may land at any time. */
export function isEvicting({ state }: View, pod: PodFact): boolean {
  return state.intent.replacing?.includes(pod.name) ?? false;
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
  const allowed = startupMs(state.revisions[pod.revision]?.template);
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

/** It is meant to have pods, none serves, and none is on its way. */
export function isDead(view: View, revision: Hash): boolean {
  if (sizeOf(view.state, revision) === 0) return false;
  const pods = livePods(view, revision);
  if (pods.length === 0) return view.seen.replicaSets[revision]?.trouble !== undefined;
  return failedPods(view, revision).length === pods.length;
}

/** Whether some Service selects only the pods with the serving label, for a drain. */
export function isNarrowed({ seen }: View): boolean {
  return Object.values(seen.services).some(({ drainEpoch }) => drainEpoch !== undefined);
}

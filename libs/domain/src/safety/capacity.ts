// Rule 1: capacity before traffic. A pod counts behind a backend once it is Ready, has been seen healthy
// by IP in any target group there, and has been so for the settle time. `CapacityVerified` records when
// it was first seen so: that is its proof. Whatever adds traffic to pods, or removes others, asks here.
import type { Backend, Hash } from '../events/values';
import { nameOf } from '../rollout/names';
import { count, duration } from '../support/words';
import type { Awaited } from '../world/lags';
import { record, type Moves } from '../world/moves';
import type { PodFact } from '../world/observation';
import { livePods, proofKey, readyPods, settleMs, type View } from '../world/view';
import { CONTROLLER_LAG_MS } from './drain';
import { isAmong, podsWithAddress, targetsOf } from './evidence';
import { isEvicting, isSelectorWritten, isSteady } from './fencing';
import { staysBehind } from './reachability';
import { mayDeregisterUntil } from './returning-pods';

export interface Demand {
  readonly backend: Backend;
  readonly revision: Hash;
  readonly pods: number;
  /** The backend already carries traffic on this revision, so that no pod is taking over. */
  readonly alreadyServing: boolean;
  /** Traffic is coming back to pods that have served it, which AWS must not be able to hold up. */
  readonly returning: boolean;
  readonly among?: (pod: PodFact) => boolean;
}

export interface Capacity {
  /** The pods that may be relied on. */
  readonly pods: number;
  /** Why there are no more, and when time alone will change that. */
  readonly reason: string;
  readonly until?: number;
}

export function* capacityOf(view: View, demand: Demand): Moves<Capacity> {
  const { backend, revision, alreadyServing, returning, among = () => true } = demand;
  const name = nameOf(view.state, revision);
  if (demand.pods === 0) return { pods: 0, reason: '' };
  // Until both objects bear their epochs, a late write could take these very pods away.
  if (backend in view.state.intent.selections && !isSelectorWritten(view, backend))
    return { pods: 0, reason: `the selector of ${backend} is not written yet` };
  if (!isSteady(view, revision))
    return { pods: 0, reason: `the ReplicaSet of ${name} is catching up` };
  const behind = readyPods(view, revision).filter((pod) => staysBehind(view, backend, pod));
  const doubts = behind.flatMap((pod) => mayDeregisterUntil(view, backend, pod) ?? []);
  if (doubts.length > 0) yield { wakeAt: Math.min(...doubts) };
  const selected = behind.filter((pod) => mayDeregisterUntil(view, backend, pod) === undefined);
  const ready = selected.filter((pod) => among(pod) && !isEvicting(view, pod));
  const notReady =
    doubts.length > 0
      ? `${count(doubts.length, 'pod')} of ${name} lately left ${backend}, and may yet be deregistered`
      : describeReadiness(view, revision, ready.length, demand.pods);
  // The way back can make do with a part of the pods. The way forward need not ask AWS yet.
  if (ready.length === 0 || (ready.length < demand.pods && !returning))
    return { pods: 0, reason: notReady };

  const wanted = Math.min(demand.pods, ready.length);
  const settlesAt = (pod: PodFact): number => settledAt(view, backend, pod);
  // One settled pod shows that a backend which already serves is up. New pods there only add to it.
  const enoughSettleAt = (pods: readonly PodFact[]): number =>
    pods.map(settlesAt).sort((a, b) => a - b)[alreadyServing ? 0 : wanted - 1] ?? Infinity;
  const proven = ready.filter((pod) => settlesAt(pod) < Infinity);
  // A pod may fail its health check while it settles, so the way forward looks once more at the end.
  const mustAsk = proven.length < wanted || (enoughSettleAt(proven) <= view.now && !returning);
  const { usable, reason = notReady } = mustAsk
    ? yield* checkHealth(view, demand, { selected, ready, proven })
    : { usable: proven };

  const settled = usable.filter((pod) => settlesAt(pod) <= view.now).length;
  const pods = alreadyServing && settled > 0 ? usable.length : settled;
  const until = enoughSettleAt(usable);
  if (usable.length < wanted || until <= view.now || until === Infinity) return { pods, reason };
  return { pods, reason: `the pods of ${name} settle for ${duration(settleMs(view))}`, until };
}

/** Proves the pods that have turned healthy, and says which may be relied on. */
function* checkHealth(
  view: View,
  { backend, revision, pods, alreadyServing, returning }: Demand,
  { selected, ready, proven }: Record<'selected' | 'ready' | 'proven', readonly PodFact[]>,
): Moves<{ usable: readonly PodFact[]; reason?: string }> {
  const wanted = Math.min(pods, ready.length);
  const isNew = !returning && proven.length < wanted;
  const awaited = isNew ? healthOf(view, backend, ready, wanted) : undefined;
  const targets = yield* targetsOf(view, backend, awaited);
  if (!targets.known) {
    // Throttling must not hold up an abort, so there a pod that already serves need only be Ready.
    const isWaived = alreadyServing && view.seen.targets[backend];
    return { usable: !returning ? [] : isWaived ? ready : proven, reason: targets.reason };
  }
  const { groups, evidence } = targets.value;
  const isHealthy = (pod: PodFact): boolean =>
    groups.every(({ type, healthy }) => (type === 'ip' ? isAmong(healthy, pod) : healthy.size > 0));
  const healthy = ready.filter(isHealthy).length;
  const stillHealthy = proven.filter(isHealthy);
  // The way forward records all its pods at once, and not an event for each.
  if ((returning || healthy >= wanted) && stillHealthy.length < Math.min(wanted, healthy)) {
    const proofs = selected.filter(isHealthy).map(proofKey);
    yield record({ type: 'CapacityVerified', backend, revision, pods: proofs, evidence });
  }
  // A pod that someone has evicted may stop before the load balancer lets it go.
  const ending = podsWithAddress(view, revision)
    .filter((pod) => pod.terminating && !view.draining.some(({ name }) => name === pod.name))
    .find((pod) => groups.some((group) => isAmong(group.healthy, pod)));
  if (ending && !returning)
    return { usable: [], reason: `${ending.name} is terminating, and still a target` };
  const shortage = `${healthy} of ${count(wanted, 'pod')} of ${nameOf(view.state, revision)} healthy behind ${backend}`;
  return {
    usable: returning ? proven : stillHealthy,
    reason: healthy < wanted ? shortage : undefined,
  };
}

/** The health checks that `wanted` pods have to pass. Each begins once its pod is Ready and selected. */
function healthOf(
  { state, seen }: View,
  backend: Backend,
  ready: readonly PodFact[],
  wanted: number,
): Awaited | undefined {
  const { labelledAt = -Infinity } = state.intent.selections[backend] ?? {};
  const beganAt = ({ passedGates, readySince = Infinity }: PodFact): number =>
    // A readiness gate has already waited for the check.
    passedGates.some((gate) => seen.gates[gate] === backend)
      ? -Infinity
      : Math.max(readySince, labelledAt + CONTROLLER_LAG_MS);
  const since = ready.map(beganAt).sort((a, b) => a - b)[wanted - 1] ?? NaN;
  return Number.isFinite(since) ? { change: 'health', since } : undefined;
}

/** Infinity for a pod that has no proof. */
function settledAt(view: View, backend: Backend, pod: PodFact): number {
  const provenAt = view.state.intent.proofs[backend]?.[pod.revision]?.[proofKey(pod)] ?? Infinity;
  return provenAt + settleMs(view);
}

/** The pods that the log already knows to have settled behind a backend. It asks AWS nothing. */
export function settledPods(view: View, backend: Backend, revision: Hash): number {
  return readyPods(view, revision).filter((pod) => settledAt(view, backend, pod) <= view.now)
    .length;
}

export function describeReadiness(
  view: View,
  revision: Hash,
  ready: number,
  needed: number,
): string {
  const trouble =
    view.seen.replicaSets[revision]?.trouble ??
    livePods(view, revision).find((pod) => pod.trouble)?.trouble;
  const sentence = `${ready} of ${count(needed, 'pod')} of ${nameOf(view.state, revision)} ready`;
  return trouble ? `${sentence} (${trouble})` : sentence;
}

import type { Evidence } from '../events';
import type { Backend } from '../layout';
import type { PodFact, Reading, TargetGroupReading } from '../observation';
import type { Hash } from '../rollout';
import { count, duration, nameOf } from '../words';
import { record, type Moves } from './moves';
import { isBehind } from './reach';
import {
  isEvicting,
  isSelectorWritten,
  isSteady,
  livePods,
  proofKey,
  readyPods,
  settleMs,
  type View,
} from './view';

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

/** Rule 1: a pod counts once it is ready, was seen healthy by IP, and has been so for long enough. */
export function* capacityOf(view: View, demand: Demand): Moves<Capacity> {
  const { backend, revision, alreadyServing, returning, among = () => true } = demand;
  const name = nameOf(view.state, revision);
  if (demand.pods === 0) return { pods: 0, reason: '' };
  if (backend in view.state.intent.selections && !isSelectorWritten(view, backend))
    return { pods: 0, reason: `the selector of ${backend} is not written yet` };
  if (!isSteady(view, revision))
    return { pods: 0, reason: `the ReplicaSet of ${name} is catching up` };
  const selected = readyPods(view, revision).filter((pod) => isBehind(view, backend, pod));
  const ready = selected.filter((pod) => among(pod) && !isEvicting(view, pod));
  const notReady = describeReadiness(view, revision, ready.length, demand.pods);
  if (ready.length === 0 || (ready.length < demand.pods && !returning))
    return { pods: 0, reason: notReady };

  const proofs = view.state.intent.proofs[backend]?.[revision] ?? {};
  const provenAt = (pod: PodFact): number => proofs[proofKey(pod)] ?? Infinity;
  const isProven = (pod: PodFact): boolean => provenAt(pod) < Infinity;
  const wanted = Math.min(demand.pods, ready.length);
  const settledAt = (pods: readonly PodFact[]): number[] =>
    pods.map((pod) => provenAt(pod) + settleMs(view)).sort((a, b) => a - b);
  const mustSettle = alreadyServing ? 1 : wanted;

  let usable = ready.filter(isProven);
  let reason = notReady;
  const settled = (settledAt(usable)[mustSettle - 1] ?? Infinity) <= view.now;
  if (usable.length < wanted || (settled && !returning)) {
    const health = yield* healthOf(view, backend);
    if (health.known) {
      const healthy = ready.filter(health.value.isHealthy);
      const worthRecording = returning || healthy.length >= wanted;
      if (worthRecording && healthy.filter(isProven).length < Math.min(wanted, healthy.length)) {
        const pods = selected.filter(health.value.isHealthy).map(proofKey);
        yield record({
          type: 'CapacityVerified',
          backend,
          revision,
          pods,
          evidence: health.value.evidence,
        });
      }
      if (!returning) usable = healthy.filter(isProven);
      if (healthy.length < wanted) {
        reason = `${healthy.length} of ${count(wanted, 'pod')} of ${name} healthy behind ${backend}`;
      }
    } else {
      if (!returning) usable = [];
      else if (alreadyServing && view.seen.targets[backend]) usable = ready;
      reason = health.reason;
    }
  }

  const times = settledAt(usable);
  const settledNow = times.filter((time) => time <= view.now).length;
  const pods = alreadyServing && settledNow > 0 ? usable.length : settledNow;
  const until = times[mustSettle - 1] ?? Infinity;
  if (usable.length < wanted || until <= view.now || until === Infinity) return { pods, reason };
  return { pods, reason: `the pods of ${name} settle for ${duration(settleMs(view))}`, until };
}

/** The pods that the log already knows to have settled behind a backend. It asks AWS nothing. */
export function settledPods(view: View, backend: Backend, revision: Hash): number {
  const proofs = view.state.intent.proofs[backend]?.[revision] ?? {};
  return readyPods(view, revision).filter(
    (pod) => (proofs[proofKey(pod)] ?? Infinity) + settleMs(view) <= view.now,
  ).length;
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

interface Health {
  readonly isHealthy: (pod: PodFact) => boolean;
  readonly evidence: Evidence;
}

function* healthOf(view: View, backend: Backend): Moves<Reading<Health>> {
  const targets = yield* targetsOf(view, backend);
  if (!targets.known) return targets;
  const { groups, evidence } = targets.value;
  const isHealthy = (pod: PodFact): boolean =>
    groups.every(({ type, healthy }) => (type === 'ip' ? isAmong(healthy, pod) : healthy.size > 0));
  return { known: true, value: { isHealthy, evidence } };
}

export function isAmong(targets: ReadonlySet<string>, { ips }: PodFact): boolean {
  return ips.some((ip) => targets.has(ip));
}

export interface Targets {
  readonly groups: readonly TargetGroupReading[];
  readonly evidence: Evidence;
}

/** A backend with no ALB in front has no groups to object, and neither has an attested one. */
export function* targetsOf(view: View, backend: Backend): Moves<Reading<Targets>> {
  const without = (kind: 'pod-readiness' | 'attestation'): Reading<Targets> => ({
    known: true,
    value: { groups: [], evidence: { kind } },
  });
  if (!view.seen.balanced.includes(backend)) return without('pod-readiness');
  yield { probe: { kind: 'targets', backend } };
  const reading = view.seen.targets[backend];
  if (!reading) return { known: false, reason: 'AWS has not been asked yet' };
  if (!reading.known) return isAttested(view, reading) ? without('attestation') : reading;
  const groups = reading.value.map(({ arn, healthy }) => ({ arn, healthy: healthy.size }));
  return {
    known: true,
    value: { groups: reading.value, evidence: { kind: 'elbv2-targets', groups } },
  };
}

/** Rule 3: the one way past an unknown. It lapses with the next change of intent. */
export function isAttested(
  { state: { intent } }: View,
  unknown: { readonly retryInMs?: number },
): boolean {
  // One that only waits for its turn may yet be a plain no.
  return intent.attestedEpoch === intent.epoch && unknown.retryInMs === undefined;
}

/** That a pod is Ready says nothing of whether requests have stopped coming to it. */
export function timed(evidence: Evidence): Evidence {
  return evidence.kind === 'pod-readiness' ? { kind: 'time' } : evidence;
}

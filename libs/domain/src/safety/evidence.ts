// Rule 3: unknown is not yes. What AWS has not said, for an error, a throttle or a timeout, is a
// `Reading` that is not known, and no step takes that for an answer.
import type { Backend, Evidence, Hash } from '../events/values';
import { duration } from '../support/words';
import { type Awaited, firstLookAt } from '../world/lags';
import type { Moves } from '../world/moves';
import type { PodFact, Reading, TargetGroupReading } from '../world/observation';
import type { View } from '../world/view';

export interface Targets {
  readonly groups: readonly TargetGroupReading[];
  readonly evidence: Evidence;
}

/** A backend with no ALB in front has no groups to object, and neither has an attested one. */
export function* targetsOf(
  view: View,
  backend: Backend,
  awaited?: Awaited,
): Moves<Reading<Targets>> {
  const without = (kind: 'pod-readiness' | 'attestation'): Reading<Targets> => ({
    known: true,
    value: { groups: [], evidence: { kind } },
  });
  if (!view.seen.balanced.includes(backend)) return without('pod-readiness');
  const reading = view.seen.targets[backend];
  const reason = !reading && (yield* whyTooSoon(view, awaited));
  if (reason) return { known: false, reason };
  yield { probe: { kind: 'targets', backend, awaited } };
  if (!reading) return { known: false, reason: 'AWS has not been asked yet' };
  if (!reading.known) return isAttested(view, reading) ? without('attestation') : reading;
  const groups = reading.value.map(({ arn, healthy }) => ({ arn, healthy: healthy.size }));
  return {
    known: true,
    value: { groups: reading.value, evidence: { kind: 'elbv2-targets', groups } },
  };
}

/** Says why AWS is not asked about a change yet, and has the rollout woken when it is time. */
export function* whyTooSoon(
  { seen, now }: View,
  awaited: Awaited | undefined,
): Moves<string | undefined> {
  const at = awaited && firstLookAt(seen.lags, awaited, now);
  if (!awaited || at === undefined) return undefined;
  yield { wakeAt: at };
  const lag = duration(Math.ceil((at - awaited.since) / 1000) * 1000);
  return `the load balancer has lately needed ${lag} for this`;
}

/** The one way past an unknown. It lapses with the next change of intent. */
export function isAttested(
  { state: { intent } }: View,
  unknown: { readonly retryInMs?: number },
): boolean {
  // One that only waits for its turn may yet be a plain no.
  return intent.attestedEpoch === intent.epoch && unknown.retryInMs === undefined;
}

export function isAmong(targets: ReadonlySet<string>, { ips }: PodFact): boolean {
  return ips.some((ip) => targets.has(ip));
}

/** A failed pod can linger for days with an IP that a new pod has been given, and is then no target. */
export function podsWithAddress({ seen }: View, revision: Hash): readonly PodFact[] {
  const taken = new Set(seen.pods.flatMap((pod) => (pod.terminating ? [] : pod.ips)));
  return seen.pods.filter(
    (pod) => pod.revision === revision && !(pod.terminating && isAmong(taken, pod)),
  );
}

/** That a pod is Ready says nothing of whether requests have stopped coming to it. */
export function timed(evidence: Evidence): Evidence {
  return evidence.kind === 'pod-readiness' ? { kind: 'time' } : evidence;
}

// Rule 3: unknown is not yes. What AWS has not said, for an error, a throttle or a timeout, is a
// `Reading` that is not known, and no step takes that for an answer.
import type { Backend, Evidence } from '../events/values';
import type { Moves } from '../world/moves';
import type { PodFact, Reading, TargetGroupReading } from '../world/observation';
import type { View } from '../world/view';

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

/** That a pod is Ready says nothing of whether requests have stopped coming to it. */
export function timed(evidence: Evidence): Evidence {
  return evidence.kind === 'pod-readiness' ? { kind: 'time' } : evidence;
}

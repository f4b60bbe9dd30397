import type { Told } from '@sluice/audit';
import type { RolloutEvent } from '@sluice/domain';
import type { KubeObject, NewObject } from '@sluice/kubernetes';

/** Under the reasons that Argo gives them, where it has one, since alerts match on those. */
const REASONS = new Map<string, string>(
  Object.entries({
    ObjectAdopted: 'RolloutAdopted',
    RevisionRequested: 'RolloutUpdated',
    ReleaseSuperseded: 'RolloutSuperseded',
    ReleasePromoted: 'RolloutCompleted',
    ReleaseAborted: 'RolloutAborted',
    StepCompleted: 'RolloutStepCompleted',
    RolloutPaused: 'RolloutPaused',
    RolloutResumed: 'RolloutResumed',
    ScaledUp: 'ScalingReplicaSet',
    ScaledDown: 'ScalingReplicaSet',
    SelectorSwitched: 'SwitchService',
    TrafficShifted: 'TrafficWeightUpdated',
    AnalysisEnded: 'AnalysisEnded',
    DeadlineExceeded: 'ProgressDeadlineExceeded',
    CommandRefused: 'CommandRefused',
  } satisfies Partial<Record<RolloutEvent['type'], string>>),
);

const WARNINGS = ['ReleaseAborted', 'DeadlineExceeded', 'CommandRefused'];

/** Its name comes from the event's hash, so a second worker that tells of it adds nothing. */
export function kubeEventFor({ metadata }: KubeObject, event: Told): NewObject | undefined {
  const { name, namespace, uid } = metadata;
  const [reason, time] = [REASONS.get(event.type), new Date(event.at).toISOString()];
  if (!reason) return undefined;
  return {
    metadata: { namespace, name: `${name}.${event.hash.slice(0, 16)}` },
    involvedObject: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name, namespace, uid },
    type: WARNINGS.includes(event.type) ? 'Warning' : 'Normal',
    reason,
    message: event.summary.slice(0, 1000),
    source: { component: 'sluice' },
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
  };
}

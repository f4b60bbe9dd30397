import type { Occasion } from '@sluice/application';
import { describeStored, type Change } from '@sluice/audit';
import { decodeEvent, same, type RolloutEvent } from '@sluice/domain';
import type { StoredEvent } from '@sluice/event-store';
import type { KubeObject, NewObject } from '@sluice/kubernetes';
import { pauseOf } from './object-status';

/** Under the reasons that Argo gives them, where it has one, since alerts match on those. */
const REASONS = new Map<string, string>(
  Object.entries({
    ObjectAdopted: 'RolloutAdopted',
    RevisionRequested: 'RolloutUpdated',
    ReleaseSuperseded: 'RolloutSuperseded',
    ReleasePromoted: 'RolloutCompleted',
    ReleaseAborted: 'RolloutAborted',
    RolledBack: 'RolloutRolledBack',
    StepCompleted: 'RolloutStepCompleted',
    RolloutPaused: 'RolloutPaused',
    RolloutResumed: 'RolloutResumed',
    ScaledUp: 'ScalingReplicaSet',
    ScaledDown: 'ScalingReplicaSet',
    SelectorSwitched: 'SwitchService',
    TrafficShifted: 'TrafficWeightUpdated',
    AnalysisStarted: 'AnalysisRunRunning',
    RetryRequested: 'RolloutRetry',
    DeadlineExceeded: 'ProgressDeadlineExceeded',
    CommandRefused: 'CommandRefused',
  } satisfies Partial<Record<RolloutEvent['type'], string>>),
);

const WARNING = /Aborted|RolledBack|Exceeded|Refused|Failed|Error/;

/** Their names come from the event's hash, so a second worker that tells of it adds nothing. */
export function kubeEventsFor(
  { metadata: { name, namespace, uid } }: KubeObject,
  stored: StoredEvent,
  change: Change,
): NewObject[] {
  const time = new Date(stored.at).toISOString();
  return occasionsOf(stored, change).map(({ type, reason, message }, index) => ({
    metadata: { namespace, name: `${name}.${stored.hash.slice(0, 15)}${index}` },
    involvedObject: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name, namespace, uid },
    type,
    reason,
    message: message.slice(0, 1000),
    source: { component: 'sluice' },
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
  }));
}

/** What an event of the log is in Argo's terms. Notifications and metrics go by these too. */
export function occasionsOf(stored: StoredEvent, change: Change): Occasion[] {
  return newsOf(stored, change).map(([reason, message]) => ({
    type: WARNING.test(reason) ? 'Warning' : 'Normal',
    reason,
    message,
  }));
}

type News = readonly [reason: string, message: string];

function newsOf(stored: StoredEvent, { before, after }: Change): News[] {
  const event = decodeEvent(stored);
  const reason =
    event.type === 'AnalysisEnded' ? `AnalysisRun${event.verdict}` : REASONS.get(event.type);
  const news: News[] = reason ? [[reason, describeStored(stored, before).summary]] : [];
  if (event.type === 'ReleaseStarted') {
    const revision = `revision ${after.revisions[event.revision]?.number}`;
    if (!before?.intent.sizes[event.revision])
      news.push([
        'NewReplicaSetCreated',
        `${revision} has a new ReplicaSet, ${after.id.name}-${event.revision}`,
      ]);
    news.push(['RolloutNotCompleted', `the release of ${revision} has started`]);
  }
  // No event of the log says this: a release is at a pause by having done what comes before it.
  const pause = pauseOf(after);
  if (pause && !same(pause, before && pauseOf(before)))
    news.push(['RolloutPaused', `the rollout is paused (${pause.reason})`]);
  if (!pause && event.type === 'StepCompleted' && before && pauseOf(before))
    news.push(['RolloutResumed', 'the pause is over']);
  return news;
}

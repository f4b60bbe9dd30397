// How a log catches up with a checkpoint: after an outage, a restore or the loss of the database.
//
// The checkpoint is what the cluster has acted on, so it wins. What the log has decided since rests
// on a state that was behind, and has had no effect yet. Its requests are decided again, and its
// approvals are not: nobody has approved the step that the release is really at.
import type { Checkpoint, DatedEvent } from '../events/checkpoint';
import type { RolloutEvent } from '../events/events';
import type { LastSyncedObject } from '../events/values';
import { decide } from '../rollout/decide';
import type { Context } from '../rollout/decision';
import { rollBackTo } from '../rollout/decide-rollback';
import { hasBeenStable } from '../rollout/history';
import { DecisionBatch } from '../rollout/decision-batch';
import { freezeInForce } from '../rollout/freeze';
import { policyNow, requestRevision } from '../rollout/request-revision';
import type { Rollout } from '../rollout/state';
import { fingerprint } from '../support/fingerprint';
import { mapRecord } from '../support/records';
import { offlineCount, type Templates } from './checkpoint';
import { complete, foldedTo } from './resume';

export interface Divergence {
  readonly checkpoint: Checkpoint;
  readonly templates: Templates;
  /** The log lacks the event that the checkpoint was made at. */
  readonly isForeign: boolean;
  /** How many of its offline events the log has from an earlier catching up. */
  readonly imported: number;
  /** What the log has recorded since the checkpoint was made, less any such catching up. */
  readonly later: readonly LoggedEvent[];
  /** How far the log's clock is ahead of the API server's. */
  readonly skewMs: number;
}

export interface LoggedEvent extends DatedEvent {
  /** `saga`, `object`, or a way into the API. */
  readonly source: string;
  /** How many of the checkpoint's offline events the log had when it recorded this. */
  readonly imported: number;
}

/** An event with no time happens when it is appended. */
export type Restoring = readonly { readonly event: RolloutEvent; readonly at?: number }[];

export function restore(
  logged: Rollout | undefined,
  found: Divergence,
  context: Context,
): Restoring {
  const known = mapRecord(logged?.revisions ?? {}, ({ template }) => template);
  const checkpoint = complete(foldedTo(found.checkpoint, found.imported), {
    ...found.templates,
    ...known,
  });
  const { log, rollout } = checkpoint;
  const revisions = mapRecord(rollout.revisions, (revision, hash) =>
    hash in known ? { ...revision, template: undefined } : revision,
  );
  const onLogClock = ({ offline: { events } }: Checkpoint): readonly DatedEvent[] =>
    events.map(({ event, at }) => ({ event, at: Math.min(at + found.skewMs, context.now) }));
  const offline = onLogClock(checkpoint);
  const restored: RolloutEvent = {
    type: 'CheckpointRestored',
    log,
    rollout: { ...rollout, revisions },
    offline: offlineCount(checkpoint),
    hasConfig: !!logged && fingerprint(logged.config) === rollout.configDigest,
    isForeign: found.isForeign,
  };
  const created: RolloutEvent = { type: 'SpecApplied', id: context.id, config: rollout.config };
  const at = offline[0]?.at;
  const past = [...(logged ? [] : [{ event: created, at }]), { event: restored, at }, ...offline];

  const batch = new DecisionBatch(logged, context, decide);
  batch.record(...past.map(({ event }) => event));
  // A revision must not start only because the freeze that held it was lost with the log.
  const freeze = found.isForeign && freezeInForce([checkpoint.namespaceFreeze], context.now);
  if (freeze && !freezeInForce([rollout.freeze, context.namespaceFreeze], context.now))
    batch.record({ type: 'RolloutFrozen', ...freeze });
  const { folded } = found.checkpoint.offline;
  const numbered = onLogClock(found.checkpoint).map((each, index) => ({
    ...each,
    number: folded + index + 1,
  }));
  askAllAgain(batch, requestsIn(found, numbered), numbered);
  return [...past, ...batch.events.slice(past.length).map((event) => ({ event }))];
}

/** An event that was decided without the database, numbered from 1. */
interface OfflineEvent extends DatedEvent {
  readonly number: number;
}

function lastOf(
  offline: readonly OfflineEvent[],
  type: RolloutEvent['type'],
): OfflineEvent | undefined {
  return offline.findLast(({ event }) => event.type === type);
}

/** The two clocks agree only to a second or two, so they decide only where the log's order cannot. */
function cameAfter(request: LoggedEvent, offline: OfflineEvent | undefined): boolean {
  return !offline || request.imported >= offline.number || request.at > offline.at;
}

/** Left to be read again, an edit of a `workloadRef` would come after the abort or rollback that answered it. */
const WORKLOAD_EDIT: readonly RolloutEvent['type'][] = ['WorkloadFollowed', 'RevisionRequested'];

/** Those that nothing which was decided offline has overtaken. */
function requestsIn(
  { later, isForeign }: Divergence,
  offline: readonly OfflineEvent[],
): readonly LoggedEvent[] {
  const lastRead = (events: readonly DatedEvent[]): number =>
    Math.max(
      0,
      ...events.map(({ event }) => (event.type === 'ObjectRead' ? event.resourceVersion : 0)),
    );
  // The log may have read only versions of the object that had waited for it since before those.
  const isReadLate = lastRead(later) < lastRead(offline);
  const lastApplied = later.findLastIndex(
    ({ event, source }) => event.type === 'SpecApplied' && !['saga', 'object'].includes(source),
  );
  return later.filter((request, index) => {
    const {
      event: { type },
      source,
    } = request;
    // The planner would notice a disowning again only after the apply that followed it, and let the rollout go.
    if (type === 'ObjectDisowned') return index < lastApplied;
    // The planner makes all of its own decisions again, except a verdict.
    if (source === 'saga') return type === 'ReleaseAborted' || WORKLOAD_EDIT.includes(type);
    // The run that asked may have failed in the events that are lost.
    if (source === 'train' && isForeign) return type === 'ReleaseAborted';
    if (source === 'object' && type === 'ReplicasSet') return !isReadLate;
    if (type === 'ReplicasSet') return cameAfter(request, lastOf(offline, 'ReplicasSet'));
    return type !== 'RetryRequested' || cameAfter(request, lastOf(offline, 'ReleaseAborted'));
  });
}

/** An offline abort also answers an earlier request for its revision, which only the log had heard of. */
function askAllAgain(
  batch: DecisionBatch,
  requests: readonly LoggedEvent[],
  offline: readonly OfflineEvent[],
): void {
  const abort = lastOf(offline, 'ReleaseAborted');
  for (const request of requests) if (!cameAfter(request, abort)) askAgain(batch, request);
  const inFlight = batch.state?.release ?? batch.state?.waiting;
  if (abort?.event.type === 'ReleaseAborted' && inFlight?.revision === abort.event.revision)
    abortAgain(batch);
  for (const request of requests) if (cameAfter(request, abort)) askAgain(batch, request);
}

function askAgain(batch: DecisionBatch, { event, source }: LoggedEvent): void {
  const { state, context } = batch;
  if (!state) throw new Error('a request is decided again before the checkpoint is restored');
  if (state.standing === 'removed' && !['SpecApplied', 'ObjectAdopted'].includes(event.type))
    return;
  switch (event.type) {
    case 'SpecApplied':
      batch.record(event);
      // As in `apply`: another controller may have moved the traffic since.
      if (state.standing === 'removed' && state.isDisowned && state.intent.wiring)
        batch.record({ type: 'WiringReleased' });
      return;
    case 'ReplicasSet':
    case 'RolloutPaused':
    case 'RolloutResumed':
    case 'RestartRequested':
    case 'RolloutFrozen':
    case 'RolloutUnfrozen':
    case 'WorkloadFollowed':
      return batch.record(event);
    case 'ObjectAdopted': {
      if (state.owner?.uid === event.uid) return;
      // As in a first adoption. With a lower epoch the cluster would seem ahead, and the rollout be held.
      const epoch = Math.max(event.found?.epoch ?? 0, state.intent.epoch);
      return batch.record(event.found ? { ...event, found: { ...event.found, epoch } } : event);
    }
    case 'ObjectDisowned':
      return state.owner && batch.record(event);
    case 'ObjectRead':
      return state.owner && batch.record(readAgain(event, state.owner.lastSynced));
    case 'RevisionRequested': {
      const policy = policyNow(state, { ...context, isSynced: true });
      // An edit that is already in the cluster cannot be refused.
      const isQueued = source === 'saga' && policy === 'reject';
      const events = requestRevision(state, event.revision.template, isQueued ? 'queue' : policy);
      return batch.record(...(events === 'rejected' ? [] : events));
    }
    case 'RetryRequested':
      return state.aborted?.revision === event.revision ? batch.record(event) : undefined;
    case 'OverrideGranted':
      return state.waiting?.revision === event.revision
        ? batch.obey({ type: 'override', revision: state.revisions[event.revision]?.number })
        : undefined;
    case 'RolledBack': {
      const target = state.revisions[event.revision];
      const declared = state.revisions[event.declared ?? '']?.hash;
      // The log that was behind may have known a time as stable that the checkpoint does not.
      if (target && (target.hash === state.stable || hasBeenStable(target)))
        batch.record(...rollBackTo(state, target, declared));
      return;
    }
    case 'RemovalRequested':
      return batch.obey({ type: 'remove' });
    case 'ReleaseAborted':
      return abortAgain(batch);
    case 'CommandIgnored':
    case 'CommandRefused':
      // A log that was behind may have seen no release to abort.
      return event.command === 'abort' ? abortAgain(batch) : undefined;
    case 'StepCompleted':
    case 'StepHeld':
    case 'FullPromotionRequested':
    case 'AnalysisOverruled':
      return batch.record({
        type: 'CommandIgnored',
        command: 'promote',
        message:
          'it was given while the log was behind the cluster; give it again if it still holds',
      });
    default:
      // It follows from one of those, or is about nothing that a checkpoint replaces.
      return;
  }
}

/**
 * A later version that was read offline has given only its replicas and its abort. The log's own reading
 * stands for the other fields, or a template that has been rolled back since would be taken for an edit.
 */
function readAgain(
  event: Extract<RolloutEvent, { type: 'ObjectRead' }>,
  last: LastSyncedObject | undefined,
): RolloutEvent {
  const isOvertaken = last?.digest === '' && last.resourceVersion > event.resourceVersion;
  if (!isOvertaken) return event;
  return {
    type: 'ObjectRead',
    ...last,
    // An edit of Sluice's own that the log has not read is then still known for one.
    generation: event.generation,
    fields: { ...event.fields, replicas: last.fields.replicas },
  };
}

function abortAgain(batch: DecisionBatch): void {
  const reason = 'it was aborted while the log was behind the cluster';
  for (const event of batch.weigh({ type: 'abort' }).events)
    if (event.type === 'ReleaseAborted') batch.record({ ...event, reason });
}

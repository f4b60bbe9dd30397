// One version of a Rollout object, as the commands that it amounts to.
import type { RolloutEvent } from '../events/events';
import type { LastSyncedObject, SharedFields, Signals } from '../events/values';
import type { RolloutSpec } from '../spec/spec';
import { fingerprint } from '../support/fingerprint';
import type { Command } from './commands';
import { configOf } from './decide-apply';
import type { Context } from './decision';
import { DecisionBatch, type Decide } from './decision-batch';
import { editsFor, type ObjectEdits, type ObjectReading, type OwnEdit } from './object-reading';
import { revisionOf, type Rollout } from './state';

/** What has been taken is recorded with what it led to, so a second reading leads to nothing. */
export function readObject(
  before: Rollout | undefined,
  object: ObjectReading,
  context: Context,
  decide: Decide,
): readonly RolloutEvent[] {
  const batch = new DecisionBatch(before, context, decide);
  if (before?.claim === 'refused' || isSuperseded(before, object)) return [];
  const isAdopted = needsAdoption(before, object);
  if (isAdopted && !adopt(batch, object)) return [];
  const { owner, standing } = batch.state ?? {};
  const { lastSynced } = owner ?? {};

  const { resourceVersion, generation, digest, locked, mark, signals } = object;
  // During a claim, any status is still the lost log's.
  const known = knownSignals(
    lastSynced && before?.claim ? { ...lastSynced, isStale: true } : lastSynced,
    object,
  );
  // An abort is safest on the newest revision, and no promotion that comes with it may go first.
  const aborts = signals.abort && !known.abort;
  if (!aborts) promote(batch, object, known);
  // After a restore the log is behind, and the object is not.
  const isNews =
    lastSynced?.digest !== digest ||
    (lastSynced.isStale ?? object.isRewound) ||
    (standing === 'awaitingRecovery' && !lastSynced.invalid);
  const { fields, invalid } = isNews ? takeSpec(batch, object, lastSynced) : lastSynced;
  if (isAdopted && before && !invalid) keepUnwrittenEdits(batch, before, object);
  if (signals.abort !== known.abort) batch.obey({ type: aborts ? 'abort' : 'retry' });

  // Unless it is noted now, this status would look like a loss of events once the claim has ended.
  const isFromAnotherLog = !!before?.claim && mark !== lastSynced?.mark;
  if (isNews || isFromAnotherLog || batch.events.length > 0) {
    const reading = { resourceVersion, generation, digest, locked, mark, signals, fields, invalid };
    batch.record({ type: 'ObjectRead', ...reading });
  }
  return batch.events;
}

/** The log has taken a later version of the same object. */
export function isSuperseded(state: Rollout | undefined, object: ObjectReading): boolean {
  const lastSynced = state?.owner?.uid === object.uid ? state.owner.lastSynced : undefined;
  return !object.isRewound && object.resourceVersion < (lastSynced?.resourceVersion ?? 0);
}

/** Whether the log has to start from what the object runs, since it has not followed that itself. */
export function needsAdoption(state: Rollout | undefined, object: ObjectReading): boolean {
  if (state?.owner?.uid !== object.uid) return true;
  if (state.config.isPlaceholder) return !('invalid' in object.spec);
  const { lastSynced } = state.owner;
  if (object.mark === lastSynced?.mark || 'invalid' in object.spec) return false;
  // Until its claim ends, this log has written no status. A late one from the lost log is no second loss.
  const isFromThisLog = !lastSynced?.isStale && !state.claim;
  const hasLostItsEvents = isFromThisLog && (object.writtenAt ?? 0) > state.version;
  const hasHadAnotherController = !!lastSynced?.isStale && !!object.revision && !object.written;
  return hasLostItsEvents || hasHadAnotherController;
}

function adopt(batch: DecisionBatch, object: ObjectReading): boolean {
  const { uid, instance, spec, found, placeholder } = object;
  const { state, context } = batch;
  if (!found) return false;
  // A worker that has stalled since it saw the label must not undo a disowning.
  if (object.wasOwner && state?.owner?.uid !== uid) return false;
  // One that the API has been running goes on as it is. Any other is as the cluster has it.
  if (state && !state.owner && state.standing !== 'removed') {
    if ('invalid' in spec) return false;
    batch.record({ type: 'ObjectAdopted', uid, instance });
    return true;
  }
  const config = 'invalid' in spec ? placeholder : configOf({ ...spec, paused: undefined });
  if (!config) return false;
  const epoch = Math.max(found.epoch, state?.intent.epoch ?? 0);
  batch.record(
    { type: 'SpecApplied', id: context.id, config },
    { type: 'ObjectAdopted', uid, instance, found: { ...found, epoch } },
  );
  return true;
}

/**
 * An object is adopted again when a restore has cost the log some events. What the API has
 * accepted since the restore, and not yet written to the object, must outlast that.
 */
function keepUnwrittenEdits(
  batch: DecisionBatch,
  before: Rollout,
  { uid, spec }: ObjectReading,
): void {
  const lastSynced = before.owner?.uid === uid ? before.owner.lastSynced : undefined;
  if (!lastSynced || lastSynced.isStale || 'invalid' in spec) return;
  const fields = sharedFieldsOf(spec, lastSynced.fields);
  const edits = editsFor(before, spec);
  // Where the object has been edited too, it wins.
  const own = <Field extends keyof SharedFields>(field: Field): ObjectEdits[Field] | undefined =>
    fields[field] === lastSynced.fields[field] ? edits[field] : undefined;
  const [template, replicas, paused] = [own('template'), own('replicas'), own('paused')];
  if (template && spec.workload.kind === 'inline') {
    const workload = { ...spec.workload, template };
    const again = { ...spec, workload, paused: undefined };
    const { outcome, events } = batch.weigh({ type: 'apply', spec: again });
    if (outcome.result === 'accepted') batch.record(...events);
  }
  if (replicas !== undefined) batch.record({ type: 'ReplicasSet', replicas });
  if (paused !== undefined) batch.record({ type: paused ? 'RolloutPaused' : 'RolloutResumed' });
}

/** Those that are no news: Sluice wrote them itself, or has taken them already. */
export function knownSignals(
  lastSynced: LastSyncedObject | undefined,
  { mark, written, signals }: ObjectReading,
): Signals {
  if (!lastSynced) return { ...signals, abort: false, promoteFull: false };
  // A blue-green status has no step, but its mark has.
  if (mark === lastSynced.mark)
    return { ...lastSynced.signals, step: lastSynced.signals.step ?? written?.step };
  const known = written ?? signals;
  // The log that wrote this abort is lost, and its last checkpoint may be from just before.
  return lastSynced.isStale && signals.abort ? { ...known, abort: false } : known;
}

/** A watch may skip the version with Sluice's own edit. What that wrote is still no news. */
export function knownFields(
  lastSynced: LastSyncedObject | undefined,
  object: ObjectReading,
): SharedFields {
  if (!lastSynced) return {};
  const ownEdit = knownEdit(lastSynced, object);
  const isUnread = ownEdit && ownEdit.generation > lastSynced.generation;
  return isUnread ? { ...lastSynced.fields, ...ownEdit.fields } : lastSynced.fields;
}

/**
 * Sluice's own edit, unless a lost log made it after its last checkpoint. Then it is all that is left of a
 * command, and so is news. To take an earlier one for news would undo whatever that log decided next.
 */
function knownEdit(
  lastSynced: LastSyncedObject | undefined,
  { ownEdit }: ObjectReading,
): OwnEdit | undefined {
  const isLost =
    lastSynced?.isStale && (ownEdit?.version ?? Infinity) > (lastSynced.knownUpTo ?? 0);
  return isLost ? undefined : ownEdit;
}

function promote(batch: DecisionBatch, object: ObjectReading, known: Signals): void {
  const { signals, revision, written, isOffline } = object;
  const { release, aborted, revisions = {} } = batch.state ?? {};
  const approved = revisions[revision ?? '']?.number;
  if (revision !== undefined && approved === undefined) return;
  if (signals.promoteFull && !known.promoteFull) {
    // It overrules an abort only if it is known to have come after it.
    if (!aborted || (written?.abort && !isOffline))
      return batch.obey({ type: 'promoteFull', revision: approved });
    const message = 'it may have been given before the abort; give it again if it still holds';
    return batch.record({ type: 'CommandIgnored', command: 'promoteFull', message });
  }
  const skipped = (signals.step ?? 0) - (known.step ?? Infinity);
  // A pause that has ended by itself meanwhile must not pass its promotion on to the next.
  const endsPause = known.atPause && !signals.atPause && release?.step === known.step;
  const times = Math.min(Math.max(skipped, Number(endsPause)), release?.steps.length || 1);
  for (let count = 0; count < times; count++) batch.obey({ type: 'promote', revision: approved });
}

function takeSpec(
  batch: DecisionBatch,
  object: ObjectReading,
  lastSynced: LastSyncedObject | undefined,
): Pick<LastSyncedObject, 'fields' | 'invalid'> {
  const { state } = batch;
  const { spec, generation } = object;
  const known = knownFields(lastSynced, object);
  if (!state) throw new Error('an object is read before it is adopted');
  if ('invalid' in spec) {
    const message = spec.invalid;
    batch.record({ type: 'CommandRefused', command: 'apply', code: 'invalid', message });
    return { fields: takeControls(batch, spec, known), invalid: message };
  }
  const fields = sharedFieldsOf(spec, known);
  const isFirst = known.paused === undefined || state.standing === 'awaitingRecovery';
  const isEcho = knownEdit(lastSynced, object)?.generation === generation && !object.isRewound;
  // The log may be ahead of the object, by what the API has changed and is about to write there.
  const isKept = (field: keyof SharedFields): boolean =>
    !isFirst && (isEcho || fields[field] === known[field]);
  const { workload } = spec;
  const current = state.requested && isKept('template') && revisionOf(state, state.requested);
  const { outcome, events } = batch.weigh({
    type: 'apply',
    spec: {
      ...spec,
      paused: undefined,
      replicas: isKept('replicas') ? undefined : spec.replicas,
      workload:
        current && workload.kind === 'inline'
          ? { ...workload, template: current.template }
          : workload,
    },
  });
  if (outcome.result !== 'unchanged') batch.record(...events);
  if (outcome.result === 'refused')
    return { fields: takeControls(batch, spec, known), invalid: outcome.message };
  if (!isKept('paused') && fields.paused !== state.paused)
    batch.record({ type: fields.paused ? 'RolloutPaused' : 'RolloutResumed' });
  return { fields };
}

/** One bad commit must not take away the pause button, or stop an autoscaler from adding pods. */
function takeControls(
  batch: DecisionBatch,
  { replicas, paused = false }: Pick<RolloutSpec, 'replicas' | 'paused'>,
  known: SharedFields,
): SharedFields {
  const rises =
    replicas !== undefined &&
    replicas !== known.replicas &&
    replicas > (batch.state?.replicas ?? 0);
  if (rises) batch.obey({ type: 'scale', replicas });
  if (paused !== known.paused && paused !== batch.state?.paused)
    batch.record({ type: paused ? 'RolloutPaused' : 'RolloutResumed' });
  // Until a valid spec has been taken, nothing is known of the object.
  return known.paused === undefined ? known : { ...known, ...(rises && { replicas }), paused };
}

function sharedFieldsOf(spec: RolloutSpec, known: SharedFields): SharedFields {
  const { workload, replicas, paused = false, restartAt = 0 } = spec;
  const template = workload.kind === 'inline' ? fingerprint(workload.template) : undefined;
  return { template, replicas, paused, restartAt: Math.max(restartAt, known.restartAt ?? 0) };
}

/** Those that only mean anything if the object's spec comes to say the same. */
const SPEC_EDITS: readonly Command['type'][] = ['setImage', 'offerImage', 'undo', 'scale'];
/** These hold in the log alone, if they have to. See `editsFor`. */
const CONTROLS: readonly Command['type'][] = ['restart', 'pause', 'resume'];

/** Why the API may not give a command to a rollout that an object owns. */
export function ownersObjection(
  { owner, config }: Rollout,
  type: Command['type'],
): string | undefined {
  if (!owner) return undefined;
  if (type === 'apply') return 'a Rollout object owns its spec: change that, as with kubectl apply';
  if (type === 'remove') return 'a Rollout object owns it: delete that, or disown it';
  const { toDeployment } = config.settings;
  if (toDeployment && ['setImage', 'offerImage', 'undo'].includes(type))
    return `Deployment ${toDeployment} is to take over, so no release would start: change that, or remove the annotation sluice/to-deployment`;
  if (![...SPEC_EDITS, ...CONTROLS].includes(type)) return undefined;
  if (owner.lastSynced?.invalid)
    return `its Rollout object is invalid: ${owner.lastSynced.invalid}`;
  return owner.lastSynced?.locked && SPEC_EDITS.includes(type)
    ? 'Argo CD tracks its Rollout object, and would revert this: change it in Git, use rollback in an emergency, or annotate it with sluice/allow-api-edits: "true"'
    : undefined;
}

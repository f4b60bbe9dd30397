// The two requests that are safe without the log: more pods, and an abort.
import type { RolloutEvent } from '../events/events';
import type { Command } from '../rollout/commands';
import { decide } from '../rollout/decide';
import { knownFields, knownSignals } from '../rollout/decide-object';
import { accept, ignore, refuse, type Context, type Decision } from '../rollout/decision';
import type { ObjectReading } from '../rollout/object-reading';
import type { Rollout } from '../rollout/state';
import { fingerprint } from '../support/fingerprint';

export type OfflineCommand = Extract<Command, { type: 'abort' | 'scale' | 'readObject' }>;

/** Only what is accepted has events: a checkpoint has no room for refusals. */
export function decideOffline(state: Rollout, command: OfflineCommand, context: Context): Decision {
  if (command.type === 'readObject') return readOffline(state, command.object, context);
  if (command.type === 'scale' && state.owner)
    return refuse('conflict', 'a Rollout object owns its spec: scale that');
  if (command.type === 'scale' && command.replicas < state.replicas)
    return refuse(
      'conflict',
      `no pod is removed without the database, and it has ${state.replicas}`,
    );
  const { outcome, events } = decide(state, command, context);
  return { outcome, events: outcome.result === 'accepted' ? events : [] };
}

/** Whatever else the object asks for is still news when the log reads it. */
function readOffline(state: Rollout, object: ObjectReading, context: Context): Decision {
  const lastSynced = state.owner?.uid === object.uid ? state.owner.lastSynced : undefined;
  if (!lastSynced) return ignore('the object has not been adopted');
  const { resourceVersion, generation, mark, spec } = object;
  const [fields, signals] = [knownFields(lastSynced, object), knownSignals(lastSynced, object)];
  const { replicas = 0 } = spec;
  const rises = replicas !== fields.replicas && replicas > state.replicas;
  const eventsOf = (command: Command): readonly RolloutEvent[] => {
    const { outcome, events } = decide(state, command, { ...context, isSynced: true });
    return outcome.result === 'accepted' ? events : [];
  };
  const scaled = rises ? eventsOf({ type: 'scale', replicas }) : [];
  const aborted = object.signals.abort && !signals.abort ? eventsOf({ type: 'abort' }) : [];

  // An abort that comes with an unread template may be meant for that, so it stays news. The log
  // then reads every version in turn, and learns which came first.
  const template = 'workload' in spec && spec.workload.kind === 'inline' && spec.workload.template;
  const isAbortTaken =
    aborted.length > 0 && (!template || fingerprint(template) === fields.template);
  if (scaled.length === 0 && !isAbortTaken)
    return aborted.length > 0
      ? accept('aborted', aborted)
      : ignore('it asks for nothing that is safe');
  const read: RolloutEvent = {
    type: 'ObjectRead',
    ...lastSynced,
    resourceVersion,
    generation,
    mark,
    digest: '',
    fields: scaled.length > 0 ? { ...fields, replicas } : fields,
    signals: isAbortTaken ? object.signals : signals,
  };
  return accept('the object is read', [...scaled, ...aborted, read]);
}

// The two requests that are safe without the log: more pods, and an abort.
import type { Command } from '../commands';
import { decide } from '../decide';
import { knownFields, knownSignals } from '../decide-object';
import { accept, ignore, refuse, type Context, type Decision } from '../decision';
import { fingerprint } from '../fingerprint';
import type { ObjectReading } from '../owner';
import type { Rollout } from '../rollout';
import { Sitting } from '../sitting';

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
  const taken = state.owner?.uid === object.uid ? state.owner.taken : undefined;
  if (!taken) return ignore('the object has not been adopted');
  const { resourceVersion, generation, mark, spec } = object;
  const sitting = new Sitting(state, context, decide);
  const tryTo = (command: Command): boolean => {
    const { outcome, events } = sitting.weigh(command);
    if (outcome.result === 'accepted') sitting.record(...events);
    return outcome.result === 'accepted';
  };

  let fields = knownFields(taken, object);
  const { replicas = 0 } = spec;
  if (
    replicas !== fields.replicas &&
    replicas > state.replicas &&
    tryTo({ type: 'scale', replicas })
  )
    fields = { ...fields, replicas };

  let signals = knownSignals(taken, object);
  const template = 'workload' in spec && spec.workload.kind === 'inline' && spec.workload.template;
  // An abort that comes with an unread template may be meant for that, so it stays news as well.
  const isRead = !template || fingerprint(template) === fields.template;
  if (object.signals.abort && !signals.abort && tryTo({ type: 'abort' }) && isRead)
    signals = object.signals;

  if (sitting.events.length === 0) return ignore('it asks for nothing that is safe offline');
  // Otherwise the log is left to read every version in turn, and so to learn which came first.
  if (!isRead && sitting.state?.replicas === state.replicas)
    return accept('aborted', sitting.events);
  const reading = { ...taken, resourceVersion, generation, mark, fields, signals, digest: '' };
  return accept('the object is read', [...sitting.events, { type: 'ObjectRead', ...reading }]);
}

// What people can do at a gate.
import type { RolloutEvent } from '../events/events';
import type { Gate } from '../events/gates';
import type { Hash } from '../events/values';
import { gatesToOverride, lacksApprovals, weighApproval } from '../gates/approval';
import { describeGate, keyOf } from '../gates/records';
import type { Command } from './commands';
import { accept, ignore, refuse, type Context, type Decision } from './decision';
import { gatesBeforeStart, gatesBeforeStep, gatesOf, heldAtGates } from './gates-ahead';
import { nameOf } from './names';
import { revisionOf, type Rollout } from './state';

export function approve(
  state: Rollout,
  command: Extract<Command, { type: 'approve' }>,
  context: Context,
): Decision {
  const revision = [state.release, state.waiting]
    .flatMap((each) => (each ? revisionOf(state, each.revision) : []))
    .find(({ number }) => number === command.revision);
  if (!revision)
    return refuse('conflict', `revision ${command.revision} is not waiting or being released`);
  const { hash, gates: records = {} } = revision;
  const weighed = weighApproval(
    command,
    gatesAhead(state, hash, context),
    records,
    command.requesters,
  );
  if (weighed.result !== 'accepted')
    return weighed.result === 'refused'
      ? refuse('conflict', weighed.message)
      : ignore(weighed.message);
  return accept(`${nameOf(state, hash)} is approved: ${weighed.message}`, [
    { type: 'GateApproved', revision: hash, gate: weighed.gate, by: command.by },
  ]);
}

/** It is for the revision that waits, or for a release that is held at a step. */
export function override(
  state: Rollout,
  { revision: number, approvals = false }: Omit<Extract<Command, { type: 'override' }>, 'type'>,
  context: Context,
): Decision {
  const { release } = state;
  const held = [state.waiting, release?.held && release].flatMap((each) =>
    each ? revisionOf(state, each.revision) : [],
  );
  const [chosen, other] = held.filter((each) => each.number === (number ?? each.number));
  if (other)
    return refuse(
      'conflict',
      `name one of the revisions ${chosen?.number} and ${other.number}, which are both held`,
    );
  if (!chosen)
    return number
      ? refuse('conflict', `revision ${number} is not held`)
      : ignore('no revision is waiting');
  const { hash: revision, gates: records = {} } = chosen;
  const waiting = revision === state.waiting?.revision;
  const ahead = gatesAhead(state, revision, context);
  const gates = gatesToOverride(ahead, records, approvals);
  const isUnapproved = !approvals && ahead.some((gate) => lacksApprovals(gate, records));
  const name = nameOf(state, revision);
  const rest = 'it still needs approvals, which only an admin can override, and only by saying so';
  const events: RolloutEvent[] = [];
  // A revision that is still held must not cost the running one its release.
  if (waiting && release && !isUnapproved)
    events.push({ type: 'ReleaseSuperseded', revision: release.revision });
  if (waiting) events.push({ type: 'OverrideGranted', revision });
  if (gates.length > 0) events.push({ type: 'GatesOverridden', revision, gates });
  if (isUnapproved)
    return events.length > 0
      ? accept(`${name} may pass the rest, but ${rest}`, events)
      : refuse('conflict', rest);
  if (waiting) return accept(`${name} starts as soon as its lane has drained`, events);
  return events.length > 0
    ? accept(`${name} may pass ${gates.map(describeGate).join(' and ')}`, events)
    : ignore('nothing holds it');
}

/** A promotion is remembered, and passes no gate. */
export function unlessHeld(state: Rollout, decision: Decision, { gates }: Context): Decision {
  const events = heldAtGates(state, decision.events, gates);
  if (events === decision.events) return decision;
  const message = 'it goes on once the gates that are in its way have opened';
  return events.length > 0 ? accept(message, events) : ignore(message);
}

function gatesAhead(state: Rollout, revision: Hash, { gates }: Context): readonly Gate[] {
  const { release, waiting } = state;
  if (waiting?.revision !== revision)
    return release?.held ? gatesBeforeStep(state, release, gates, release.held) : [];
  // Only the planner can tell that a revision has no steps for being on the way back.
  const { gates: records = {} } = revisionOf(state, revision);
  const reached = gatesOf(state, gates).filter((gate) => keyOf(gate) in records);
  return [...new Set([...gatesBeforeStart(state, waiting, gates, false), ...reached])];
}

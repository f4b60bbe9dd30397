// Gates hold a release before it starts or before a step. They are asked about nothing else, so none
// can hold an abort, a rollback or scaling.
import type { RolloutEvent } from '../events/events';
import type { HeldStep } from '../events/gates';
import type { Hash } from '../events/values';
import { describeGate, keyOf } from '../gates/records';
import { gateStatusOf, noteOf, type GateVerdict } from '../gates/verdict';
import type { Release, Waiting } from '../release/lifecycle';
import { gatesBeforeStep, heldAtGates } from '../rollout/gates-ahead';
import { nameOf } from '../rollout/names';
import { revisionOf } from '../rollout/state';
import { verdictsBeforeStart, verdictsOn } from '../strategies/gated';
import { record, wait, type Moves } from '../world/moves';
import type { View } from '../world/view';

/** For a gate that opens by something in another stream, which may not say so. */
export const GATE_POLL_MS = 15_000;

/** A revision that was held takes over when its gates open, as it would have done at once. */
export function* heedGates(view: View, waiting: Waiting): Moves {
  const { state, seen } = view;
  const closed = verdictsBeforeStart(view, waiting).filter(({ isOpen }) => !isOpen);
  // The caps come last, since a revision that cannot start must not keep others from it.
  const others = closed.filter(({ gate }) => gate.kind !== 'cap');
  const isReady = others.length === 0 && !state.paused && seen.problems.length === 0;
  if (!state.release) {
    if (isReady && closed.length > 0 && state.ticket === undefined)
      yield record({ type: 'SlotRequested' });
    if (!isReady && state.ticket !== undefined) yield record({ type: 'SlotReturned' });
  }
  yield* waitAt(view, waiting.revision, isReady ? closed : others);
  if (closed.length === 0 && state.release && state.config.settings.onNewRevision === 'supersede')
    yield record({ type: 'ReleaseSuperseded', revision: state.release.revision });
}

/** One that began before a cap was set, or past it, counts against it too. */
export function* countAgainstCaps({ state, seen }: View): Moves {
  const isCapped = seen.releaseGates?.gates.some(({ kind }) => kind === 'cap');
  if (isCapped && state.release && state.ticket === undefined)
    yield record({ type: 'SlotRequested' });
}

/** What goes before a `ReleaseStarted`, so that the history says why it could. */
export function passing(view: View, waiting: Waiting): readonly RolloutEvent[] {
  return passed(waiting.revision, verdictsBeforeStart(view, waiting));
}

export function* stopAtGates({ state, seen }: View, moves: Moves): Moves {
  for (const move of moves)
    yield 'record' in move
      ? record(...heldAtGates(state, move.record, seen.releaseGates?.gates))
      : move;
}

export function* leaveHeldStep(view: View, release: Release, held: HeldStep): Moves {
  const { revision } = release;
  const gates = gatesBeforeStep(view.state, release, view.seen.releaseGates?.gates, held);
  const verdicts = verdictsOn(view, revision, gates);
  const closed = verdicts.filter(({ isOpen }) => !isOpen);
  if (closed.length > 0) return yield* waitAt(view, revision, closed);
  const { index, skipped } = held;
  yield record(
    ...passed(revision, verdicts),
    index === 'all'
      ? { type: 'FullPromotionRequested', revision }
      : { type: 'StepCompleted', index, skipped },
  );
}

function passed(revision: Hash, verdicts: readonly GateVerdict[]): readonly RolloutEvent[] {
  return verdicts.length > 0
    ? [{ type: 'GatesPassed', revision, gates: verdicts.map(noteOf) }]
    : [];
}

function* waitAt({ state, now }: View, revision: Hash, closed: readonly GateVerdict[]): Moves {
  const { gates: records = {}, number } = revisionOf(state, revision);
  const activity = `holding ${nameOf(state, revision)}`;
  for (const verdict of closed) {
    const { gate, reason } = verdict;
    const status = gateStatusOf(verdict, records);
    const isWoken = gate.kind === 'approval' || gate.kind === 'freeze';
    const until = status.opensAt ?? (isWoken ? Infinity : now + GATE_POLL_MS);
    // A freeze has events of its own.
    if (gate.kind === 'freeze') yield wait('freeze', activity, reason, until);
    else if (!(keyOf(gate) in records))
      yield record({ type: 'GateReached', revision, ...noteOf(verdict) });
    else {
      const at = `${activity} at ${describeGate(keyOf(gate))}`;
      yield {
        wait: { step: 'gate', activity: at, reason, until, gate: { ...status, revision: number } },
      };
    }
  }
}

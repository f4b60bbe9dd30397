import type { GateEvent, GateNote, RunMark } from '../events/gates';
import { describeGate } from '../gates/records';
import { nameOf } from '../rollout/names';
import type { Rollout } from '../rollout/state';

const ASKED: Record<RunMark['action'], string> = {
  release: 'release its images',
  withdraw: 'withdraw its images',
  rollBack: 'roll back',
};

export function describeNotes(notes: readonly GateNote[]): string {
  return notes.map(({ gate, reason }) => `${describeGate(gate)}, as ${reason}`).join('; and ');
}

/** Undefined for any other event. */
export function describeGateEvent(
  event: GateEvent,
  state: Rollout | undefined,
): string | undefined {
  switch (event.type) {
    case 'StepHeld':
      return event.index === 'all'
        ? 'the remaining steps are to be skipped once their gates are open'
        : `step ${event.index + 1} is over, and a gate stands before the next`;
    case 'GateReached':
      return `${nameOf(state, event.revision)} is held at ${describeGate(event.gate)}: ${event.reason}`;
    case 'GateApproved':
      return `${nameOf(state, event.revision)} approved at ${describeGate(event.gate)}`;
    case 'GatesOverridden':
      return `${nameOf(state, event.revision)} may pass ${event.gates.map(describeGate).join(' and ')}, by an override`;
    case 'GatesPassed':
      return `${nameOf(state, event.revision)} passes ${describeNotes(event.gates)}`;
    case 'SlotRequested':
      return 'it asks for a place among the concurrent releases';
    case 'SlotReturned':
      return 'it gives up its place among the concurrent releases, since it cannot start';
    case 'RunFollowed': {
      const asked = `run ${event.run} of the train ${event.train} asks it to ${ASKED[event.action]}`;
      return event.refusal ? `${asked}, which is refused: ${event.refusal}` : asked;
    }
    default:
      return undefined;
  }
}

import type { RolloutEvent } from '../events/events';
import type { GateEvent, GateRecords } from '../events/gates';
import type { Hash } from '../events/values';
import { withApprover, withOverridden, withReached } from '../gates/records';
import { changeRelease } from '../release/lifecycle';
import { filterRecord, mapRecord } from '../support/records';
import { revisionOf, type Rollout } from './state';

/** Undefined for any other event. */
export function evolveGates(state: Rollout, event: GateEvent): Rollout | undefined {
  switch (event.type) {
    case 'StepHeld':
      return changeRelease(state, { held: { index: event.index, skipped: event.skipped } });
    case 'GateReached':
      return changeRecords(state, event.revision, (all) => withReached(all, event.gate));
    case 'GateApproved':
      return changeRecords(state, event.revision, (all) => withApprover(all, event.gate, event.by));
    case 'GatesOverridden':
      return changeRecords(state, event.revision, (all) => withOverridden(all, event.gates));
    case 'GatesPassed':
      return state;
    case 'SlotRequested':
      return { ...state, ticket: state.version + 1 };
    case 'SlotReturned':
      return { ...state, ticket: undefined };
    case 'RunFollowed': {
      const { type, ...runMark } = event;
      return { ...state, runMark };
    }
    default:
      return undefined;
  }
}

/**
 * A revision that supersedes another takes its place, unless that had it by an override. One that
 * follows a whole release gets in line again.
 */
export function ticketAfter(
  before: Rollout,
  after: Rollout,
  event: RolloutEvent,
): number | undefined {
  if (after.release) return after.ticket;
  const hasEnded = ['ReleasePromoted', 'ReleaseAborted'].includes(event.type);
  const records = before.release && revisionOf(before, before.release.revision).gates;
  const wasOverridden = Object.entries(records ?? {}).some(
    ([key, { isOverridden }]) => isOverridden && key.startsWith('cap/'),
  );
  return after.waiting && !hasEnded && !wasOverridden ? after.ticket : undefined;
}

/** An approval is for a revision. An override was for the moment at which it was given. */
export function keepOnlyApprovals(state: Rollout, revision: Hash): Rollout {
  if (!state.revisions[revision]?.gates) return state;
  return changeRecords(state, revision, (all) =>
    mapRecord(
      filterRecord(all, (key) => !!all[key]?.approvers),
      ({ approvers }) => ({ approvers }),
    ),
  );
}

function changeRecords(
  state: Rollout,
  hash: Hash,
  change: (records: GateRecords) => GateRecords,
): Rollout {
  const revision = revisionOf(state, hash);
  const changed = { ...revision, gates: change(revision.gates ?? {}) };
  return { ...state, revisions: { ...state.revisions, [hash]: changed } };
}

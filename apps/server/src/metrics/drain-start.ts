import { reaches, type Lane, type RolloutEvent } from '@sluice/domain';

export type Dated = RolloutEvent & { readonly at: number };

// Both take the events before the end of a drain, oldest first.

/** When the lane was given its 0. Undefined if Sluice had given it no traffic to lose. */
export function laneEmptiedAt(events: readonly Dated[], lane: Lane): number | undefined {
  let emptiedAt: number | undefined;
  for (const event of events.toReversed()) {
    if (event.type === 'TrafficSettled' && event.drained.includes(lane)) return undefined;
    if (event.type !== 'TrafficShifted' && event.type !== 'WiringAdopted') continue;
    if (event.split && reaches(event.split, lane)) break;
    if (event.type === 'WiringAdopted') return undefined;
    emptiedAt = event.at;
  }
  return emptiedAt;
}

/** When the backend stopped selecting the revision. */
export function deselectedAt(
  events: readonly Dated[],
  { backend, revision }: { readonly backend: string; readonly revision: string },
): number | undefined {
  return events.findLast(
    (event) => 'leaving' in event && event.backend === backend && event.leaving.includes(revision),
  )?.at;
}

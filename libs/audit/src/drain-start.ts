import { reaches, type Lane, type RolloutEvent } from '@sluice/domain';

export type Dated = RolloutEvent & { readonly at: number };

// Each takes the events before the end of a drain, oldest first.

/** When the drain that `end` completes began. Undefined if it completes none. */
export function drainBeganAt(events: readonly Dated[], end: RolloutEvent): number | undefined {
  switch (end.type) {
    case 'TrafficSettled': {
      const times = end.drained.flatMap((lane) => laneEmptiedAt(events, lane) ?? []);
      return times.length > 0 ? Math.min(...times) : undefined;
    }
    case 'RevisionDrained':
      return deselectedAt(events, end);
    case 'PodsDrained':
      return events.findLast(
        (event) =>
          event.type === 'PodDrainStarted' && event.pods.some((pod) => end.pods.includes(pod)),
      )?.at;
    default:
      return undefined;
  }
}

/** When the lane was given its 0. Undefined if Sluice had given it no traffic to lose. */
export function laneEmptiedAt(events: readonly Dated[], lane: Lane): number | undefined {
  let emptiedAt: number | undefined;
  for (let index = events.length - 1, event; (event = events[index]); index--) {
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

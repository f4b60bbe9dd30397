// The line for places under the caps on concurrent releases. It is one stream, so that a release
// gets its place under every cap at once, and no two can each hold what the other lacks.
import type { DeclaredGate } from '../events/declared-gate';
import type { CapEvent, Gate } from '../events/gates';
import type { RolloutId } from '../events/values';
import { formatNamespace, formatRolloutId } from '../rollout/rollout-id';
import type { Rollout } from '../rollout/state';

type Cap = Extract<DeclaredGate, { kind: 'cap' }>;

export interface CapLine {
  /** In the order in which they came. */
  readonly entries: readonly Entry[];
  /** The teams that have had a place, the one that had it last at the end. */
  readonly served: readonly string[];
}

interface Entry {
  readonly rollout: RolloutId;
  readonly ticket: number;
  readonly isGranted: boolean;
}

export const EMPTY_LINE: CapLine = { entries: [], served: [] };

/** A team that runs in several clusters gets no more turns for that. */
const teamOf = ({ namespace }: RolloutId): string => namespace;

export function entryOf({ entries }: CapLine, id: RolloutId): Entry | undefined {
  return entries.find(({ rollout }) => formatRolloutId(rollout) === formatRolloutId(id));
}

export function evolveLine(line: CapLine, event: CapEvent): CapLine {
  const { rollout } = event;
  const own = entryOf(line, rollout);
  const others = line.entries.filter((entry) => entry !== own);
  switch (event.type) {
    case 'CapJoined':
      return { ...line, entries: [...others, { rollout, ticket: event.ticket, isGranted: false }] };
    case 'CapGranted':
      return {
        entries: line.entries.map((entry) => (entry === own ? { ...own, isGranted: true } : entry)),
        served: [...line.served.filter((team) => team !== teamOf(rollout)), teamOf(rollout)],
      };
    case 'CapLeft':
      return { ...line, entries: others };
  }
}

/** The caps that a rollout counts against, each under a key that those which share it have too. */
function capsOf(id: RolloutId, gates: readonly Gate[]): readonly (Cap & { key: string })[] {
  const scopes = { namespace: formatNamespace(id), cluster: id.cluster ?? '', installation: '' };
  return gates.flatMap((gate) =>
    gate.kind === 'cap' ? { ...gate, key: `${gate.name} ${scopes[gate.per]}` } : [],
  );
}

type GatesOf = (id: RolloutId) => readonly Gate[];

/** How many places are taken under each cap of one rollout, by the cap's name. */
export function placesInUse(line: CapLine, id: RolloutId, gatesOf: GatesOf): Map<string, number> {
  const taken = line.entries.flatMap(({ rollout, isGranted }) =>
    isGranted ? capsOf(rollout, gatesOf(rollout)) : [],
  );
  return new Map(
    capsOf(id, gatesOf(id)).map(({ name, key }) => [
      name,
      taken.filter((each) => each.key === key).length,
    ]),
  );
}

/**
 * Takes back the places of releases that have ended, and gives out those that are free. `rollouts`
 * must have been read after the line. A ticket that was seen to have ended never comes back, so its
 * rollout cannot start on the place that another is given here.
 */
export function planLine(
  line: CapLine,
  rollouts: ReadonlyMap<string, Rollout>,
  gatesOf: GatesOf,
): readonly CapEvent[] {
  const events: CapEvent[] = [];
  const used = new Map<string, number>();
  const byTeam = new Map<string, number>();
  const served = new Map(line.served.map((team, turn) => [team, turn]));
  const take = ({ rollout, isGranted }: Entry): void => {
    for (const { key } of capsOf(rollout, gatesOf(rollout)))
      used.set(key, (used.get(key) ?? 0) + 1);
    byTeam.set(teamOf(rollout), (byTeam.get(teamOf(rollout)) ?? 0) + 1);
    if (isGranted) return;
    events.push({ type: 'CapGranted', rollout });
    served.set(teamOf(rollout), line.served.length + events.length);
  };

  let waiting: Entry[] = [];
  for (const entry of line.entries) {
    const state = rollouts.get(formatRolloutId(entry.rollout));
    const isCurrent = state?.ticket === entry.ticket;
    if (state?.release || (isCurrent && entry.isGranted)) take(entry);
    else if (isCurrent) waiting.push(entry);
    else events.push({ type: 'CapLeft', rollout: entry.rollout });
  }

  const hasRoom = ({ rollout }: Entry): boolean =>
    capsOf(rollout, gatesOf(rollout)).every(({ key, limit }) => (used.get(key) ?? 0) < limit);
  // First the team with the fewest releases under way, and of those the one that has waited longest.
  const fairly = ({ rollout: a }: Entry, { rollout: b }: Entry): number =>
    (byTeam.get(teamOf(a)) ?? 0) - (byTeam.get(teamOf(b)) ?? 0) ||
    (served.get(teamOf(a)) ?? -1) - (served.get(teamOf(b)) ?? -1);
  for (;;) {
    const [next] = waiting.filter(hasRoom).sort(fairly);
    if (!next) return events;
    take(next);
    waiting = waiting.filter((entry) => entry !== next);
  }
}

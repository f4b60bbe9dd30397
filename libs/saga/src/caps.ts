import {
  decodeCapEvent,
  EMPTY_LINE,
  encodeEvent,
  entryOf,
  evolveLine,
  formatRolloutId,
  GATE_POLL_MS,
  placesInUse,
  planLine,
  type CapEvent,
  type CapLine,
  type Gate,
  type GateFacts,
  type Rollout,
  type RolloutId,
} from '@sluice/domain';
import {
  appendAfter,
  Folds,
  type EventLog,
  type FinishedPass,
  type Folded,
} from '@sluice/event-store';
import { SAGA } from './origins';
import type { Wake } from './ports';
import { type Process } from './process';
import { StreamMutex } from './stream-mutex';

export const CAPS = '@caps';

/** The line for places under the caps. A rollout's pass joins it, and its own pass gives the places out. */
export class Caps {
  private readonly folds: Folds<CapLine>;
  private readonly mutex = new StreamMutex();

  constructor(
    private readonly log: EventLog,
    private readonly gatesOf: (id: RolloutId) => readonly Gate[],
    private readonly statesOf: (ids: readonly RolloutId[]) => Promise<ReadonlyMap<string, Rollout>>,
  ) {
    this.folds = new Folds(log, (line = EMPTY_LINE, stored) =>
      evolveLine(line, decodeCapEvent(stored)),
    );
  }

  /** Puts the ticket in line, unless it is there. */
  async slotOf(rollout: RolloutId, ticket: number): Promise<GateFacts['slot']> {
    // Hundreds may come at once, and would each undo the others' appends.
    return this.mutex.take(CAPS, async () => {
      for (;;) {
        const loaded = await this.folds.load(CAPS);
        const line = loaded.state ?? EMPTY_LINE;
        const entry = entryOf(line, rollout);
        // A worker that has stalled must not put an old ticket in the place of a newer one.
        const isInLine = entry && entry.ticket >= ticket;
        if (isInLine || (await this.append(loaded, [{ type: 'CapJoined', rollout, ticket }]))) {
          const isGranted = entry?.ticket === ticket && entry.isGranted;
          return { isGranted, inUse: placesInUse(line, rollout, this.gatesOf) };
        }
      }
    });
  }

  process(wake: Wake): Process {
    return { pass: async (stream) => (stream === CAPS ? this.pass(wake) : undefined) };
  }

  private async pass(wake: Wake): Promise<FinishedPass> {
    const loaded = await this.folds.load(CAPS);
    const line = loaded.state ?? EMPTY_LINE;
    const states = await this.statesOf(line.entries.map(({ rollout }) => rollout));
    const events = planLine(line, states, this.gatesOf);
    if (events.length > 0 && (await this.append(loaded, events)))
      for (const { type, rollout } of events)
        if (type === 'CapGranted') wake(formatRolloutId(rollout));
    const dueInMs = line.entries.length > 0 ? GATE_POLL_MS : Infinity;
    return { version: loaded.version, report: null, dueInMs };
  }

  private append(loaded: Folded<CapLine>, events: readonly CapEvent[]): Promise<boolean> {
    return appendAfter(this.log, loaded, {
      stream: CAPS,
      events: events.map(encodeEvent),
      origin: SAGA,
    });
  }
}

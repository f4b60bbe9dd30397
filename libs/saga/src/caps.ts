import {
  decodeCapEvent,
  EMPTY_LINE,
  encodeEvent,
  entryOf,
  evolveLine,
  placesInUse,
  type CapEvent,
  type CapLine,
  type Gate,
  type GateFacts,
  type RolloutId,
} from '@sluice/domain';
import { appendAfter, Folds, type EventLog, type Folded } from '@sluice/event-store';
import { SAGA } from './origins';
import { StreamMutex } from './stream-mutex';

export const CAPS = '@caps';

/** The line for places under the caps. A rollout's pass joins it, and `CapProcess` gives the places out. */
export class Caps {
  private readonly folds: Folds<CapLine>;
  private readonly mutex = new StreamMutex();

  constructor(
    private readonly log: EventLog,
    private readonly gatesOf: (id: RolloutId) => readonly Gate[],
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
        const loaded = await this.load();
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

  load(): Promise<Folded<CapLine>> {
    return this.folds.load(CAPS);
  }

  append(loaded: Folded<CapLine>, events: readonly CapEvent[]): Promise<boolean> {
    return appendAfter(this.log, loaded, {
      stream: CAPS,
      events: events.map(encodeEvent),
      origin: SAGA,
    });
  }
}

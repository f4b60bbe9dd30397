import { describeEvent, isRolloutStream, parseRolloutId } from '@sluice/domain';
import type { EventDescription, Rollout, RolloutId } from '@sluice/domain';
import { CorruptStream, type EventLog, type StoredEvent } from '@sluice/event-store';
import { decodeEvent, foldOne } from '@sluice/saga';

/** An event of a rollout, in words. */
export type Told = StoredEvent & EventDescription & { readonly id: RolloutId };

/** An event is told in terms of the state before it. */
export function tell(stored: StoredEvent, before: Rollout | undefined): Told {
  return {
    ...stored,
    ...describeEvent(decodeEvent(stored), before),
    id: parseRolloutId(stored.stream),
  };
}

const STATES_KEPT = 500;

/** Tells the events of the feed, which come from many streams and from the middle of each. */
export class Narrator {
  private readonly states = new Map<string, Rollout | undefined>();

  constructor(private readonly log: EventLog) {}

  /** Undefined for what is not a rollout's, or is in a stream that is corrupt. */
  async tell(stored: StoredEvent): Promise<Told | undefined> {
    const { stream } = stored;
    if (!isRolloutStream(stream)) return undefined;
    try {
      const before = await this.stateBefore(stored);
      this.states.delete(stream);
      this.states.set(stream, foldOne(before, stored));
      const [oldest = stream] = this.states.keys();
      if (this.states.size > STATES_KEPT) this.states.delete(oldest);
      return tell(stored, before);
    } catch (error) {
      if (error instanceof CorruptStream) return undefined;
      throw error;
    }
  }

  private async stateBefore({ stream, version }: StoredEvent): Promise<Rollout | undefined> {
    const kept = this.states.get(stream);
    const known = kept && kept.version < version ? kept : undefined;
    const from = known?.version ?? 0;
    if (from === version - 1) return known;
    const { events } = await this.log.read(stream, from);
    return events.slice(0, version - 1 - from).reduce(foldOne, known);
  }
}

import type { HistoryEntry } from '@sluice/client';
import {
  decodeEvent,
  describeEvent,
  isRolloutStream,
  parseRolloutId,
  type EventDescription,
  type Rollout,
  type RolloutId,
} from '@sluice/domain';
import { CorruptStream, type EventLog, type StoredEvent } from '@sluice/event-store';
import { foldOne, openBase } from '@sluice/saga';
import { LRUCache } from 'lru-cache';
import type { Mask } from './masking/mask';

/** An event of a rollout, in words. */
export type DescribedEvent = StoredEvent & EventDescription & { readonly id: RolloutId };

/** An event is described in terms of the state before it. */
export function describeStored(stored: StoredEvent, before: Rollout | undefined): DescribedEvent {
  return {
    ...stored,
    ...describeEvent(decodeEvent(stored), before),
    id: parseRolloutId(stored.stream),
  };
}

export function historyEntryOf(event: DescribedEvent): HistoryEntry {
  const { id, version, type, summary, step, compensation, origin, data, hash } = event;
  const place = { ...id, version, position: String(event.position), at: iso(event.at) };
  return { ...place, type, summary, step, compensation, ...origin, data, hash };
}

export const iso = (ms: number): string => new Date(ms).toISOString();

function unlessCorrupt(error: unknown): undefined {
  if (error instanceof CorruptStream) return undefined;
  throw error;
}

export interface Change {
  readonly before: Rollout | undefined;
  readonly after: Rollout;
}

/** Describes the events of the feed, which come from many streams and from the middle of each. */
export class EventDescriber {
  private readonly states: LRUCache<string, Rollout>;

  constructor(
    private readonly log: EventLog,
    statesKept = 500,
  ) {
    this.states = new LRUCache({ max: statesKept });
  }

  async describe(stored: StoredEvent, mask: Mask): Promise<DescribedEvent | undefined> {
    const change = await this.follow(stored);
    const shown = change && (await mask.event(stored).catch(unlessCorrupt));
    return shown && describeStored(shown, change.before);
  }

  /** Undefined for what is not a rollout's, or is in a stream that is corrupt. */
  async follow(stored: StoredEvent): Promise<Change | undefined> {
    const { stream } = stored;
    if (!isRolloutStream(stream)) return undefined;
    try {
      const before = await this.stateBefore(stored);
      const after = foldOne(before, stored);
      this.states.set(stream, after);
      return { before, after };
    } catch (error) {
      return unlessCorrupt(error);
    }
  }

  private async stateBefore({ stream, version }: StoredEvent): Promise<Rollout | undefined> {
    const kept = this.states.get(stream);
    const known = kept && kept.version < version ? kept : undefined;
    const from = known?.version ?? 0;
    if (from === version - 1) return known;
    const { base, events } = await this.log.read(stream, from);
    if (base && base.version >= version)
      throw new CorruptStream(stream, version, 'the event has been archived since it was read');
    const earlier = events.filter((each) => each.version < version);
    return earlier.reduce(foldOne, base ? openBase(base).state : known);
  }
}

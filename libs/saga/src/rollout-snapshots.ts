import { brokenInvariant, decodeEvent, evolve, type Rollout } from '@sluice/domain';
import {
  CorruptStream,
  type Snapshot,
  type Snapshots,
  type StoredEvent,
} from '@sluice/event-store';
import { messageOf } from '@sluice/util';

/** So many events fold in a few milliseconds, and take several times the room of their snapshot. */
export const SNAPSHOT_EVERY = 250;

/** Folds events, and leaves snapshots on the way. Without a store, every stream is folded from its start. */
export class RolloutSnapshots {
  constructor(private readonly store?: Snapshots<Rollout>) {}

  async find(stream: string, version?: number): Promise<Snapshot<Rollout> | undefined> {
    return (version ?? Infinity) < SNAPSHOT_EVERY ? undefined : this.store?.find(stream, version);
  }

  /** Throws `CorruptStream`. */
  fold(from: Rollout | undefined, events: readonly StoredEvent[]): Rollout | undefined {
    const fresh: Snapshot<Rollout>[] = [];
    let state = from;
    for (const stored of events) {
      const { stream, version, hash } = stored;
      state = foldOne(state, stored);
      if (version % SNAPSHOT_EVERY === 0 && !brokenInvariant(state))
        fresh.push({ stream, version, hash, state });
    }
    // Nothing waits for a cache. One that is not saved is made again by whoever next folds past it.
    if (fresh.length > 0) this.store?.save(fresh).catch(() => undefined);
    return state;
  }
}

export function foldOne(state: Rollout | undefined, stored: StoredEvent): Rollout {
  try {
    return evolve(state, decodeEvent(stored), stored.at);
  } catch (error) {
    throw new CorruptStream(stored.stream, stored.version, messageOf(error));
  }
}

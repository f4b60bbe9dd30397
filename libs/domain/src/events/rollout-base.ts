// What stands in for a rollout's first events once they have been archived. Frozen: see events.ts.
import type { RunMark } from './gates';
import type { SavedRollout } from './saved-rollout';
import type { Hash, Offer, RunStart } from './values';

export interface RolloutBase extends EventFacts {
  readonly schemaVersion: 1;
  /** Unlike a checkpoint's, it has every template, argument and measurement. */
  readonly rollout: SavedRollout;
  /** The rest of the state, which a checkpoint does without. */
  readonly logged: Readonly<{
    version: number;
    goalVersion: number;
    requestVersion: number;
    epochVersion: number;
    offers: readonly Offer[];
    claim?: 'pending' | 'refused' | undefined;
    ticket?: number | undefined;
    runMark?: RunMark | undefined;
    lossFoundAt?: number | undefined;
  }>;
}

/** What readers look for among old events, and the state does not have. */
export interface EventFacts {
  /** Nobody may approve a template that they have asked for, however long ago. */
  readonly requests: readonly RevisionRequest[];
  /** The latest of each slot, whose arguments a later event may quote. */
  readonly runStarts: readonly RunStart[];
  /** How many offline events were taken over from each checkpoint, by the hash that it names. */
  readonly imports: Readonly<Record<string, number>>;
  /** The first 12 digits of each event's hash, in order. A checkpoint may name any of these events. */
  readonly hashPrefixes: string;
}

export interface RevisionRequest {
  readonly hash: Hash;
  /** Absent for a retry. */
  readonly number?: number;
  readonly actor: string;
}

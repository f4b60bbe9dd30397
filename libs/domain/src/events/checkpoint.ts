import type { RolloutEvent } from './events';
import type { LogPosition, SavedRollout } from './saved-rollout';
import type { Freeze } from './values';

/** The annotation that checkpoint/checkpoint.ts explains. Frozen: see events.ts. */
export interface Checkpoint {
  /** Of the Sluice that has written it. */
  readonly instance: string;
  /** The last event of the log that `rollout` has in it. */
  readonly log: LogPosition;
  readonly rollout: SavedRollout;
  /** The freeze of its namespace, while a revision waits. That is kept in another stream. */
  readonly namespaceFreeze?: Freeze | undefined;
  readonly offline: OfflineEvents;
  /** An installation whose log is at this position has asked to take the rollout over. */
  readonly claim?: (LogPosition & { readonly isRefused: boolean }) | undefined;
}

/** What has been decided without the database since. Its times are on the API server's clock. */
export interface OfflineEvents {
  /** How many earlier ones are in `rollout` already. */
  readonly folded: number;
  readonly events: readonly DatedEvent[];
}

export interface DatedEvent {
  readonly event: RolloutEvent;
  readonly at: number;
}

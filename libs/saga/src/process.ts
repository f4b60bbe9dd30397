import type { FinishedPass } from '@sluice/event-store';

/** A saga for one kind of stream that is not a rollout's. All share the schedule, its leases and its jobs. */
export interface Process {
  /** Undefined if the stream is of another kind. Rejects with `LogUnavailable` while the database is away. */
  pass(stream: string, report: unknown): Promise<FinishedPass | undefined>;
}

import { formatRolloutId, type Rollout } from '@sluice/domain';
import type { StoredEvent } from '@sluice/event-store';

/** A rollout's events, to its last. */
export interface History {
  /** The state before the first of them, if earlier ones have been archived. */
  readonly base?: Rollout | undefined;
  readonly events: readonly StoredEvent[];
}

export class NoSuchMoment extends Error {}

export class ArchivedMoment extends NoSuchMoment {
  constructor(moment: string, base: Pick<Rollout, 'id' | 'version'>) {
    super(
      `${moment} is archived: the history of ${formatRolloutId(base.id)} in the database begins at version ${base.version + 1}. "sluice replay" and "sluice timeline" read the rest with --archive`,
    );
  }
}

export function lastVersionOf({ base, events }: History): number {
  return (base?.version ?? 0) + events.length;
}

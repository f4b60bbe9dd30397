import type { RolloutId } from '@sluice/domain';

/** Resolves to whether the object has to move, and rejects if it cannot. */
type Move = (id: RolloutId, dryRun: boolean, to?: string) => Promise<boolean>;

export abstract class Handover {
  abstract readonly adopt: Move;
  abstract readonly disown: Move;
}

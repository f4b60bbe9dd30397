import {
  decide,
  formatRolloutId,
  type Command,
  type Outcome,
  type RolloutId,
} from '@sluice/domain';
import { DuplicateReceipt, VersionConflict, type Origin } from '@sluice/event-store';
import type { Journal } from '@sluice/saga';
import { Contended } from './errors';
import type { Idempotency } from './idempotency';

export interface Executed {
  readonly outcome: Outcome;
  /** The stream's version once the command is in it. */
  readonly version: number;
}

/** An attempt fails only when another writer has succeeded, so this many can race and all land. */
const MAX_ATTEMPTS = 100;

/** Decides a command and records the decision. When it resolves, the outcome is durable. */
export async function executeCommand(
  journal: Journal,
  id: RolloutId,
  command: Command,
  origin: Origin,
  idempotency?: Idempotency,
): Promise<Executed> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const earlier = await idempotency?.recall();
    if (earlier) return earlier;

    const loaded = await journal.load(id);
    const { outcome, events } = decide(loaded.state, command, { id, now: loaded.now });
    const executed = { outcome, version: loaded.version + events.length };
    if (events.length === 0) return executed;
    try {
      await journal.append(id, loaded, events, origin, idempotency?.receiptFor(executed));
      return executed;
    } catch (error) {
      if (!(error instanceof VersionConflict || error instanceof DuplicateReceipt)) throw error;
    }
  }
  throw new Contended(formatRolloutId(id));
}

import { formatRolloutId, type RolloutId } from '@sluice/domain';
import type { Finding } from '@sluice/manifest';

export class KeyReused extends Error {
  constructor() {
    super('this idempotency key was used for a different request');
  }
}

export class Contended extends Error {
  constructor(stream: string) {
    super(`too many writers are changing ${stream} at once; nothing was recorded, so try again`);
  }
}

export class Unauthenticated extends Error {}

/** Something outside that Sluice needs for the answer is away. */
export class Unreachable extends Error {}

export class NotFound extends Error {}

export class Conflict extends Error {}

export class Invalid extends Error {}

export class UnknownRollout extends NotFound {
  constructor(id: RolloutId) {
    super(`there is no rollout ${formatRolloutId(id)}`);
  }
}

export class InvalidManifests extends Invalid {
  constructor(
    readonly why: string,
    readonly findings: readonly Finding[],
  ) {
    super(`nothing was applied: ${why}`);
  }
}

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

export class UnknownRollout extends Error {
  constructor(id: RolloutId) {
    super(`there is no rollout ${formatRolloutId(id)}`);
  }
}

export class InvalidManifests extends Error {
  constructor(
    why: string,
    readonly findings: readonly Finding[],
  ) {
    super(`nothing was applied: ${why}`);
  }
}

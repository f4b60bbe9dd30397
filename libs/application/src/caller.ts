import type { Principal } from '@sluice/client';
import type { Origin } from '@sluice/event-store';

export interface Caller {
  readonly principal: Principal;
  /** The way in, such as `cli`, `rest`, `graphql` or `webhook`. */
  readonly source: string;
  readonly reason?: string;
  readonly idempotencyKey?: string;
  /** The command is refused if the rollout has been changed since this version. */
  readonly ifVersion?: number;
  /** The same, except that the steps of a release do not count. */
  readonly ifRequestVersion?: number;
}

export function originOf({ principal, source, reason }: Caller): Origin {
  return { actor: principal.name, source, reason };
}

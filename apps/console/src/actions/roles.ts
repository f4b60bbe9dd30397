import type { Grant, Principal } from '@sluice/client';
import { coversCluster, type Place } from '@sluice/domain';
import type { Verb } from './action';

export type Right = Verb | 'run' | 'override-approvals';

const DEPLOY = ['deploy', 'admin'] as const;
const APPROVE = ['approve', 'admin'] as const;
const STOP = ['deploy', 'approve', 'admin'] as const;

const ROLES: Readonly<Record<Right, readonly Grant['role'][]>> = {
  promote: APPROVE,
  resume: APPROVE,
  freeze: APPROVE,
  unfreeze: APPROVE,
  approve: APPROVE,
  override: APPROVE,
  'override-approvals': ['admin'],
  pause: STOP,
  abort: STOP,
  rollback: STOP,
  retry: DEPLOY,
  undo: DEPLOY,
  restart: DEPLOY,
  'set-image': DEPLOY,
  run: DEPLOY,
};

/** In all of these places. The server decides, and this only spares people a refusal. */
export function may({ grants }: Principal, right: Right, ...places: readonly Place[]): boolean {
  return places.every(({ cluster, namespace }) =>
    grants.some(
      (grant) =>
        coversCluster(grant.cluster, cluster) &&
        ['*', namespace].includes(grant.namespace) &&
        ROLES[right].includes(grant.role),
    ),
  );
}

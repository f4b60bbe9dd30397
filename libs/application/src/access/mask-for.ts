import type { Mask } from '@sluice/audit';
import type { Caller } from '../caller';
import type { Ports } from '../ports';
import { EVERYWHERE } from './principal';

/** A manifest's literals may be secrets, so they are only for those who may apply one. */
export function maskFor({ access, audit }: Ports, { principal }: Caller): Mask {
  // An admin of all still has the history of a namespace that is off the operator's list.
  return audit.masks.for((namespace = EVERYWHERE) =>
    [EVERYWHERE, namespace].some((place) => access.allows(principal, 'administer', place)),
  );
}

import { Forbidden } from '@sluice/application';
import type { Principal } from '@sluice/client';
import { ProblemError } from '../problems';
import { SMALL_BYTES, type JsonLimit } from './json';
import type { BodyLimit } from './read-body';

type Limit = BodyLimit & JsonLimit;

const MiB = 2 ** 20;
const SMALL = `${SMALL_BYTES / 1024} KiB`;
const tooLarge = (detail: string) => (): Error => new ProblemError('too-large', detail);

export const SMALL_BODY: Limit = {
  bytes: SMALL_BYTES,
  values: 1000,
  seconds: 10,
  tooLarge: tooLarge(`a request may have ${SMALL}, and one that applies manifests 4 MiB`),
};

export const MANIFESTS_BODY: Limit = {
  bytes: 4 * MiB,
  values: 10_000,
  seconds: 30,
  tooLarge: tooLarge('a request may have 4 MiB'),
};

export const WEBHOOK_BODY: Limit = {
  bytes: MiB,
  values: 10_000,
  seconds: 10,
  tooLarge: tooLarge('a webhook may have 1 MiB'),
};

/** For a route that takes manifests. Only an admin may apply them, so nobody else's are even read. */
export function manifestsBodyOf({ name, grants }: Principal): Limit {
  if (grants.some(({ role }) => role === 'admin')) return MANIFESTS_BODY;
  const detail = `${name} needs the role admin to send a body of over ${SMALL}`;
  return { ...SMALL_BODY, tooLarge: () => new Forbidden(detail) };
}

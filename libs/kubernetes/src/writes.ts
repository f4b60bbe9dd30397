import { Denied, Outdated, Unavailable } from '@sluice/saga';
import { KubeError, type KubeClient } from './client';
import type { KindName } from './kinds';
import type { KubeObject } from './objects';

/** Gives a failed read its meaning for the saga. */
export function unavailable(error: unknown): never {
  throw error instanceof KubeError ? new Unavailable(error.message) : error;
}

/** Gives a failed write its meaning for the saga. */
export function refused(error: unknown): never {
  const hasChanged = error instanceof KubeError && (error.status === 409 || error.status === 404);
  if (hasChanged) throw new Outdated(error.message);
  if (error instanceof KubeError && isDenial(error)) throw new Denied(error.message);
  return unavailable(error);
}

/** An admission webhook that is down denies with a 500. */
function isDenial({ status, message }: KubeError): boolean {
  return [400, 403, 422].includes(status) || message.includes('failed calling webhook');
}

export interface Patch {
  readonly metadata?: object;
  readonly [field: string]: unknown;
}

/** A merge patch that lands only if the object is still exactly as it was seen. */
export async function patchAsSeen(
  kube: KubeClient,
  kind: KindName,
  seen: KubeObject,
  patch: Patch,
): Promise<void> {
  const { namespace = '', name, resourceVersion } = seen.metadata;
  const metadata = { ...patch.metadata, resourceVersion };
  await kube.patch(kind, namespace, name, { ...patch, metadata });
}

/** The merge patch that leaves `after` in place of `before`, by naming every key that must go. */
export function replacing(before: unknown, after: unknown): unknown {
  if (!isRecord(before) || !isRecord(after)) return after ?? null;
  const keys = Object.keys({ ...before, ...after });
  return Object.fromEntries(keys.map((key) => [key, replacing(before[key], after[key])]));
}

function isRecord(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

// The annotation by which Sluice knows its own edit of a spec, whatever others have edited since.
import { fingerprint, type ObjectEdits, type ObjectReading } from '@sluice/domain';
import type { KubeObject } from '@sluice/kubernetes';
import { LAST_EDIT } from '@sluice/manifest';
import { z } from 'zod';

const mark = z.object({
  uid: z.string(),
  generation: z.int(),
  version: z.int().optional(),
  fields: z.object({ template: z.string(), replicas: z.int(), paused: z.boolean() }).partial(),
});

export function editMark(
  { metadata: { uid, generation = 0 } }: KubeObject,
  { template, replicas, paused }: ObjectEdits,
  version: number,
): Record<string, string> {
  const fields = { template: template && fingerprint(template), replicas, paused };
  return { [LAST_EDIT]: JSON.stringify({ uid, generation: generation + 1, version, fields }) };
}

/** One that is malformed, or was copied from another object, counts as absent. */
export function readEditMark({ metadata }: KubeObject): ObjectReading['ownEdit'] {
  try {
    const { uid, ...edit } = mark.parse(JSON.parse(metadata.annotations?.[LAST_EDIT] ?? 'null'));
    return uid === metadata.uid ? edit : undefined;
  } catch {
    return undefined;
  }
}

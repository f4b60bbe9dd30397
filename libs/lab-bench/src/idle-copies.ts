// A large fleet at rest, made of copies of one real rollout: its events, its report and its objects.
import type { Checkpoint } from '@sluice/domain';
import { CHECKPOINT, type KubeObject } from '@sluice/kubernetes';
import type { ApiServer } from '@sluice/lab-rehearsal';
import { mergePatch } from '@sluice/lab-world';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { InstalledSluice } from './testbed';

const KINDS = ['Service', 'Ingress', 'ReplicaSet', 'Pod'] as const;

/** Appends the stream of the namespace $1 to one in each namespace of $2, with its times. Gives their hashes at version $3. */
const COPY_EVENTS = `
  SELECT json_object_agg(target, copied.hash) FROM unnest($2::text[]) target, LATERAL sluice.append(
    target || '/shop', 0,
    ARRAY(
      SELECT '{"happenedAt":' || at || ',' || substr(replace(body, '"' || $1 || '"', '"' || target || '"'), 2)
      FROM sluice.events WHERE stream = $1 || '/shop' ORDER BY version
    ), NULL, NULL) copied
  WHERE copied.version = $3`;

/** The last resync of each was at a moment of its own, within the last day. */
const COPY_SCHEDULE = `
  UPDATE sluice.streams copy SET report = source.report, due_at = sluice.now_ms() + random() * 86400000
  FROM sluice.streams source, unnest($2::text[]) target
  WHERE source.name = $1 || '/shop' AND copy.name = target || '/shop'`;

export async function copyRollout(
  { sluice, api }: { sluice: InstalledSluice; api: ApiServer },
  source: string,
  namespaces: readonly string[],
): Promise<void> {
  const objects = KINDS.flatMap((kind) =>
    api.list(kind, source).map((each) => [kind, each] as const),
  );
  const [annotation = ''] = objects.flatMap(
    ([, { metadata }]) => metadata.annotations?.[CHECKPOINT] ?? [],
  );
  const payloadAt = annotation.lastIndexOf('.') + 1;
  const checkpoint = JSON.parse(
    gunzipSync(Buffer.from(annotation.slice(payloadAt), 'base64')).toString(),
  ) as Checkpoint;
  const values = [source, namespaces];
  const hashes = await sluice.value(COPY_EVENTS, [...values, checkpoint.log.version]);
  await sluice.value(COPY_SCHEDULE, values);

  for (const [namespace, hash] of Object.entries(hashes as Record<string, string>)) {
    const own = mergePatch(checkpoint, { log: { hash }, rollout: { id: { namespace } } });
    const packed =
      annotation.slice(0, payloadAt) + gzipSync(JSON.stringify(own)).toString('base64');
    for (const [kind, object] of objects) api.restore(kind, movedTo(namespace, object, packed));
  }
}

function movedTo(namespace: string, object: KubeObject, checkpoint: string): KubeObject {
  const { uid, ownerReferences, annotations } = object.metadata;
  // As long as a real one, since a worker keeps it.
  const uidOf = (original: string): string => `${original}-${namespace}-`.padEnd(36, '0');
  return mergePatch(object, {
    metadata: {
      namespace,
      uid: uidOf(uid),
      ...(ownerReferences && {
        ownerReferences: ownerReferences.map((owner) => ({ ...owner, uid: uidOf(owner.uid) })),
      }),
      ...(annotations?.[CHECKPOINT] && { annotations: { [CHECKPOINT]: checkpoint } }),
    },
  });
}

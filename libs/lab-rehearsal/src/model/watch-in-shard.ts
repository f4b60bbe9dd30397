import type {
  KindName,
  KubeClient,
  KubeObject,
  ObjectOf,
  WatchListener,
  WatchScope,
} from '@sluice/kubernetes';

/** What the real client does with a watch's `shard`, which no API server knows of. */
export function watchInShard<K extends KindName>(
  kube: KubeClient,
  kind: K,
  scope: WatchScope,
  listener: WatchListener<K>,
): () => void {
  const { shard } = scope;
  if (!shard) return kube.watch(kind, scope, listener);
  const objects = new Map<string, { object: ObjectOf<K>; isTold: boolean }>();
  const isInScope = ({ metadata: { namespace = '' } }: KubeObject): boolean =>
    shard.has({ cluster: kube.cluster, namespace });
  const stops = [
    kube.watch(kind, scope, (change, object) => {
      const [{ uid }, isTold] = [(object as KubeObject).metadata, isInScope(object)];
      if (change === 'deleted') objects.delete(uid);
      else objects.set(uid, { object, isTold });
      if (isTold) listener(change, object);
    }),
    shard.onChange(() => {
      for (const entry of objects.values()) {
        if (entry.isTold === isInScope(entry.object)) continue;
        entry.isTold = !entry.isTold;
        listener(entry.isTold ? 'upserted' : 'deleted', entry.object);
      }
    }),
  ];
  return () => stops.forEach((stop) => stop());
}

import { formatRolloutId } from '@sluice/domain';
import { controllerOf, EXPERIMENT_LABEL, ROLLOUT_LABEL, type KubeClient } from '@sluice/kubernetes';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import type { Standalones } from '../standalone/standalones';
import type { ReleaseMirror } from './release-mirror';
import type { NamespaceScope } from '@sluice/saga';

interface Scope {
  readonly kube: KubeClient;
  readonly instance: string;
  readonly shard: NamespaceScope;
  /** Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
}

/** Hands each AnalysisRun and Experiment to whichever of the two it is for. Returns the function that stops it. */
export function watchAnalysisObjects(
  { kube, instance, namespaces, shard }: Scope,
  mirror: ReleaseMirror,
  standalones: Standalones,
): () => void {
  const stops = (['AnalysisRun', 'Experiment'] as const).map((kind) =>
    kube.watch(kind, { shard, withLabel: INSTANCE_LABEL }, (told, object) => {
      const { namespace = '', labels = {}, deletionTimestamp } = object.metadata;
      if (namespaces?.includes(namespace) === false) return;
      const isOwn = labels[INSTANCE_LABEL] === instance && !deletionTimestamp;
      const hasLeft = !shard.has({ cluster: kube.cluster, namespace });
      const change = hasLeft ? 'left the shard' : isOwn ? told : 'deleted';
      const owner = controllerOf(object)?.kind;
      if (labels[ROLLOUT_LABEL]) mirror.notice(change, object);
      else if (labels[EXPERIMENT_LABEL])
        standalones.wakeFor(
          formatRolloutId({ cluster: kube.cluster, namespace, name: labels[EXPERIMENT_LABEL] }),
        );
      // Those were made by Argo, before it handed their owner over.
      else if (owner !== 'Rollout' && owner !== 'Experiment')
        standalones.notice(kind, change, object);
    }),
  );
  return () => {
    stops.forEach((stop) => stop());
    mirror.stop();
    standalones.stop();
  };
}

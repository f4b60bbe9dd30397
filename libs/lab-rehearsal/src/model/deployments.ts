import type { PodTemplate } from '@sluice/domain';
import type { Workload } from '@sluice/kubernetes';
import { batched, memoized, mergePatch, shortHash, type Clock } from '@sluice/lab-world';
import type { ApiServer } from './api-server';
import { CONTROLLER_LAG_MS, ownedBy, ownerOf } from './replica-sets';

const hashOf = memoized((template: PodTemplate) => shortHash(JSON.stringify(template)));

/**
 * Enough of the Deployment controller for `workloadRef`. A new template surges in full, and old
 * pods go as new ones become available.
 */
export function runDeployments(api: ApiServer, clock: Clock, namespace: string): void {
  const wake = batched(clock, CONTROLLER_LAG_MS, () => {
    for (const deployment of api.list('Deployment', namespace)) sync(deployment);
  });

  function sync(deployment: Workload): void {
    const { metadata, spec } = deployment;
    const { replicas = 1, minReadySeconds } = spec;
    const labels = { 'pod-template-hash': hashOf(spec.template) };
    const name = `${metadata.name}-${labels['pod-template-hash']}`;
    const template = mergePatch(spec.template, { metadata: { labels } });
    const identity = { namespace, name, ownerReferences: ownedBy(deployment) };
    const current =
      api.get('ReplicaSet', namespace, name) ??
      api.create('ReplicaSet', {
        metadata: { ...template.metadata, ...identity },
        spec: {
          replicas,
          minReadySeconds,
          selector: mergePatch(spec.selector, { matchLabels: labels }),
          template,
        },
      });
    const sets = api
      .list('ReplicaSet', namespace)
      .filter((set) => ownerOf(set)?.uid === metadata.uid);
    let missing = Math.max(0, replicas - (current.status?.availableReplicas ?? 0));
    for (const set of sets) {
      const isCurrent = set.metadata.name === name;
      const wanted = isCurrent ? replicas : Math.min(set.spec.replicas ?? 0, missing);
      if (!isCurrent) missing -= wanted;
      if (wanted === set.spec.replicas) continue;
      api.patch('ReplicaSet', namespace, set.metadata.name, { spec: { replicas: wanted } });
    }
    const total = (field: 'replicas' | 'readyReplicas' | 'availableReplicas'): number | null =>
      sets.reduce((sum, set) => sum + (set.status?.[field] ?? 0), 0) || null;
    const status = {
      observedGeneration: metadata.generation,
      replicas: total('replicas'),
      readyReplicas: total('readyReplicas'),
      availableReplicas: total('availableReplicas'),
    };
    api.patch('Deployment', namespace, metadata.name, { status }, 'status');
  }

  api.watch('Deployment', { namespace }, wake);
  api.watch('ReplicaSet', { namespace }, (_change, set) => {
    if (ownerOf(set)?.kind === 'Deployment') wake();
  });
}

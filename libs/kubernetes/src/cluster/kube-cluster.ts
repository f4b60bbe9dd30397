import { formatRolloutId } from '@sluice/domain';
import type { Cluster, ClusterView, Scope, Wake } from '@sluice/saga';
import type { KubeClient } from '../client';
import { ROLLOUT_LABEL } from '../selectors';
import { WakeUps } from '../wake-ups';
import { refused, unavailable } from '../writes';
import { applyEffect } from './apply-effect';
import { servicesOf } from './services';
import { factsOf, takeSnapshot } from './snapshot';

/** A rollout's ReplicaSets, pods and Services, and the object that its `workloadRef` names. */
export class KubeCluster implements Cluster {
  private readonly wakeUps: WakeUps;

  constructor(private readonly kube: KubeClient) {
    this.wakeUps = new WakeUps(kube);
  }

  async observe(scope: Scope): Promise<ClusterView> {
    const { id, workloadRef } = scope;
    for (const name of servicesOf(scope)) this.wakeUps.follow(id, 'Service', name);
    if (workloadRef) this.wakeUps.follow(id, workloadRef.source, workloadRef.name);
    const snapshot = await takeSnapshot(this.kube, scope).catch(unavailable);
    return {
      facts: factsOf(snapshot),
      apply: (effect) => applyEffect(this.kube, snapshot, effect).catch(refused),
    };
  }

  watch(wake: Wake): () => void {
    const stops = (['ReplicaSet', 'Pod', 'Job'] as const).map((kind) =>
      this.kube.watch(kind, { withLabel: ROLLOUT_LABEL }, (_change, { metadata }) => {
        const { namespace = '', labels } = metadata;
        wake(formatRolloutId({ namespace, name: labels?.[ROLLOUT_LABEL] ?? '' }));
      }),
    );
    // The template of a ReplicaSet that a `workloadRef` names is too rarely edited to watch them all.
    stops.push(this.wakeUps.watch(['Service', 'Deployment', 'PodTemplate'], wake));
    return () => stops.forEach((stop) => stop());
  }
}

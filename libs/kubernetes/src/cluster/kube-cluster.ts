import { formatRolloutId, type Reading, type RolloutId } from '@sluice/domain';
import type {
  CheckpointView,
  Cluster,
  ClusterView,
  NamespaceScope,
  Scope,
  Wake,
} from '@sluice/saga';
import { controllerOf } from '../argo';
import { KubeError, type KubeClient } from '../client';
import { Neighbours } from '../neighbours';
import type { KubeObject } from '../objects';
import { HASH_LABEL, ROLLOUT_LABEL } from '../selectors';
import { WakeUps } from '../wake-ups';
import { refused, unavailable } from '../writes';
import { applyEffect } from './apply-effect';
import { hasCheckpoint, KubeCheckpoint } from './checkpoint';
import { listReplicaSets, type Subject } from './replica-sets';
import { servicesOf } from './services';
import { factsOf, takeSnapshot } from './snapshot';
import { sourceOf } from './workload';

/** A rollout's ReplicaSets, pods and Services, and the object that its `workloadRef` names. */
export class KubeCluster implements Cluster {
  readonly name: string | undefined;
  private readonly wakeUps: WakeUps;
  private readonly services: Neighbours<'Service'>;

  constructor(private readonly kube: KubeClient) {
    this.name = kube.cluster;
    this.wakeUps = new WakeUps(kube);
    this.services = new Neighbours(kube, 'Service');
  }

  async observe(scope: Scope): Promise<ClusterView> {
    const { id } = scope;
    const ref = sourceOf(scope);
    for (const name of servicesOf(scope)) this.wakeUps.follow(id, 'Service', name);
    if (ref) this.wakeUps.follow(id, ref.source, ref.name);
    const snapshot = await takeSnapshot(this.kube, this.services, scope).catch(unavailable);
    for (const { metadata } of snapshot.services) this.wakeUps.follow(id, 'Service', metadata.name);
    const replicaSets = [...snapshot.replicaSets];
    return {
      facts: factsOf(snapshot),
      checkpoint: new KubeCheckpoint(this.kube, id, replicaSets),
      readEviction: (pod) => this.tryEviction(id.namespace, pod),
      apply: (effect) =>
        applyEffect(this.kube, { ...snapshot, replicaSets }, effect).catch(refused),
    };
  }

  async checkpoint(id: RolloutId): Promise<CheckpointView> {
    const read = async (subject: Subject): Promise<CheckpointView> =>
      new KubeCheckpoint(this.kube, id, [
        ...(await listReplicaSets(this.kube, subject).catch(unavailable)),
      ]);
    const labelled = await read({ id });
    const { owner, isDisowned, config, followed } = labelled.latest?.rollout ?? {};
    // Those that Argo has made, and Sluice has never written to, lack the label.
    if (!owner && !isDisowned) return labelled;
    return read({ id, owner, isDisowned, selector: config?.selector ?? followed?.selector });
  }

  now(): Promise<number> {
    return this.kube.now().catch(unavailable);
  }

  private async tryEviction(namespace: string, pod: string): Promise<Reading<true>> {
    try {
      await this.kube.evict(namespace, pod, { dryRun: ['All'] });
      return { known: true, value: true };
    } catch (error) {
      if (error instanceof KubeError) return { known: false, reason: error.message };
      throw error;
    }
  }

  watch(shard: NamespaceScope, wake: Wake, onCheckpoint?: Wake): () => void {
    const marks = [
      ['ReplicaSet', HASH_LABEL],
      ['Pod', HASH_LABEL],
      ['Job', ROLLOUT_LABEL],
    ] as const;
    const stops = marks.map(([kind, withLabel]) =>
      this.kube.watch(
        kind,
        { shard, withLabel, metadataOnly: true },
        (_change, object, isInBulk) => {
          const { namespace = '' } = object.metadata;
          const id = { cluster: this.name, namespace, name: rolloutOf(object) };
          if (!shard.has(id)) return;
          const stream = formatRolloutId(id);
          if (kind === 'ReplicaSet' && hasCheckpoint(object)) onCheckpoint?.(stream);
          wake(stream, isInBulk);
        },
      ),
    );
    stops.push(
      this.services.watch(),
      this.wakeUps.watch(['Service', 'Deployment', 'PodTemplate'], shard, wake),
      // One that a `workloadRef` names has none of the marks above.
      this.wakeUps.watchOnDemand('ReplicaSet', shard, wake),
    );
    return () => stops.forEach((stop) => stop());
  }
}

/** The pods of a Rollout object have no label for it, but their ReplicaSet is named after it. */
function rolloutOf(object: KubeObject): string {
  const { name = '', kind } = controllerOf(object) ?? {};
  return (
    object.metadata.labels?.[ROLLOUT_LABEL] ??
    (kind === 'Rollout' ? name : name.replace(/-[^-]*$/, ''))
  );
}

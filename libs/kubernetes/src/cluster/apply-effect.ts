import { experimentMetadata, newExperimentService } from './experiments';
import { type ClusterEffect, type Hash, type PodOverlay, roleFingerprint } from '@sluice/domain';
import type { KubeClient } from '../client';
import { finalizersOf } from '../finalizer';
import type { KubeObject, Pod, Workload } from '../objects';
import { patchAsSeen } from '../writes';
import { keptRolePatch, overlayPatch, roleOn } from './pod-overlay';
import { drainPatch, keepPatch, narrowPatch } from './pod-drain';
import { hashOn, newReplicaSet, replicaSetPatch, overlayRemovalPatch } from './replica-sets';
import { servicePatch } from './services';
import type { Snapshot } from './snapshot';
import { sourceOf, workloadPatch } from './workload';

export async function applyEffect(
  kube: KubeClient,
  seen: Snapshot,
  effect: ClusterEffect,
): Promise<void> {
  const { id } = seen.scope;
  const replicaSetOf = (hash: Hash): Workload =>
    found(seen.replicaSets.find((each) => hashOn(each) === hash));
  const podNamed = (name: string): Pod =>
    named([...seen.pods, ...seen.sourcePods, ...seen.otherPods], name);
  const stable = seen.replicaSets.find((each) => hashOn(each) === seen.scope.stable);
  switch (effect.kind) {
    case 'createReplicaSet':
      await kube.create(
        'ReplicaSet',
        newReplicaSet(seen.scope, effect.revision, effect.selector, stable),
      );
      return;
    case 'createService': {
      const { group, like } = effect;
      const metadata = experimentMetadata(seen.scope, group, group.service ?? '', stable);
      const model = seen.services.find((each) => each.metadata.name === like);
      await kube.create('Service', newExperimentService(metadata, group, model));
      return;
    }
    case 'deleteService': {
      const { name, uid } = named(seen.services, effect.service).metadata;
      return kube.delete('Service', id.namespace, name, { preconditions: { uid } });
    }
    case 'writeReplicaSet': {
      const replicaSet = replicaSetOf(effect.revision.hash);
      if (effect.overlay) await fenceReturningRole(kube, seen, replicaSet, effect.overlay);
      return patchAsSeen(
        kube,
        'ReplicaSet',
        replicaSet,
        replicaSetPatch(seen.scope, replicaSet, effect),
      );
    }
    case 'removeOverlay': {
      const replicaSet = replicaSetOf(effect.revision);
      return patchAsSeen(kube, 'ReplicaSet', replicaSet, overlayRemovalPatch(replicaSet));
    }
    case 'deleteReplicaSet': {
      const { name, uid, resourceVersion } = replicaSetOf(effect.revision).metadata;
      return kube.delete('ReplicaSet', id.namespace, name, {
        preconditions: { uid, resourceVersion },
      });
    }
    case 'overlayPod': {
      const pod = podNamed(effect.pod);
      const metadata = overlayPatch(pod.metadata, effect.template, effect.overlay);
      return patchAsSeen(kube, 'Pod', pod, { metadata });
    }
    case 'deleteJob':
      // By default, a Job's pods would be left running.
      return kube.delete('Job', id.namespace, effect.job, { propagationPolicy: 'Background' });
    case 'evictPod': {
      const { name, uid, resourceVersion } = podNamed(effect.pod).metadata;
      return kube.evict(id.namespace, name, { preconditions: { uid, resourceVersion } });
    }
    case 'deletePod': {
      const { name, uid, resourceVersion } = podNamed(effect.pod).metadata;
      return kube.delete('Pod', id.namespace, name, { preconditions: { uid, resourceVersion } });
    }
    case 'keepPod': {
      const pod = podNamed(effect.pod);
      return patchAsSeen(kube, 'Pod', pod, keepPatch(id, pod, effect.epoch));
    }
    case 'drainPod':
      return patchAsSeen(kube, 'Pod', podNamed(effect.pod), drainPatch(id, effect.epoch));
    case 'narrowService':
    case 'widenService': {
      const patch = narrowPatch(id, effect.kind === 'narrowService' ? effect.epoch : undefined);
      return patchAsSeen(kube, 'Service', named(seen.services, effect.service), patch);
    }
    case 'writeService': {
      const service = named(seen.services, effect.backend);
      return patchAsSeen(kube, 'Service', service, servicePatch(seen, service, effect));
    }
    case 'writeFinalizer': {
      const object = found(seen.object);
      const metadata = { finalizers: finalizersOf(object, effect.isWanted) };
      return patchAsSeen(kube, 'Rollout', object, { metadata });
    }
    case 'writeWorkload': {
      const source = found(seen.source);
      return patchAsSeen(
        kube,
        found(sourceOf(seen.scope)).source,
        source,
        workloadPatch(source, effect),
      );
    }
  }
}

/**
 * Rule 8. A role may come back, as in a rollback, before the pods have lost it. They would then need no write,
 * and a stalled worker could still take it off.
 */
async function fenceReturningRole(
  kube: KubeClient,
  { pods }: Snapshot,
  replicaSet: Workload,
  { role }: PodOverlay,
): Promise<void> {
  const coming = roleFingerprint(role);
  if (roleOn(replicaSet.spec.template.metadata) === coming) return;
  const metadata = keptRolePatch(replicaSet.metadata.resourceVersion);
  for (const pod of pods) {
    const isOwn = hashOn(pod) === hashOn(replicaSet) && !pod.metadata.deletionTimestamp;
    if (isOwn && roleOn(pod.metadata) === coming) await patchAsSeen(kube, 'Pod', pod, { metadata });
  }
}

function named<Item extends KubeObject>(objects: readonly Item[], name: string): Item {
  return found(objects.find(({ metadata }) => metadata.name === name));
}

function found<Item>(item: Item | undefined): Item {
  if (item === undefined) throw new Error('the plan writes to an object that was not observed');
  return item;
}

import { dressFingerprint } from '@sluice/domain';
import type { Hash, LabelSelector, Labels, ReplicaSetFact, ReplicaSetWrite } from '@sluice/domain';
import type { RevisionIdentity, RolloutId } from '@sluice/domain';
import type { NewObject } from '../client';
import type { KubeObject, Workload } from '../objects';
import { HASH_LABEL, ROLLOUT_LABEL } from '../selectors';
import { epochOf, stamp, wholeNumber } from '../stamps';
import { replacing, type Patch } from '../writes';
import { dressedAffinity, dressedMetadata, undressed } from './dress';

// With these, the cluster says enough to carry on after the log has been restored from a backup.
const REVISION = 'sluice/revision';
const ROLLOUT_REPLICAS = 'sluice/rollout-replicas';
const DRESS = 'sluice/dress';

export function hashOn({ metadata }: KubeObject): Hash {
  return metadata.labels?.[HASH_LABEL] ?? '';
}

function ownLabels(id: RolloutId, hash: Hash): Labels {
  return { [ROLLOUT_LABEL]: id.name, [HASH_LABEL]: hash };
}

export function replicaSetFact(id: RolloutId, replicaSet: Workload): ReplicaSetFact {
  const { metadata, spec, status } = replicaSet;
  const { annotations = {}, generation = 0 } = metadata;
  const failure = status?.conditions?.find(
    (each) => each.type === 'ReplicaFailure' && each.status === 'True',
  );
  return {
    revision: {
      hash: hashOn(replicaSet),
      number: wholeNumber(annotations[REVISION]),
      template: undressed(spec.template),
    },
    replicas: spec.replicas ?? 1,
    of: wholeNumber(annotations[ROLLOUT_REPLICAS]),
    epoch: epochOf(replicaSet, id),
    current: (status?.observedGeneration ?? 0) >= generation,
    dress: annotations[DRESS] ?? '',
    trouble: failure && (failure.message ?? failure.reason ?? 'it cannot create pods'),
  };
}

export function newReplicaSet(
  id: RolloutId,
  revision: RevisionIdentity,
  selector: LabelSelector,
): NewObject {
  const { hash, number, template } = revision;
  const labels = ownLabels(id, hash);
  return {
    // Without the template's labels, or a Deployment with the same selector would adopt it.
    metadata: {
      namespace: id.namespace,
      name: `${id.name}-${hash}`,
      labels,
      annotations: { [REVISION]: String(number) },
    },
    spec: {
      replicas: 0,
      selector: { ...selector, matchLabels: { ...selector.matchLabels, ...labels } },
      template: { metadata: dressedMetadata(template, labels), spec: template.spec },
    },
  };
}

export function replicaSetPatch(id: RolloutId, seen: Workload, write: ReplicaSetWrite): Patch {
  const { revision, replicas, of, epoch, dress } = write;
  const before = seen.spec.template;
  const annotations = {
    [REVISION]: String(revision.number),
    [ROLLOUT_REPLICAS]: String(of),
    [DRESS]: dressFingerprint(dress),
    ...stamp(id, epoch),
  };
  // The selector's labels go last: no role may take a pod out of its own ReplicaSet.
  const metadata = dressedMetadata(revision.template, { ...seen.spec.selector.matchLabels }, dress);
  const affinity = replacing(before.spec['affinity'], dressedAffinity(revision.template, dress));
  const template = { metadata: replacing(before.metadata, metadata), spec: { affinity } };
  return {
    metadata: { annotations },
    spec: { replicas, minReadySeconds: dress.minReadySeconds, template },
  };
}

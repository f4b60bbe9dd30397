import type { Condition, KubeObject, OwnerReference, Pod, Workload } from '@sluice/kubernetes';
import {
  batched,
  conditionOf,
  entry,
  isJobPod,
  isReady,
  isTerminating,
  matchesSelector,
  timestamp,
  type Clock,
} from '@sluice/lab-world';
import type { ApiServer } from './api-server';
import { refusalOf } from './quotas';

/** How long kube-controller-manager takes to notice a change. */
export const CONTROLLER_LAG_MS = 10;

export const ownerOf = (object: KubeObject): OwnerReference | undefined =>
  object.metadata.ownerReferences?.find((owner) => owner.controller);

export function ownedBy({ kind = '', metadata: { name, uid } }: Workload): OwnerReference[] {
  return [{ apiVersion: 'apps/v1', kind, name, uid, controller: true }];
}

const readySince = (pod: Pod): number =>
  isReady(pod) ? Date.parse(conditionOf(pod, 'Ready')?.lastTransitionTime ?? '') : 0;

const deletionCost = (pod: Pod): number =>
  Number(pod.metadata.annotations?.['controller.kubernetes.io/pod-deletion-cost']) || 0;

/** The first to go come first. */
function scaleDownOrder(a: Pod, b: Pod): number {
  return (
    Number(a.status?.phase === 'Running') - Number(b.status?.phase === 'Running') ||
    Number(isReady(a)) - Number(isReady(b)) ||
    deletionCost(a) - deletionCost(b) ||
    readySince(b) - readySince(a) ||
    Date.parse(b.metadata.creationTimestamp) - Date.parse(a.metadata.creationTimestamp)
  );
}

/** The ReplicaSet controller, and the garbage collector as far as pods go. */
export function runReplicaSets(api: ApiServer, clock: Clock, namespace: string): void {
  const wakers = new Map<string, () => void>();
  /** Those that a quota has refused a pod. They try again when room may have come. */
  const refused = new Set<string>();
  const wake = (name: string): void =>
    entry(wakers, name, () => batched(clock, CONTROLLER_LAG_MS, () => sync(name)))();

  function sync(name: string): void {
    const set = api.get('ReplicaSet', namespace, name);
    const pods = claim(name, set);
    refused.delete(name);
    if (!set) return;
    const { replicas = 1, template } = set.spec;
    const surplus = Math.max(0, pods.length - replicas);
    if (surplus > 0) pods.sort(scaleDownOrder);
    for (const pod of pods.slice(0, surplus)) api.delete('Pod', namespace, pod.metadata.name);
    let refusal: string | undefined;
    for (let count = pods.length; count < replicas && !refusal; count++) {
      const identity = { namespace, generateName: `${name}-`, ownerReferences: ownedBy(set) };
      const pod = { metadata: { ...template.metadata, ...identity }, spec: template.spec };
      refusal = refusalOf(() => api.create('Pod', pod));
    }
    if (refusal) refused.add(name);
    // As in Kubernetes, the status counts the pods from before this pass, and the next corrects it.
    report(set, pods, refusal);
  }

  /** The set's live pods, after it has adopted those that match and let go of those that do not. */
  function claim(name: string, set: Workload | undefined): Pod[] {
    return api.list('Pod', namespace).filter((pod) => {
      const owner = ownerOf(pod);
      if (isTerminating(pod) || (owner && owner.name !== name)) return false;
      if (owner && owner.uid !== set?.metadata.uid) {
        api.delete('Pod', namespace, pod.metadata.name);
        return false;
      }
      if (!set) return false;
      const matches = matchesSelector(pod.metadata.labels, set.spec.selector);
      if (matches === !owner) {
        const metadata = { ownerReferences: matches ? ownedBy(set) : null };
        api.patch('Pod', namespace, pod.metadata.name, { metadata });
      }
      return matches;
    });
  }

  /** As in Kubernetes, the condition keeps its first message and time for as long as it lasts. */
  function failureOf({ status }: Workload, message: string): readonly Condition[] {
    const lastTransitionTime = timestamp(clock.now());
    const failure = { type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate' };
    return status?.conditions ?? [{ ...failure, message, lastTransitionTime }];
  }

  function report(set: Workload, pods: readonly Pod[], refusal: string | undefined): void {
    const { metadata, spec } = set;
    const ready = pods.filter(isReady);
    const minReadyMs = (spec.minReadySeconds ?? 0) * 1000;
    const waits = minReadyMs
      ? ready.map((pod) => readySince(pod) + minReadyMs - clock.now()).filter((ms) => ms > 0)
      : [];
    if (waits.length > 0) clock.after(Math.min(...waits), () => wake(metadata.name));
    const status = {
      observedGeneration: metadata.generation,
      replicas: pods.length,
      readyReplicas: ready.length || null,
      availableReplicas: ready.length - waits.length || null,
      conditions: refusal ? failureOf(set, refusal) : null,
    };
    api.patch('ReplicaSet', namespace, metadata.name, { status }, 'status');
  }

  api.watch('ReplicaSet', { namespace }, (change, { metadata, status }) => {
    const behind = status?.observedGeneration !== metadata.generation;
    if (change === 'deleted' || behind) wake(metadata.name);
  });
  api.watch('ResourceQuota', { namespace }, () => refused.forEach(wake));
  api.watch('Pod', { namespace }, (change, pod) => {
    if (change === 'deleted' || isJobPod(pod)) refused.forEach(wake);
    const owner = ownerOf(pod);
    if (owner?.kind === 'ReplicaSet') wake(owner.name);
    else if (!owner) for (const set of api.list('ReplicaSet', namespace)) wake(set.metadata.name);
  });
}

import type { LabelSelector, Recovery, Rollout, Workload } from '@sluice/domain';
import { listReplicaSets, replicaSetFact, type KubeClient } from '@sluice/kubernetes';
import { idOf, readMark, statusIn, type RolloutObject } from './rollout-object';

interface Declared {
  readonly workload:
    Workload | { readonly kind: 'unknown'; readonly selector?: LabelSelector | undefined };
  readonly replicas?: number | undefined;
}

/** What an object runs already, under Argo or under an earlier Sluice. */
export async function findRunning(
  kube: KubeClient,
  object: RolloutObject,
  { workload, replicas }: Declared,
  logged: Rollout | undefined,
): Promise<Recovery> {
  const { uid, generation } = object.metadata;
  const scope = {
    id: idOf(kube, object),
    owner: { uid, instance: '' },
    selector: workload.selector,
  };
  const facts = (await listReplicaSets(kube, scope)).map((each) => replicaSetFact(scope, each));
  const { stableRS, currentPodHash, observedGeneration } = statusIn(object);
  // A new object's status names no stable revision, and the largest ReplicaSet may be a canary's.
  const recalled = isLogAhead(object, logged) ? logged?.stable : undefined;
  const stable =
    facts.find(({ revision, replicas }) => revision.hash === recalled && replicas > 0) ??
    facts.find(({ revision }) => revision.hash === stableRS) ??
    // With a status but no stable in it, the first release has not ended.
    facts
      .filter((each) => each.replicas > 0 && !currentPodHash)
      .sort((a, b) => b.replicas - a.replicas)[0];
  // The status vouches that the spec's template is this revision, however the two are spelt.
  const declared =
    workload.kind === 'inline' && observedGeneration === String(generation) && workload.template;
  return {
    epoch: Math.max(0, ...facts.map(({ epoch }) => epoch)),
    replicas: (stable?.rolloutReplicas || replicas) ?? 1,
    stable: stable?.revision.hash,
    revisions: facts.map(({ revision, replicas }) => ({
      ...revision,
      ...(declared &&
        revision.hash === currentPodHash &&
        !isMarked(object) && { template: declared }),
      replicas,
    })),
  };
}

/** The object has no status yet, or one that Sluice wrote from this log. */
function isLogAhead(object: RolloutObject, logged: Rollout | undefined): boolean {
  const { currentPodHash, currentStepHash } = statusIn(object);
  return (
    !currentPodHash || (readMark(currentStepHash)?.version ?? Infinity) <= (logged?.version ?? 0)
  );
}

/** Sluice's own status names the running revision, while the spec may ask for one that waits. */
function isMarked(object: RolloutObject): boolean {
  return statusIn(object).currentStepHash?.startsWith('sluice-') ?? false;
}

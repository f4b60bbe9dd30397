import { WORKLOAD, type ClusterFacts, type JobFact } from '@sluice/domain';
import type { Scope } from '@sluice/saga';
import type { KubeClient } from '../client';
import type { Pod, Service, Workload } from '../objects';
import { ROLLOUT_LABEL } from '../selectors';
import { readJobs } from './jobs';
import { podFact } from './pods';
import { hashOn, replicaSetFact } from './replica-sets';
import { serviceFacts } from './services';
import { podsOf, workloadFact, type Source } from './workload';

export interface Snapshot {
  readonly scope: Scope;
  readonly replicaSets: readonly Workload[];
  readonly pods: readonly Pod[];
  readonly services: readonly Service[];
  readonly source: Source | undefined;
  readonly sourcePods: readonly Pod[];
  readonly jobs: readonly JobFact[];
}

export async function takeSnapshot(kube: KubeClient, scope: Scope): Promise<Snapshot> {
  const { id, workloadRef } = scope;
  const own = { [ROLLOUT_LABEL]: id.name };
  const [replicaSets, services, source, jobs] = await Promise.all([
    kube.list('ReplicaSet', id.namespace, own),
    kube.list('Service', id.namespace),
    workloadRef && kube.get(workloadRef.source, id.namespace, workloadRef.name),
    scope.hasJobs ? readJobs(kube, id) : [],
  ]);
  // Pods come second, so that those which a ReplicaSet has already let go of are seen going.
  const pods = await kube.list('Pod', id.namespace, own);
  return {
    scope,
    replicaSets,
    pods,
    services,
    source,
    jobs,
    sourcePods: source ? await podsOf(kube, source) : [],
  };
}

export function factsOf({
  scope,
  replicaSets,
  pods,
  services,
  source,
  sourcePods,
  jobs,
}: Snapshot): ClusterFacts {
  const { id, workloadRef } = scope;
  const workload = source && workloadFact(source);
  const { problems, ...facts } = serviceFacts(
    scope,
    services,
    scope.podLabels ?? workload?.template.metadata.labels,
  );
  const missing = workloadRef && !source && `${workloadRef.source} ${workloadRef.name}`;
  return {
    ...facts,
    replicaSets: Object.fromEntries(
      replicaSets.map((each) => [hashOn(each), replicaSetFact(id, each)]),
    ),
    pods: [
      ...pods.map((pod) => podFact(pod, hashOn(pod))),
      ...sourcePods.map((pod) => podFact(pod, WORKLOAD)),
    ],
    workload,
    jobs,
    problems: missing
      ? [...problems, `${missing} does not exist in namespace ${id.namespace}`]
      : problems,
  };
}

import { WORKLOAD, type ClusterFacts, type JobFact } from '@sluice/domain';
import type { Scope } from '@sluice/saga';
import { controllerOf, whyDisowned } from '../argo';
import type { KubeClient } from '../client';
import type { Pod, Service, Workload } from '../objects';
import { ROLLOUT_LABEL } from '../selectors';
import { readJobs } from './jobs';
import { podFact } from './pods';
import { hashOn, listReplicaSets, replicaSetFact } from './replica-sets';
import { serviceFacts, servicesOf } from './services';
import { podsOf, workloadFact, type Source } from './workload';

export interface Snapshot {
  readonly scope: Scope;
  readonly replicaSets: readonly Workload[];
  readonly pods: readonly Pod[];
  readonly services: readonly Service[];
  readonly source: Source | undefined;
  readonly sourcePods: readonly Pod[];
  readonly jobs: readonly JobFact[];
  readonly disowned: string | undefined;
}

export async function takeSnapshot(kube: KubeClient, scope: Scope): Promise<Snapshot> {
  const { id, workloadRef, owner } = scope;
  const [replicaSets, services, source, jobs] = await Promise.all([
    listReplicaSets(kube, scope),
    readServices(kube, scope),
    workloadRef && kube.get(workloadRef.source, id.namespace, workloadRef.name),
    scope.hasJobs ? readJobs(kube, id) : [],
  ]);
  // Pods come second, so that those which a ReplicaSet has already let go of are seen going.
  const pods = await listPods(kube, scope, replicaSets);
  // Last, so that ReplicaSets which have gone with their object are never seen without that.
  const object = owner && (await kube.get('Rollout', id.namespace, id.name));
  return {
    scope,
    replicaSets,
    pods,
    services,
    source,
    jobs,
    disowned: owner && whyDisowned(object, owner),
    sourcePods: source ? await podsOf(kube, source) : [],
  };
}

/** With no router, any Service may select the pods. Otherwise the namespace's size is no matter. */
async function readServices(kube: KubeClient, scope: Scope): Promise<readonly Service[]> {
  const { namespace } = scope.id;
  if (scope.wiring.kind === 'basic') return kube.list('Service', namespace);
  const named = servicesOf(scope).map((name) => kube.get('Service', namespace, name));
  return (await Promise.all(named)).filter((service) => service !== undefined);
}

async function listPods(
  kube: KubeClient,
  { id, owner, selector }: Scope,
  replicaSets: readonly Workload[],
): Promise<readonly Pod[]> {
  // A ReplicaSet that was made for an object keeps its selector, so its pods never get the label.
  const areLabelled = replicaSets.every(({ spec }) => spec.selector.matchLabels?.[ROLLOUT_LABEL]);
  if (!owner && areLabelled) return kube.list('Pod', id.namespace, { [ROLLOUT_LABEL]: id.name });
  const uids = new Set(replicaSets.map(({ metadata }) => metadata.uid));
  const pods = await kube.list('Pod', id.namespace, selector?.matchLabels);
  return pods.filter((pod) => uids.has(controllerOf(pod)?.uid ?? ''));
}

export function factsOf(snapshot: Snapshot): ClusterFacts {
  const { scope, replicaSets, pods, source, sourcePods, jobs, disowned } = snapshot;
  const { id, workloadRef } = scope;
  const workload = source && workloadFact(source);
  const podLabels = scope.podLabels ?? workload?.template.metadata.labels;
  const { problems, ...facts } = serviceFacts(snapshot, podLabels);
  const missing = workloadRef && !source && `${workloadRef.source} ${workloadRef.name}`;
  return {
    ...facts,
    replicaSets: Object.fromEntries(
      replicaSets.map((each) => [hashOn(each), replicaSetFact(scope, each)]),
    ),
    pods: [
      ...pods.map((pod) => podFact(pod, hashOn(pod))),
      ...sourcePods.map((pod) => podFact(pod, WORKLOAD)),
    ],
    workload,
    jobs,
    disowned,
    problems: missing
      ? [...problems, `${missing} does not exist in namespace ${id.namespace}`]
      : problems,
  };
}

import { WORKLOAD, type ClusterFacts, type JobFact } from '@sluice/domain';
import type { Scope } from '@sluice/saga';
import { controllerOf, objectFact, whyDisowned } from '../argo';
import type { KubeClient } from '../client';
import type { Neighbours } from '../neighbours';
import type { KubeObject, Pod, Service, Workload } from '../objects';
import { ROLLOUT_LABEL } from '../selectors';
import { readJobs } from './jobs';
import { hasServingLabel, podsBehind } from './pod-drain';
import { podFact } from './pods';
import { hashOn, listReplicaSets, replicaSetFact } from './replica-sets';
import { experimentServicesOf, isConcerned, serviceFacts, servicesOf } from './services';
import { podsOf, sourceOf, workloadFact, type Source } from './workload';

export interface Snapshot {
  readonly scope: Scope;
  readonly replicaSets: readonly Workload[];
  readonly pods: readonly Pod[];
  readonly services: readonly Service[];
  readonly source: Source | undefined;
  readonly sourcePods: readonly Pod[];
  /** While pods drain: those of other workloads behind the same Services. */
  readonly otherPods: readonly Pod[];
  readonly jobs: readonly JobFact[];
  readonly object: KubeObject | undefined;
  readonly disowned: string | undefined;
}

export async function takeSnapshot(
  kube: KubeClient,
  neighbours: Neighbours<'Service'>,
  scope: Scope,
): Promise<Snapshot> {
  const { id, owner } = scope;
  const ref = sourceOf(scope);
  const workloads = Promise.all([
    listReplicaSets(kube, scope),
    ref && kube.get(ref.source, id.namespace, ref.name),
  ]);
  const [[replicaSets, source], allServices, jobs] = await Promise.all([
    workloads,
    // Any Service may select the pods, whether or not the Rollout names it.
    neighbours.list(id.namespace, async () => ({
      names: [...servicesOf(scope), ...experimentServicesOf(scope)],
      isNeeded: concernOf(scope, ...(await workloads)),
    })),
    scope.hasJobs ? readJobs(kube, id) : [],
  ]);
  // Pods come second, so that those which a ReplicaSet has already let go of are seen going.
  const pods = await listPods(kube, scope, replicaSets);
  const sourcePods = source ? await podsOf(kube, source) : [];
  const services = allServices.filter(concernOf(scope, replicaSets, source));
  const own = new Set([...pods, ...sourcePods].map(({ metadata }) => metadata.uid));
  const behind = scope.isDrainingPods ? await podsBehind(kube, id, services) : [];
  // Last, so that ReplicaSets which have gone with their object are never seen without that.
  const object = owner && (await kube.get('Rollout', id.namespace, id.name));
  return {
    scope,
    replicaSets,
    pods,
    services,
    source,
    jobs,
    object,
    disowned: owner && whyDisowned(object, owner),
    sourcePods,
    otherPods: behind.filter(({ metadata }) => !own.has(metadata.uid)),
  };
}

function concernOf(
  scope: Scope,
  replicaSets: readonly Workload[],
  source: Source | undefined,
): (service: Service) => boolean {
  const templates = [
    ...replicaSets.map(({ spec }) => spec.template),
    ...(source ? [workloadFact(source).template] : []),
  ];
  const podLabels = [scope.podLabels, ...templates.map(({ metadata }) => metadata.labels)].filter(
    (each) => each !== undefined,
  );
  return (service) => isConcerned(scope, service, podLabels);
}

async function listPods(
  kube: KubeClient,
  { id, owner, selector, experiment }: Scope,
  replicaSets: readonly Workload[],
): Promise<readonly Pod[]> {
  // A ReplicaSet that was made for an object keeps its selector, so its pods never get the label.
  const areLabelled = replicaSets.every(({ spec }) => spec.selector.matchLabels?.[ROLLOUT_LABEL]);
  if (!owner && areLabelled) return kube.list('Pod', id.namespace, { [ROLLOUT_LABEL]: id.name });
  const uids = new Set(replicaSets.map(({ metadata }) => metadata.uid));
  // An experiment may give its pods labels that the Rollout does not select.
  const selectors = [selector?.matchLabels, ...(experiment ? [{ [ROLLOUT_LABEL]: id.name }] : [])];
  const lists = await Promise.all(selectors.map((each) => kube.list('Pod', id.namespace, each)));
  const pods = new Map(lists.flat().map((pod) => [pod.metadata.uid, pod]));
  return [...pods.values()].filter((pod) => uids.has(controllerOf(pod)?.uid ?? ''));
}

export function factsOf(snapshot: Snapshot): ClusterFacts {
  const { scope, replicaSets, pods, source, sourcePods, jobs, object, disowned } = snapshot;
  const { id, workloadRef } = scope;
  const workload = source && workloadFact(source);
  const podLabels = scope.podLabels ?? workload?.template.metadata.labels;
  const { problems, ...facts } = serviceFacts(snapshot, podLabels);
  const templates = new Map(replicaSets.map((each) => [hashOn(each), each.spec.template]));
  const missing = workloadRef && !source && `${workloadRef.source} ${workloadRef.name}`;
  return {
    ...facts,
    replicaSets: Object.fromEntries(
      replicaSets.map((each) => [hashOn(each), replicaSetFact(scope, each)]),
    ),
    pods: [
      ...pods.map((pod) => podFact(id, pod, hashOn(pod), templates.get(hashOn(pod)))),
      ...sourcePods.map((pod) => podFact(id, pod, WORKLOAD, workload?.template)),
    ],
    otherPods: snapshot.otherPods
      .filter((pod) => !pod.metadata.deletionTimestamp && !hasServingLabel(id, pod))
      .map(({ metadata }) => ({ name: metadata.name })),
    workload,
    jobs,
    object: object && objectFact(object),
    disowned,
    problems: missing
      ? [...problems, `${missing} does not exist in namespace ${id.namespace}`]
      : problems,
  };
}

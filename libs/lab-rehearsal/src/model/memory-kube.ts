import type { LabelSelector } from '@sluice/domain';
import { KubeError, type KubeClient, type Pod } from '@sluice/kubernetes';
import { isReady, isTerminating, matchesSelector, specOf } from '@sluice/lab-world';
import type { ApiServer } from './api-server';

interface BudgetSpec {
  readonly selector: LabelSelector;
  readonly minAvailable: number | string;
  readonly maxUnavailable: number | string;
}

/** A client of the model's API server. Calls take no time, and watches hear of a change at once. */
export function memoryKube(api: ApiServer): KubeClient {
  return {
    now: async () => Math.floor(api.clock.now() / 1000) * 1000,
    get: async (kind, namespace, name) => api.get(kind, namespace, name),
    list: async (kind, namespace, labels) =>
      api
        .list(kind, namespace, labels)
        .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)),
    create: async (kind, object) => api.create(kind, object),
    patch: async (kind, namespace, name, patch, subresource) =>
      api.patch(kind, namespace, name, patch, subresource),
    delete: async (kind, namespace, name, options) => api.delete(kind, namespace, name, options),
    async evict(namespace, name, options) {
      guardBudgets(api, namespace, api.existing('Pod', namespace, name, options?.preconditions));
      if (!options?.dryRun) api.delete('Pod', namespace, name, options);
    },
    watch: (kind, scope, listener) => api.watch(kind, scope, listener),
  };
}

function guardBudgets(api: ApiServer, namespace: string, pod: Pod): void {
  if (isTerminating(pod) || pod.status?.phase !== 'Running') return;
  for (const budget of api.list('PodDisruptionBudget', namespace)) {
    const { selector, minAvailable, maxUnavailable } = specOf<BudgetSpec>(budget);
    if (!selector || !matchesSelector(pod.metadata.labels, selector)) continue;
    const pods = api
      .list('Pod', namespace)
      .filter(({ metadata }) => matchesSelector(metadata.labels, selector));
    const owners = new Set(pods.map(({ metadata }) => metadata.ownerReferences?.[0]?.name ?? ''));
    const expected = [...owners]
      .map((owner) => api.get('ReplicaSet', namespace, owner)?.spec.replicas ?? 0)
      .reduce((a, b) => a + b, 0);
    const count = (amount: number | string): number =>
      typeof amount === 'number' ? amount : Math.ceil((parseInt(amount, 10) * expected) / 100);
    const needed =
      maxUnavailable === undefined ? count(minAvailable ?? 0) : expected - count(maxUnavailable);
    if (pods.filter((other) => other !== pod && isReady(other)).length < needed) {
      throw new KubeError(429, "Cannot evict pod as it would violate the pod's disruption budget.");
    }
  }
}

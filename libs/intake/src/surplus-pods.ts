// An autoscaler asks for (use / target) times the pods that `status.selector` matches. An idle pod
// uses as much memory as a busy one, so the extra pods of a canary raise the replicas, which adds
// more of them, up to the maximum. Under a memory target it is therefore shown `replicas` pods.
import type { Rollout, RolloutStatus } from '@sluice/domain';
import { HASH_LABEL, KubeError, type KubeClient, type Pod } from '@sluice/kubernetes';
import { z } from 'zod';

export const SURPLUS_LABEL = 'sluice/surplus';

const resource = z.object({ name: z.string() }).optional();
const autoscaler = z.object({
  spec: z.object({
    scaleTargetRef: z.object({ kind: z.string(), name: z.string() }),
    metrics: z.array(z.object({ resource, containerResource: resource })).default([]),
  }),
});

/** Labels the pods that an autoscaler is not to count. Resolves to whether the selector leaves them out. */
export async function labelSurplus(
  kube: KubeClient,
  state: Rollout,
  status: RolloutStatus,
): Promise<boolean> {
  const { id, replicas } = state;
  const running = status.revisions.filter(({ pods }) => pods.current > 0);
  const total = running.reduce((sum, { pods }) => sum + pods.current, 0);
  // Blue-green's selector has only the active revision. A use of CPU adds up right over all pods.
  if (status.strategy === 'blueGreen' || total <= replicas || !(await scalesOnMemory(kube, state)))
    return false;

  const listed = await Promise.all(
    running.map(({ hash }) => kube.list('Pod', id.namespace, { [HASH_LABEL]: hash })),
  );
  const pods = listed.flat().filter((pod) => isOf(id.name, pod) && !pod.metadata.deletionTimestamp);
  // The busiest are counted, so that as little as possible is hidden from a CPU target beside it.
  const load = ({ metadata }: Pod): number => {
    const revision = running.find(({ hash }) => hash === metadata.labels?.[HASH_LABEL]);
    return revision ? (revision.traffic?.written ?? 0) / revision.pods.current : 0;
  };
  const ranked = pods.toSorted(
    (a, b) =>
      Number(isReady(b)) - Number(isReady(a)) ||
      load(b) - load(a) ||
      a.metadata.name.localeCompare(b.metadata.name),
  );
  // From the last, so that at no moment are too many counted.
  for (const [index, { metadata }] of [...ranked.entries()].reverse()) {
    const wanted = index < replicas ? null : 'true';
    if ((metadata.labels?.[SURPLUS_LABEL] ?? null) === wanted) continue;
    const patch = { metadata: { labels: { [SURPLUS_LABEL]: wanted } } };
    await kube.patch('Pod', id.namespace, metadata.name, patch).catch(unlessGone);
  }
  return true;
}

async function scalesOnMemory(kube: KubeClient, { id }: Rollout): Promise<boolean> {
  const all = await kube.list('HorizontalPodAutoscaler', id.namespace);
  return all
    .flatMap((each) => autoscaler.safeParse(each).data?.spec ?? [])
    .filter(({ scaleTargetRef: { kind, name } }) => kind === 'Rollout' && name === id.name)
    .flatMap(({ metrics }) => metrics)
    .some((metric) => (metric.resource ?? metric.containerResource)?.name === 'memory');
}

/** Another rollout with the same template has the same hash. */
function isOf(rollout: string, { metadata }: Pod): boolean {
  const replicaSet = `${rollout}-${metadata.labels?.[HASH_LABEL]}`;
  return metadata.ownerReferences?.some(({ name }) => name === replicaSet) ?? false;
}

function isReady({ status }: Pod): boolean {
  return (
    status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True') ?? false
  );
}

function unlessGone(error: unknown): void {
  if (!(error instanceof KubeError && error.status === 404)) throw error;
}

// An autoscaler asks for (use / target) times the pods that `status.selector` matches. An idle pod
// uses as much memory as a busy one, so the extra pods of a canary raise the replicas, which adds
// more of them, up to the maximum. So it is shown only as many pods as keep its answer at `replicas`.
import { amountIn, type Rollout, type RolloutStatus } from '@sluice/domain';
import { HASH_LABEL, KubeError, type KubeClient, type Pod } from '@sluice/kubernetes';
import { z } from 'zod';

export const SURPLUS_LABEL = 'sluice/surplus';

const amount = z.object({
  averageUtilization: z.number().optional(),
  averageValue: z.string().optional(),
});
const resource = z
  .object({ name: z.string(), target: amount.optional(), current: amount.optional() })
  .optional();
const metrics = z.array(z.object({ resource, containerResource: resource })).nullish();
const autoscaler = z.object({
  spec: z.object({ scaleTargetRef: z.object({ kind: z.string(), name: z.string() }), metrics }),
  status: z.object({ currentMetrics: metrics }).optional(),
});

/**
 * Labels the pods that an autoscaler is not to count, and resolves to how many it is to count.
 * Undefined means all, which is also the answer where Sluice lacks a right: the status must go on.
 */
export async function labelSurplus(
  kube: KubeClient,
  state: Rollout,
  status: RolloutStatus,
): Promise<number | undefined> {
  const total = status.revisions.reduce((sum, { pods }) => sum + pods.current, 0);
  // Blue-green's selector has only the active revision.
  if (status.strategy === 'blueGreen' || total <= state.replicas) return undefined;
  try {
    // No more are hidden than need be, since a CPU target adds up right only over all pods. While
    // any is, the memory target asks for `replicas`, and an autoscaler follows its highest answer.
    const counted = Math.max(
      state.replicas,
      Math.floor(state.replicas / (await memoryRatio(kube, state))),
    );
    if (counted >= total) return undefined;
    await labelAllBut(counted, kube, state, status);
    return counted;
  } catch (error) {
    if (error instanceof KubeError) return undefined;
    throw error;
  }
}

async function labelAllBut(
  counted: number,
  kube: KubeClient,
  { id }: Rollout,
  status: RolloutStatus,
): Promise<void> {
  const running = status.revisions.filter(({ pods }) => pods.current > 0);
  const listed = await Promise.all(
    running.map(({ hash }) => kube.list('Pod', id.namespace, { [HASH_LABEL]: hash })),
  );
  const pods = listed.flat().filter((pod) => isOf(id.name, pod) && !pod.metadata.deletionTimestamp);
  // The busiest are counted, so that a CPU target still sees a rise of the load.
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
    const wanted = index < counted ? null : 'true';
    if ((metadata.labels?.[SURPLUS_LABEL] ?? null) === wanted) continue;
    const patch = { metadata: { labels: { [SURPLUS_LABEL]: wanted } } };
    await kube.patch('Pod', id.namespace, metadata.name, patch).catch(unlessGone);
  }
}

/** Use over target, as the autoscaler last saw it: 1 if it has not said, and 0 with no memory target. */
async function memoryRatio(kube: KubeClient, { id }: Rollout): Promise<number> {
  const ofMemory = (all: z.infer<typeof metrics>): NonNullable<z.infer<typeof resource>>[] =>
    (all ?? [])
      .flatMap((each) => each.resource ?? each.containerResource ?? [])
      .filter(({ name }) => name === 'memory');
  const ratios = (await kube.list('HorizontalPodAutoscaler', id.namespace))
    .flatMap((each) => autoscaler.safeParse(each).data ?? [])
    .filter(
      ({ spec: { scaleTargetRef } }) =>
        scaleTargetRef.kind === 'Rollout' && scaleTargetRef.name === id.name,
    )
    .flatMap(({ spec, status }) =>
      ofMemory(spec.metrics).map(({ target = {} }, index) => {
        const { current = {} } = ofMemory(status?.currentMetrics)[index] ?? {};
        const ratio = target.averageUtilization
          ? Number(current.averageUtilization) / target.averageUtilization
          : Number(amountIn(current.averageValue)) / Number(amountIn(target.averageValue));
        return Number.isFinite(ratio) ? ratio : 1;
      }),
    );
  return Math.max(0, ...ratios);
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

// The marks by which a pod leaves its Services while it keeps every label of its owner's.
import { filterRecord, type RolloutId } from '@sluice/domain';
import type { KubeClient } from '../client';
import type { KubeObject, Pod, Service } from '../objects';
import { servingLabel } from '../selectors';
import { wholeNumber } from '../stamps';
import type { Patch } from '../writes';

export const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
const LOWEST_COST = -(2 ** 31);

// The rollout is in the key, because several may share a Service.
const stampKey = ({ name }: RolloutId): string => `drain.sluice/${name}`;

export function drainEpochOf(id: RolloutId, { metadata }: KubeObject): number | undefined {
  const text = metadata.annotations?.[stampKey(id)];
  return text === undefined ? undefined : wholeNumber(text);
}

export function hasServingLabel(id: RolloutId, { metadata }: Pod): boolean {
  return metadata.labels?.[servingLabel(id.name)] === 'true';
}

export function isNarrowed(id: RolloutId, { spec }: Service): boolean {
  return spec.selector?.[servingLabel(id.name)] !== undefined;
}

/** The cost makes it the first that its ReplicaSet removes, after those of earlier epochs. */
export function drainPatch(id: RolloutId, epoch: number): Patch {
  const annotations = {
    [stampKey(id)]: String(epoch),
    [DELETION_COST]: String(LOWEST_COST + epoch),
  };
  return { metadata: { labels: { [servingLabel(id.name)]: null }, annotations } };
}

/** With an epoch, it also fences a `drainPatch` that may still be on its way. */
export function keepPatch(id: RolloutId, pod: Pod, epoch: number | undefined): Patch {
  const annotations = {
    ...(epoch !== undefined && { [stampKey(id)]: String(epoch) }),
    ...(drainEpochOf(id, pod) !== undefined && { [DELETION_COST]: null }),
  };
  return { metadata: { labels: { [servingLabel(id.name)]: 'true' }, annotations } };
}

/** With no epoch, it gives the Service its own selector back. */
export function narrowPatch(id: RolloutId, epoch: number | undefined): Patch {
  const isOn = epoch !== undefined;
  return {
    metadata: { annotations: { [stampKey(id)]: isOn ? String(epoch) : null } },
    spec: { selector: { [servingLabel(id.name)]: isOn ? 'true' : null } },
  };
}

/** Every pod that the Services would select if they were not narrowed, whoever runs it. */
export async function podsBehind(
  kube: KubeClient,
  id: RolloutId,
  services: readonly Service[],
): Promise<readonly Pod[]> {
  const selectors = services
    .map(({ spec }) => filterRecord(spec.selector ?? {}, (key) => key !== servingLabel(id.name)))
    .filter((selector) => Object.keys(selector).length > 0);
  const lists = await Promise.all(selectors.map((each) => kube.list('Pod', id.namespace, each)));
  return [...new Map(lists.flat().map((pod) => [pod.metadata.uid, pod])).values()];
}

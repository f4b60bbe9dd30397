// The lab reads Kubernetes objects by itself, so that it cannot share a mistake with Sluice.
import type { LabelSelector, Labels, PodTemplate } from '@sluice/domain';
import type { Condition, KubeObject, Pod, Service } from '@sluice/kubernetes';
import { memoized, sameJson } from './json';

export function hasLabels(labels: Labels | undefined, wanted: Labels | undefined): boolean {
  for (const key in wanted) if (labels?.[key] !== wanted[key]) return false;
  return true;
}

export function matchesSelector(labels: Labels | undefined, selector: LabelSelector): boolean {
  if (!hasLabels(labels, selector.matchLabels)) return false;
  return (selector.matchExpressions ?? []).every(({ key, operator, values = [] }) => {
    const value = labels?.[key];
    if (operator === 'Exists') return value !== undefined;
    if (operator === 'DoesNotExist') return value === undefined;
    return (value !== undefined && values.includes(value)) === (operator === 'In');
  });
}

/** A Service with no selector selects nothing. */
export function selects(service: Service | undefined, labels: Labels | undefined): boolean {
  const selector = service?.spec.selector;
  return selector !== undefined && hasLabels(labels, selector) && Object.keys(selector).length > 0;
}

export function conditionOf(pod: Pod, type: string): Condition | undefined {
  return pod.status?.conditions?.find((condition) => condition.type === type);
}

export function holds(pod: Pod, type: string): boolean {
  return conditionOf(pod, type)?.status === 'True';
}

export function isTerminating(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

export function isJobPod({ spec }: Pod): boolean {
  return spec['restartPolicy'] === 'Never' || spec['restartPolicy'] === 'OnFailure';
}

export function isReady(pod: Pod): boolean {
  return !isTerminating(pod) && holds(pod, 'Ready');
}

function splitImage(image: string): { repository: string; tag: string } {
  const name = image.split('@')[0] ?? image;
  const colon = name.lastIndexOf(':');
  return colon > name.lastIndexOf('/')
    ? { repository: name.slice(0, colon), tag: name.slice(colon + 1) }
    : { repository: name, tag: 'latest' };
}

export function tagOf(image: string): string {
  return splitImage(image).tag;
}

export function withTag(image: string, tag: string): string {
  return `${splitImage(image).repository}:${tag}`;
}

/** A version is the tag of the first container's image. */
export const versionOf = memoized((spec: PodTemplate['spec']): string =>
  tagOf(spec.containers[0]?.image ?? ''),
);

/** For kinds that the client does not type. The API server or the scenario's reader checked them. */
export function specOf<Spec>(object: KubeObject): Partial<Spec> {
  return (object as { readonly spec?: Spec }).spec ?? {};
}

/** Whether a change touched what a user or a controller declares, and not just the status. */
export function redeclared(now: KubeObject | undefined, before: KubeObject | undefined): boolean {
  return (
    !now ||
    !before ||
    !sameJson(specOf(now), specOf(before)) ||
    !sameJson(now.metadata.annotations, before.metadata.annotations) ||
    !sameJson(now.metadata.labels, before.metadata.labels)
  );
}

// TargetGroupBindings, of the AWS Load Balancer Controller and of EKS Auto Mode, which has its own kind.
import type { KubeObject, TargetGroupBinding } from '@sluice/kubernetes';

export const BINDING_KINDS = ['TargetGroupBinding', 'AutoModeTargetGroupBinding'] as const;
const AUTO_MODE = 'eks.amazonaws.com';
/** The prefixes of the labels that say which object a binding was made for. */
const INGRESS_STACKS = ['ingress.k8s.aws/stack', `ingress.${AUTO_MODE}/stack`];
const ALB_STACKS = [...INGRESS_STACKS, 'gateway.k8s.aws.alb/stack'];

/** The readiness gate that waits on a binding. */
export function gateOf({ apiVersion, metadata }: TargetGroupBinding): string {
  const group = apiVersion?.startsWith(AUTO_MODE) ? AUTO_MODE : 'elbv2.k8s.aws';
  return `target-health.${group}/${metadata.name}`;
}

/** Any other was made by hand or for an NLB, and brings requests that no route's weights govern. */
export function isForAlbRoute({ metadata }: TargetGroupBinding): boolean {
  const keys = Object.keys(metadata.labels ?? {});
  return keys.some((key) => ALB_STACKS.some((stack) => key.startsWith(stack)));
}

export function isForGroup({ metadata }: TargetGroupBinding): boolean {
  return INGRESS_STACKS.some((stack) => metadata.labels?.[stack] !== undefined);
}

/** The controller labels a binding with its Ingress, or else with that Ingress's group. */
export function boundFor(
  { metadata: { name, annotations = {} } }: KubeObject,
  bindings: readonly TargetGroupBinding[],
): readonly TargetGroupBinding[] {
  const stackOf = ({ metadata }: TargetGroupBinding, suffix = ''): string | undefined =>
    INGRESS_STACKS.map((stack) => metadata.labels?.[stack + suffix]).find(Boolean);
  const own = bindings.filter((binding) => stackOf(binding, '-name') === name);
  if (own.length > 0) return own;
  const [, group] = Object.entries(annotations).find(([key]) => key.endsWith('/group.name')) ?? [];
  const grouped = bindings.filter(isForGroup);
  const named = grouped.filter((binding) => stackOf(binding) === group);
  // An IngressClass can set the group too, and overrides the annotation.
  return named.length > 0 ? named : grouped;
}

import { CORE_PERMISSIONS, everywhere, whereListed, type Permission } from '@sluice/kubernetes';
import { ADAPTERS, REACHING_KINDS, ROUTE_KINDS } from './adapters';
import { BINDING_KINDS } from './bindings';

/** All that the server asks of Kubernetes. The Helm chart grants this and no more. */
export const PERMISSIONS: readonly Permission[] = [
  ...CORE_PERMISSIONS,
  ...new Set(ADAPTERS.flatMap(({ permissions }) => permissions)),
  // Routes that Sluice does not manage can reach a rollout's pods too, whatever its router.
  everywhere('IngressClass', ['get'], 'tell whether an Ingress is on an ALB'),
  whereListed('TargetGroupBinding', ['list'], "find a Service's target groups"),
  whereListed('AutoModeTargetGroupBinding', ['list'], 'find target groups in EKS Auto Mode'),
  ...BINDING_KINDS.map((kind) => ({
    ...whereListed(kind, ['get', 'watch'], 'spare each pass a long list of bindings'),
    isOptional: true as const,
  })),
  ...REACHING_KINDS.filter((kind) => !ROUTE_KINDS.includes(kind)).map((kind) =>
    whereListed(kind, ['list'], 'tell what else reaches a Service'),
  ),
];

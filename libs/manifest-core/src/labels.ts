import type { Labels } from '@sluice/domain';

/** Argo's label for a pod's revision. Sluice sets it, so a manifest's own value is dropped. */
export const HASH_LABEL = 'rollouts-pod-template-hash';

export const INSTANCE_LABEL = 'argo-rollouts.argoproj.io/controller-instance-id';

export function withoutHash(labels: Labels): Labels {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => key !== HASH_LABEL));
}

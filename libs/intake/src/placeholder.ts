import { configOf, type Config } from '@sluice/domain';
import { POD_DEFAULTS, readRollout } from '@sluice/manifest';
import type { RolloutObject } from './rollout-object';

/**
 * For an object whose spec has never been valid: a config that only says how to find its pods.
 * Argo leaves a labelled object alone, so nothing else would keep those scaling.
 */
export function placeholderFor({ apiVersion, kind, metadata, spec }: RolloutObject): Config {
  const read = (selector: unknown): Config | undefined => {
    const { rollout } = readRollout({
      apiVersion,
      kind,
      metadata: {
        name: 'placeholder',
        namespace: metadata.namespace,
        annotations: { [POD_DEFAULTS]: 'false' },
      },
      spec: {
        selector,
        workloadRef: { apiVersion: 'v1', kind: 'PodTemplate', name: 'none' },
        strategy: { canary: {} },
      },
    });
    return rollout && configOf(rollout.spec);
  };
  // Without a selector, every ReplicaSet of the namespace is looked at for its owner.
  const config = read(spec?.selector) ?? read(undefined);
  if (!config) throw new Error('the placeholder of a Rollout is refused');
  return { ...config, workloadRef: undefined, isPlaceholder: true };
}

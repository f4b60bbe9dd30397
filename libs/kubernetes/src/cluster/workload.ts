import {
  filterRecord,
  type Labels,
  type PodTemplate,
  type WorkloadFact,
  type WorkloadRef,
  type WorkloadWrite,
} from '@sluice/domain';
import { controllerOf } from '../argo';
import type { KubeClient } from '../client';
import type { ObjectOf } from '../kinds';
import type { Pod } from '../objects';
import { HASH_LABEL } from '../selectors';
import { replacing, type Patch } from '../writes';
import { hasOverlay, withoutOverlay } from './pod-overlay';
import { hashOn } from './replica-sets';

/** The object that a `workloadRef` names. */
export type Source = ObjectOf<WorkloadRef['source']>;

const SIGNATURE = 'sluice/template';

const withoutHashes = (labels: Labels = {}): Labels =>
  filterRecord(labels, (key) => key !== HASH_LABEL && key !== 'pod-template-hash');

function templateOf(source: Source): PodTemplate {
  return 'template' in source ? source.template : source.spec.template;
}

export function workloadFact(source: Source): WorkloadFact {
  // The plugin's `undo` copies a ReplicaSet's template here, with what Sluice has put on it.
  const given = templateOf(source);
  const { metadata, spec } = hasOverlay(given) ? withoutOverlay(given) : given;
  const { labels, annotations } = metadata;
  const template = {
    metadata: { labels: withoutHashes(labels), ...(annotations && { annotations }) },
    spec,
  };
  const signature = source.metadata.annotations?.[SIGNATURE];
  if ('template' in source) return { template, signature, replicas: 0 };
  const { selector, replicas = 1 } = source.spec;
  return {
    template,
    signature,
    replicas,
    selector: { ...selector, matchLabels: withoutHashes(selector.matchLabels) },
  };
}

/** The pods that the source still runs itself. */
export async function podsOf(kube: KubeClient, source: Source): Promise<readonly Pod[]> {
  if ('template' in source) return [];
  const { matchLabels = source.spec.template.metadata.labels } = source.spec.selector;
  const pods = await kube.list('Pod', source.metadata.namespace ?? '', matchLabels);
  return pods.filter((pod) => !hashOn(pod) || controllerOf(pod)?.uid === source.metadata.uid);
}

export function workloadPatch(seen: Source, write: WorkloadWrite): Patch {
  if ('replicas' in write) return { spec: { replicas: write.replicas } };
  const template = replacing(workloadFact(seen).template, write.template);
  const metadata = { annotations: { [SIGNATURE]: write.signature } };
  return 'template' in seen ? { metadata, template } : { metadata, spec: { template } };
}

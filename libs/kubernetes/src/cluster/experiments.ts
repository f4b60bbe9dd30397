// The ReplicaSets and Services of an experiment.

import {
  type ExperimentGroup,
  type ExperimentStart,
  filterRecord,
  type Hash,
  type Labels,
  missingProbe,
  type PodTemplate,
  type RolloutId,
  same,
  type ServicePort,
} from '@sluice/domain';
import { z } from 'zod';
import type { NewObject } from '../client';
import type { KubeObject, OwnerReference, Service, Workload } from '../objects';
import { HASH_LABEL, OWN_HASH_LABEL, ROLLOUT_LABEL } from '../selectors';

/** Its value is the experiment's name. It keeps a ReplicaSet from being taken for a revision's. */
export const EXPERIMENT_LABEL = 'sluice/experiment';

interface Subject {
  readonly id: RolloutId;
  readonly experiment?: ExperimentStart | undefined;
}

export function isForExperiment({ metadata }: KubeObject): boolean {
  return metadata.labels?.[EXPERIMENT_LABEL] !== undefined;
}

export function groupWithHash({ experiment }: Subject, hash: Hash): ExperimentGroup | undefined {
  return experiment?.groups.find((group) => group.hash === hash);
}

/** Argo takes its own hash out of a Service that no Rollout names, and leaves the other. */
export function pinsOf({ hash }: ExperimentGroup): Labels {
  return { [HASH_LABEL]: hash, [OWN_HASH_LABEL]: hash };
}

/**
 * Its owner is the stable ReplicaSet, so it goes with the rollout. Owned by the Rollout, it would be a revision
 * to Argo's plugin. Owned by the Experiment object alone, it would lose its pods under traffic if someone deleted that.
 */
export function experimentMetadata(
  { id, experiment }: Subject,
  group: ExperimentGroup,
  name: string,
  stable: Workload | undefined,
): NewObject['metadata'] {
  const owner: OwnerReference | undefined = stable && {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    name: stable.metadata.name,
    uid: stable.metadata.uid,
  };
  return {
    namespace: id.namespace,
    name,
    labels: {
      [ROLLOUT_LABEL]: id.name,
      [HASH_LABEL]: group.hash,
      [EXPERIMENT_LABEL]: experiment?.name ?? '',
    },
    annotations: experimentAnnotations(experiment?.name ?? '', group.name),
    ...(owner && { ownerReferences: [owner] }),
  };
}

export function experimentAnnotations(experiment: string, template: string): Labels {
  return {
    'experiment.argoproj.io/name': experiment,
    'experiment.argoproj.io/template-name': template,
  };
}

const containerPorts = z
  .array(
    z.object({
      name: z.string().optional(),
      containerPort: z.int(),
      protocol: z.string().optional(),
    }),
  )
  .catch([]);

/** One for each port that a container declares. */
export function servicePortsOf(template: PodTemplate): readonly ServicePort[] {
  return template.spec.containers
    .flatMap(({ ports }) => containerPorts.parse(ports))
    .map(({ name, containerPort: port, protocol }) => ({
      name: name ?? `port-${port}`,
      port,
      protocol,
    }));
}

/**
 * Routes call the Service on their lane's ports, and analyses that were written for Argo on the containers'.
 * A port is left out if it would make it unclear which one the pod's readiness probe has to be for.
 */
function withContainerPorts(
  own: readonly ServicePort[],
  template: PodTemplate,
): readonly ServicePort[] {
  const named = own.map((port) => ({ ...port, name: port.name ?? `port-${port.port}` }));
  const all = servicePortsOf(template).reduce((ports, each) => {
    const name = `${each.name}-${each.port}`;
    const more = [...ports, { ...each, name }];
    const isTaken = ports.some((other) => other.port === each.port || other.name === name);
    return isTaken || !same(missingProbe(template, more), missingProbe(template, own))
      ? ports
      : more;
  }, named);
  return all.length > own.length ? all : own;
}

/** A target group takes its health check and its kind of target from its Service, so those are copied too. */
export function newExperimentService(
  metadata: NewObject['metadata'],
  group: ExperimentGroup,
  like: Service | undefined,
): NewObject {
  const own = like?.spec.ports?.map((port) => ({ ...port, nodePort: undefined }));
  const ports = own ? withContainerPorts(own, group.template) : servicePortsOf(group.template);
  const forAlb = filterRecord(like?.metadata.annotations ?? {}, (key) =>
    /^alb\.ingress\.[\w.]+\//.test(key),
  );
  const hasNodePorts = like?.spec.type === 'NodePort' || like?.spec.type === 'LoadBalancer';
  return {
    metadata: { ...metadata, annotations: { ...forAlb, ...metadata.annotations } },
    spec: {
      type: hasNodePorts && group.weight !== undefined ? 'NodePort' : 'ClusterIP',
      // Kubernetes lets only a headless Service do without ports.
      ...(ports.length > 0 ? { ports } : { clusterIP: 'None' }),
      selector: { ...group.selector.matchLabels, ...pinsOf(group) },
    },
  };
}

// What a user commits or applies, where Sluice writes nothing itself.
import type { HandoverFile, Move } from '@sluice/application';
import { filterRecord } from '@sluice/domain';
import { withDefaults } from '@sluice/kubernetes';
import { POD_DEFAULTS, TO_DEPLOYMENT } from '@sluice/manifest';
import { stringify } from 'yaml';
import { intoSluice, metadataFor, outOfSluice } from '../relabelling';
import { keyOf, type RolloutObject } from '../rollout-object';
import { additionsOf, type Subject } from './subject';

function fileOf(object: RolloutObject, kind: string, note: string, content: object): HandoverFile {
  // Kubernetes reads YAML 1.1, in which a bare `no` is not a string.
  const text = stringify(content, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });
  return { name: `${object.metadata.name}.${kind}.yaml`, text: `# ${note}\n${text}` };
}

/** Merge patches that name their object, so that both Kustomize and `kubectl patch` take them. */
export function patchesFor(
  object: RolloutObject,
  { direction, to }: Move,
  instance: string,
  deployment: string,
): readonly HandoverFile[] {
  const patch = (kind: string, note: string, metadata: object): HandoverFile =>
    fileOf(object, kind, note, {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Rollout',
      metadata: { ...keyOf(object), ...metadata },
    });
  if (direction === 'adopt')
    return [
      patch('adopt', 'Gives the Rollout to Sluice.', metadataFor(intoSluice(object, instance))),
    ];
  if (direction === 'to-deployment') {
    const note =
      'Hands the traffic to the Deployment. Delete the Rollout once it is Healthy again.';
    return [patch('to-deployment', note, { annotations: { [TO_DEPLOYMENT]: deployment } })];
  }
  return [
    patch('disown-1', "First: takes Sluice's hook and probe off the ReplicaSets.", {
      annotations: { [POD_DEFAULTS]: 'false' },
    }),
    patch(
      'disown-2',
      'Second, once "sluice disown" finds nothing else in the way: gives the Rollout to Argo.',
      metadataFor(outOfSluice(object, to), { [POD_DEFAULTS]: null }),
    ),
  ];
}

/** The stable pods as they run, with their role, hook and probe. A `workloadRef` needs none. */
export function deploymentFor(subject: Subject, name: string): readonly HandoverFile[] {
  const { object, spec } = subject;
  const { workload, settings } = spec;
  if (workload.kind !== 'inline') return [];
  const { selector, template } = workload;
  const { labels, annotations } = template.metadata;
  const role = settings.stableMetadata;
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: {
      ...keyOf(object),
      name,
      labels: filterRecord(object.metadata.labels ?? {}, (key) => !key.includes('argoproj.io/')),
    },
    spec: {
      replicas: spec.replicas,
      minReadySeconds: settings.minReadySeconds,
      progressDeadlineSeconds: settings.progressDeadlineMs / 1000,
      strategy: { rollingUpdate: { maxUnavailable: 0 } },
      selector,
      template: {
        metadata: {
          labels: { ...labels, ...role?.labels },
          annotations: { ...annotations, ...role?.annotations },
        },
        spec: withDefaults(template.spec, additionsOf(subject)).spec,
      },
    },
  };
  return [
    fileOf(
      object,
      'deployment',
      'Takes over from the Rollout. Apply it, or commit it.',
      deployment,
    ),
  ];
}

import { type HandoverFinding, type NotificationSettings } from '@sluice/application';
import {
  podDefaultsFor,
  unmatchedLabel,
  type PodDefaults,
  type PodTemplate,
  type RolloutSpec,
} from '@sluice/domain';
import { unpinned, workloadFact, type KubeClient, type Service } from '@sluice/kubernetes';
import { keyOf, type RolloutObject } from '../rollout-object';

/** An object with a valid spec, and what surrounds it. */
export interface Subject {
  readonly kube: KubeClient;
  readonly object: RolloutObject;
  readonly spec: RolloutSpec;
  /** Its own, or that of its `workloadRef` if that exists. */
  readonly template: PodTemplate | undefined;
  /** Those of its namespace. */
  readonly services: readonly Service[];
  readonly notifications: NotificationSettings;
}

export type Source = (
  subject: Subject,
) => readonly HandoverFinding[] | Promise<readonly HandoverFinding[]>;

export async function readSubject(
  kube: KubeClient,
  object: RolloutObject,
  spec: RolloutSpec,
  notifications: NotificationSettings,
): Promise<Subject> {
  const { namespace } = keyOf(object);
  const { workload } = spec;
  const services = await kube.list('Service', namespace);
  const subject = { kube, object, spec, services, notifications };
  if (workload.kind === 'inline') return { ...subject, template: workload.template };
  const source = await kube.get(workload.source, namespace, workload.name);
  return { ...subject, template: source && workloadFact(source).template };
}

/** The hook and the probe that Sluice gives its stable pods. */
export function additionsOf({ template, services, spec: { settings } }: Subject): PodDefaults {
  if (!template) return {};
  const labels = { ...template.metadata.labels, ...settings.stableMetadata?.labels };
  const ports = services
    .filter(({ spec }) => Object.keys(spec.selector ?? {}).length > 0)
    .filter(({ spec }) => !unmatchedLabel(unpinned(spec.selector), labels))
    .flatMap(({ spec }) => spec.ports ?? []);
  return podDefaultsFor(template, ports, settings);
}

const QUOTED = /(?<=^| )"[^"]*"/g;

/** A field and its fault, with no index or quoted name in the summary, which are one object's own. */
export function findingAt(field: string, message: string): HandoverFinding {
  const general = field.replace(/\[\d+\]/g, '[]');
  const own = [...(general === field ? [] : [field]), ...(message.match(QUOTED) ?? [])];
  const summary = [general, message.replace(QUOTED, '...')].filter(Boolean).join(': ');
  return { summary, detail: own.join(', ') || undefined };
}

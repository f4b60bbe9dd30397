import type { Labels } from '@sluice/domain';
import {
  KubeError,
  type KindName,
  type KubeObject,
  type Service,
  type Workload,
} from '@sluice/kubernetes';
import { matchesSelector, sameJson, specOf } from '@sluice/lab-world';

const LABEL_VALUE = /^(?:[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?)?$/;
const LABEL_KEY = /^(?:[a-z0-9.-]{1,253}\/)?[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?$/;

/** The API server's refusals that a rollout controller can run into. */
export function validate(kind: KindName, now: KubeObject, before: KubeObject | undefined): void {
  const fault =
    labelFault(now.metadata.labels, before?.metadata.labels) ?? specFault(kind, now, before);
  if (fault) throw new KubeError(422, `${kind} "${now.metadata.name}" is invalid: ${fault}`);
}

function labelFault(labels: Labels | undefined, before?: Labels): string | undefined {
  if (labels === before) return undefined;
  for (const key in labels) {
    const value: unknown = labels[key];
    if (value === undefined || value === before?.[key]) continue;
    if (typeof value !== 'string' || !LABEL_KEY.test(key) || !LABEL_VALUE.test(value)) {
      return `${key}: ${JSON.stringify(value)} is not a valid label`;
    }
  }
  return undefined;
}

function specFault(kind: KindName, now: KubeObject, before?: KubeObject): string | undefined {
  if (before && specOf(now) === specOf(before)) return undefined;
  if (kind === 'Pod') return before && 'the spec of a pod may not change';
  if (kind === 'Service') return labelFault(specOf<Service['spec']>(now).selector);
  if (kind !== 'ReplicaSet' && kind !== 'Deployment') return undefined;
  const { selector, template, replicas = 1 } = specOf<Workload['spec']>(now);
  const old = before && specOf<Workload['spec']>(before);
  if (!Number.isInteger(replicas) || replicas < 0) return 'replicas must be 0 or more';
  if (old && !sameJson(selector, old.selector)) return 'the selector is immutable';
  if (!selector || !template || !matchesSelector(template.metadata.labels, selector)) {
    return 'the selector does not match the labels of the template';
  }
  return labelFault(template.metadata.labels, old?.template?.metadata.labels);
}

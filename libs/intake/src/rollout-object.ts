// Reads a Rollout object. Anyone may have written its status, so what is malformed counts as absent.
import {
  fingerprint,
  inCluster,
  type ObjectReading,
  type PodTemplate,
  type RolloutId,
  type Signals,
} from '@sluice/domain';
import {
  ABORTED_MARK,
  hasOverlay,
  isTrackedByArgoCd,
  type KubeClient,
  type KubeObject,
  withoutOverlay,
} from '@sluice/kubernetes';
import { ALLOW_API_EDITS, LIMITS, readRollout, type RolloutReading } from '@sluice/manifest';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import { z } from 'zod';
import { readEditMark } from './edit-mark';

export interface RolloutObject extends KubeObject {
  readonly spec?: { readonly template?: PodTemplate; readonly selector?: unknown };
  readonly status?: unknown;
}

const lenient = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);

const text = lenient(z.string());
const condition = z.looseObject({ type: z.string(), status: text, lastTransitionTime: text });

const statusSchema = z.looseObject({
  abort: lenient(z.boolean()),
  promoteFull: lenient(z.boolean()),
  pauseConditions: lenient(z.array(z.unknown())),
  currentStepIndex: lenient(z.int()),
  conditions: lenient(z.array(condition)),
  currentStepHash: text,
  currentPodHash: text,
  stableRS: text,
  observedGeneration: text,
  phase: text,
});

const controls = z.object({
  replicas: lenient(z.int().min(0).max(LIMITS.replicas)),
  paused: lenient(z.boolean()),
});

export type ObjectStatus = z.output<typeof statusSchema>;

export function statusIn(object: RolloutObject): ObjectStatus {
  return statusSchema.catch({}).parse(object.status);
}

export const DATABASE_AVAILABLE = 'DatabaseAvailable';

/** The condition is there only while it is false. */
export function isOffline(object: RolloutObject): boolean {
  return statusIn(object).conditions?.some(({ type }) => type === DATABASE_AVAILABLE) ?? false;
}

export function keyOf({
  metadata: { namespace = '', name },
}: KubeObject): Omit<RolloutId, 'cluster'> {
  return { namespace, name };
}

export function idOf(kube: Pick<KubeClient, 'cluster'>, object: KubeObject): RolloutId {
  return { ...inCluster(kube.cluster), ...keyOf(object) };
}

export function readingOf(object: RolloutObject): ObjectReading {
  const { uid, resourceVersion, generation = 0, labels = {}, annotations = {} } = object.metadata;
  const status = statusIn(object);
  const mark = status.currentStepHash ?? '';
  return {
    uid,
    instance: labels[INSTANCE_LABEL] ?? '',
    resourceVersion: Number(resourceVersion),
    generation,
    ...specOf(object),
    locked: isTrackedByArgoCd(object) && annotations[ALLOW_API_EDITS] !== 'true',
    ownEdit: readEditMark(object),
    mark,
    written: readMark(mark)?.signals,
    writtenAt: readMark(mark)?.version,
    revision: status.currentPodHash,
    isOffline: isOffline(object),
    signals: {
      abort: status.abort ?? false,
      promoteFull: status.promoteFull ?? false,
      atPause: (status.pauseConditions ?? []).length > 0,
      step: status.currentStepIndex,
    },
  };
}

function checked({ apiVersion, kind, metadata, spec }: RolloutObject): RolloutReading {
  const { name, namespace, uid, labels, annotations = {} } = metadata;
  return readRollout({
    apiVersion,
    kind,
    metadata: { name, namespace, uid, labels, annotations },
    spec: spec?.template ? { ...spec, template: asDeclared(spec.template) } : spec,
  });
}

/** What `lint` says of it. */
export function findingsOn(object: RolloutObject): RolloutReading['findings'] {
  return checked(object).findings;
}

function specOf(object: RolloutObject): Pick<ObjectReading, 'spec' | 'digest'> {
  const { annotations = {}, generation } = object.metadata;
  const { rollout, findings } = checked(object);
  const errors = findings.filter(({ severity }) => severity === 'error').slice(0, 3);
  const invalid = errors.map(({ field, message }) => `${field}: ${message}`).join('; ');
  const read = rollout?.spec ?? { invalid, ...controls.catch({}).parse(object.spec) };
  return {
    spec: read,
    digest: fingerprint([
      read,
      generation,
      isTrackedByArgoCd(object),
      annotations[ALLOW_API_EDITS],
    ]),
  };
}

/** The plugin's `undo` copies a ReplicaSet's template, with what Sluice has put on it. */
function asDeclared(template: PodTemplate): PodTemplate {
  try {
    return hasOverlay(template) ? withoutOverlay(template) : template;
  } catch {
    // It is malformed, which the manifest's rules will say better.
    return template;
  }
}

// Argo's definition of the kind keeps no field that it does not know, so the mark is in one of its own.

export function writeMark(version: number, { step = 0, abort, atPause }: Signals): string {
  return `sluice-${version}-${step}${abort ? ABORTED_MARK : ''}${atPause ? '-paused' : ''}`;
}

export function readMark(mark = ''): { version: number; signals: Signals } | undefined {
  const [, version, step, abort, atPause] =
    /^sluice-(\d+)-(\d+)(-aborted)?(-paused)?$/.exec(mark) ?? [];
  if (!version) return undefined;
  const signals = { step: Number(step), abort: !!abort, atPause: !!atPause, promoteFull: false };
  return { version: Number(version), signals };
}

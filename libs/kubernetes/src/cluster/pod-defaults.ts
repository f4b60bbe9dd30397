// How a hook and a probe are added to a ReplicaSet's pod template, and taken off again.
import {
  DEFAULT_GRACE_SECONDS,
  filterRecord,
  hasPreStop,
  type Container,
  type Labels,
  type PodDefaults,
  type PodMetadata,
  type PodTemplate,
} from '@sluice/domain';
import { z } from 'zod';

/** On the template, and so on its pods: what has been added, so that exactly that can be removed. */
export const ADDED = 'sluice/added';

const note = z.object({
  preStop: z.array(z.string()).default([]),
  readinessProbe: z.string().optional(),
  graceSeconds: z.number().default(0),
});
type Added = z.output<typeof note>;
type PodSpec = PodTemplate['spec'];

/** It notices a start soon, and takes as long as Kubernetes' defaults to give a busy pod up. */
const PROBE_TIMES = { periodSeconds: 2, failureThreshold: 15 };

function addedTo({ annotations }: PodMetadata): Added {
  try {
    return note.parse(JSON.parse(annotations?.[ADDED] ?? '{}'));
  } catch {
    // Anyone can edit an annotation.
    return note.parse({});
  }
}

function graceOf(spec: PodSpec): number {
  const seconds = spec['terminationGracePeriodSeconds'];
  return typeof seconds === 'number' ? seconds : DEFAULT_GRACE_SECONDS;
}

export function withDefaults(
  spec: PodSpec,
  { sleepSeconds = 0, probe }: PodDefaults,
): { spec: PodSpec; annotations: Labels } {
  if (sleepSeconds === 0 && !probe) return { spec, annotations: {} };
  const sleepers = sleepSeconds > 0 ? spec.containers.filter((each) => !hasPreStop(each)) : [];
  const containers = spec.containers.map((container) => ({
    ...container,
    ...(sleepers.includes(container) && {
      lifecycle: { ...lifecycleOf(container), preStop: { sleep: { seconds: sleepSeconds } } },
    }),
    ...(container.name === probe?.container && {
      readinessProbe: { tcpSocket: { port: probe.port }, ...PROBE_TIMES },
    }),
  }));
  const added: Added = {
    preStop: sleepers.map(({ name }) => name),
    readinessProbe: probe?.container,
    graceSeconds: sleepSeconds,
  };
  return {
    // The sleep counts against the grace period, and must not cost the process its time to stop.
    spec: { ...spec, containers, terminationGracePeriodSeconds: graceOf(spec) + sleepSeconds },
    annotations: { [ADDED]: JSON.stringify(added) },
  };
}

export function withoutDefaults({ metadata, spec }: PodTemplate): PodSpec {
  if (metadata.annotations?.[ADDED] === undefined) return spec;
  const added = addedTo(metadata);
  const containers = spec.containers.map((container): Container => {
    const { lifecycle, readinessProbe, ...others } = container;
    const hooks = added.preStop.includes(container.name)
      ? filterRecord(lifecycleOf(container), (hook) => hook !== 'preStop')
      : lifecycleOf(container);
    const isOwnProbe = readinessProbe !== undefined && container.name !== added.readinessProbe;
    return {
      ...others,
      ...(Object.keys(hooks).length > 0 && { lifecycle: hooks }),
      ...(isOwnProbe && { readinessProbe }),
    };
  });
  return { ...spec, containers, terminationGracePeriodSeconds: graceOf(spec) - added.graceSeconds };
}

function lifecycleOf({ lifecycle }: Container): Readonly<Record<string, unknown>> {
  return { ...(lifecycle as object | undefined) };
}

/**
 * How long a deleted pod is sure to go on serving. A script may stop the server before it sleeps, or
 * find no shell, so only the kubelet's own sleep counts. Injected sidecars see to themselves.
 */
export function sleepMsOf(pod: PodSpec, template: PodSpec | undefined): number {
  const own = pod.containers.filter(
    ({ name }) => template?.containers.some((each) => each.name === name) ?? true,
  );
  const sleeps = (own.length > 0 ? own : pod.containers).map(
    (container) => (lifecycleOf(container) as Lifecycle).preStop?.sleep?.seconds ?? 0,
  );
  return 1000 * Math.min(graceOf(pod), ...sleeps);
}

interface Lifecycle {
  readonly preStop?: { readonly sleep?: { readonly seconds?: number } };
}

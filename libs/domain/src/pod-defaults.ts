// What Sluice adds to a pod template that lacks it. The additions go on the ReplicaSet and are no
// part of the revision, so they restart no pod. The kubelet alone acts on them, so pods start and
// stop safely while Sluice is down, and in a node drain.
import type { Container, PodTemplate, Settings } from './spec';

export const DEFAULT_GRACE_SECONDS = 30;

export interface PodDefaults {
  /** A `preStop` sleep for each container that has no hook. The grace period grows by as much. */
  readonly sleepSeconds?: number | undefined;
  /** A TCP readiness probe. */
  readonly probe?: { readonly container: string; readonly port: number } | undefined;
}

/** As a Service lists it. */
export interface ServicePort {
  readonly name?: string | undefined;
  readonly protocol?: string | undefined;
  readonly port: number;
  readonly targetPort?: number | string | undefined;
}

interface ContainerFields {
  readonly ports?: readonly { readonly name?: string; readonly containerPort: number }[];
  readonly readinessProbe?: unknown;
  readonly startupProbe?: unknown;
  readonly lifecycle?: {
    readonly preStop?: {
      readonly sleep?: { readonly seconds?: number };
      readonly exec?: { readonly command?: readonly string[] };
    };
  };
}

const fieldsOf = (container: Container): ContainerFields => container as ContainerFields;

/** `ports` are those of the Services that select the template's pods. */
export function podDefaultsFor(
  template: PodTemplate,
  ports: readonly ServicePort[],
  { podDefaults, settleMs }: Settings,
): PodDefaults {
  if (podDefaults === false) return {};
  const needsSleep = settleMs > 0 && !template.spec.containers.every(hasPreStop);
  return {
    sleepSeconds: needsSleep ? Math.ceil(settleMs / 1000) : undefined,
    probe: missingProbe(template, ports),
  };
}

export function hasPreStop(container: Container): boolean {
  return Boolean(fieldsOf(container).lifecycle?.preStop);
}

function missingProbe(template: PodTemplate, ports: readonly ServicePort[]): PodDefaults['probe'] {
  const port = servingPort(template, ports);
  if (port === undefined) return undefined;
  const { containers } = template.spec;
  const declaring = containers.filter((each) =>
    fieldsOf(each).ports?.some(({ containerPort }) => containerPort === port),
  );
  // Containers share the pod's address, so any of them can probe a port that none declares.
  const candidates = declaring.length > 0 ? declaring : containers;
  const isProbed = candidates
    .map(fieldsOf)
    .some((each) => each.readinessProbe ?? each.startupProbe);
  return isProbed || !candidates[0] ? undefined : { container: candidates[0].name, port };
}

/**
 * The one port that Services send requests to. A port that is only declared does not count, since
 * a probe of one that nothing listens on would keep the pod from ever being Ready.
 */
export function servingPort(
  { spec }: PodTemplate,
  ports: readonly ServicePort[],
): number | undefined {
  const declared = spec.containers.flatMap((container) => fieldsOf(container).ports ?? []);
  const targets = ports
    .filter((each) => (each.protocol ?? 'TCP') === 'TCP' && !isForMetrics(each))
    .flatMap(({ port, targetPort = port }) =>
      typeof targetPort === 'number'
        ? targetPort
        : (declared.find(({ name }) => name === targetPort)?.containerPort ?? []),
    );
  const known = targets.filter((port) => declared.some((each) => each.containerPort === port));
  const [port, ...others] = new Set(known.length > 0 ? known : targets);
  return others.length === 0 ? port : undefined;
}

export function isForMetrics({ name = '' }: ServicePort): boolean {
  return name.includes('metrics');
}

const UNIT_SECONDS: Readonly<Record<string, number>> = { m: 60, h: 3600 };

/** How long a container's `preStop` hook sleeps, as far as its text shows. */
export function preStopSeconds(container: Container): number {
  const { sleep, exec } = fieldsOf(container).lifecycle?.preStop ?? {};
  const sleeps = [...(exec?.command ?? []).join(' ').matchAll(/\bsleep\s+(\d[\d.]*)([mh]?)/g)];
  const scripted = sleeps.map(
    ([, amount, unit = '']) => Number(amount) * (UNIT_SECONDS[unit] ?? 1),
  );
  return sleep?.seconds ?? scripted.reduce((sum, seconds) => sum + seconds, 0);
}

// What Sluice adds to a pod template that lacks it. The additions go on the ReplicaSet and are no
// part of the revision, so they restart no pod. The kubelet alone acts on them, so pods start and
// stop safely while Sluice is down, and in a node drain.
import type { Container, PodTemplate, Settings } from '../events/config';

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

interface ContainerPort {
  readonly name?: string;
  readonly containerPort: number;
}

type Probe = Partial<Record<'tcpSocket' | 'httpGet' | 'grpc', { readonly port?: number | string }>>;

interface ContainerFields {
  readonly ports?: readonly ContainerPort[];
  readonly readinessProbe?: Probe;
  readonly startupProbe?: Probe;
  readonly restartPolicy?: string;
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

export function missingProbe(
  template: PodTemplate,
  ports: readonly ServicePort[],
): PodDefaults['probe'] {
  const port = servingPort(template, ports);
  if (port === undefined) return undefined;
  const container = containerToProbe(template, port);
  return container && { container: container.name, port };
}

/** Where a probe of the port belongs, unless the pod is kept from being Ready too early already. */
export function containerToProbe(template: PodTemplate, port: number): Container | undefined {
  const running = runningIn(template);
  const declares = (container: Container): boolean =>
    portsOf(container).some(({ containerPort }) => containerPort === port);
  // The author's probe of the serving container is trusted, whatever it asks. A sidecar's is not.
  const guards = (container: Container): boolean =>
    (declares(container) && isProbed(container)) || probesPort(container, port);
  if (running.some(guards)) return undefined;
  // Containers share the pod's address, so any of them can probe a port that none declares.
  const free = template.spec.containers.filter((each) => !isProbed(each));
  return free.find(declares) ?? free.find((each) => portsOf(each).length === 0) ?? free[0];
}

/** An init container that always restarts is a sidecar, and has a say in readiness. */
function runningIn({ spec: { containers, initContainers = [] } }: PodTemplate): Container[] {
  const sidecars = initContainers.filter((each) => fieldsOf(each).restartPolicy === 'Always');
  return [...containers, ...sidecars];
}

function portsOf(container: Container): readonly ContainerPort[] {
  return fieldsOf(container).ports ?? [];
}

function probesOf(container: Container): Probe[] {
  const { readinessProbe, startupProbe } = fieldsOf(container);
  return [readinessProbe, startupProbe].flatMap((probe) => probe ?? []);
}

function isProbed(container: Container): boolean {
  return probesOf(container).length > 0;
}

/** A port's name holds only in the probe's own container. */
function probesPort(container: Container, port: number): boolean {
  return probesOf(container).some(
    ({ tcpSocket, httpGet, grpc }) =>
      numberOf((tcpSocket ?? httpGet ?? grpc)?.port, portsOf(container)) === port,
  );
}

function numberOf(
  port: number | string | undefined,
  declared: readonly ContainerPort[],
): number | undefined {
  return typeof port === 'string'
    ? declared.find(({ name }) => name === port)?.containerPort
    : port;
}

/**
 * The one port that Services send requests to. A port that is only declared does not count, since
 * a probe of one that nothing listens on would keep the pod from ever being Ready.
 */
export function servingPort(
  template: PodTemplate,
  ports: readonly ServicePort[],
): number | undefined {
  const [port, ...others] = requestPorts(template, ports);
  return others.length === 0 ? port : undefined;
}

/** The pod's ports that may be the serving one. */
export function requestPorts(template: PodTemplate, ports: readonly ServicePort[]): number[] {
  const declared = runningIn(template).flatMap(portsOf);
  const targets = ports
    .filter((each) => (each.protocol ?? 'TCP') === 'TCP' && !leadsToMetrics(template, each))
    .flatMap(({ port, targetPort = port }) => numberOf(targetPort, declared) ?? []);
  const known = targets.filter((port) => declared.some((each) => each.containerPort === port));
  return [...new Set(known.length > 0 ? known : targets)];
}

/** As far as the Service alone shows. */
export function isForMetrics({ name = '', targetPort = '' }: ServicePort): boolean {
  return `${name} ${targetPort}`.includes('metrics');
}

/** Also by the container's name for the port, unless it gives that number another name as well. */
export function leadsToMetrics(template: PodTemplate, servicePort: ServicePort): boolean {
  const { port, targetPort = port } = servicePort;
  const reached = runningIn(template)
    .flatMap(portsOf)
    .filter(({ containerPort }) => containerPort === targetPort);
  return (
    isForMetrics(servicePort) ||
    (reached.length > 0 && reached.every(({ name = '' }) => name.includes('metrics')))
  );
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

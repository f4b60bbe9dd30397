// What the stand-in kubelet makes of a pod's containers. It shares no code with Sluice's own reading.
import type { Pod, Service } from '@sluice/kubernetes';

type Port = number | string;

interface Probe {
  readonly tcpSocket?: { readonly port: Port };
  readonly httpGet?: { readonly port: Port };
  readonly grpc?: { readonly port: Port };
}

interface ContainerSpec {
  readonly name: string;
  readonly restartPolicy?: string;
  readonly ports?: readonly { readonly name?: string; readonly containerPort: number }[];
  readonly readinessProbe?: Probe;
  readonly startupProbe?: Probe;
  readonly lifecycle?: {
    readonly preStop?: {
      readonly sleep?: { readonly seconds?: number };
      readonly exec?: { readonly command?: readonly unknown[] };
    };
  };
}

export interface Behaviour {
  /** With no probe of the serving container or its port, the pod is Ready before it listens. */
  readonly ready: 'once started' | 'once listening' | 'never';
  /** How long the serving container outlives the pod's deletion, given the time. */
  readonly answersSeconds: number;
  /** How long the last container does. */
  readonly lastsSeconds: number;
}

export function behaviourOf(pod: Pod, services: readonly Service[]): Behaviour {
  const own = pod.spec.containers as readonly ContainerSpec[];
  const init = (pod.spec['initContainers'] ?? []) as readonly ContainerSpec[];
  const all = [...own, ...init.filter(({ restartPolicy }) => restartPolicy === 'Always')];
  const targets = all.length > 1 ? targetPortsOf(pod, services, all) : [];
  const serving = servingAmong(all, targets, probedBySluice(pod));
  const declared = targets.filter((port) => serving && declares(serving, port));
  const served = declared.length > 0 ? declared : targets;
  const isProbed =
    (serving !== undefined && probesOf(serving).length > 0) ||
    all.some((each) => probesAny(each, served));
  const ready = isProbed ? 'once listening' : 'once started';
  return {
    ready: all.some((container) => probesClosedPort(container, all, targets)) ? 'never' : ready,
    answersSeconds: preStopSeconds(serving),
    lastsSeconds: Math.max(0, ...all.map(preStopSeconds)),
  };
}

/** A Service that is pinned to another revision now may be pinned to this one later. */
function targetPortsOf(
  { metadata: { labels = {} } }: Pod,
  services: readonly Service[],
  containers: readonly ContainerSpec[],
): Port[] {
  const declared = containers.flatMap(({ ports = [] }) => ports);
  const isScraped = (port: Port): boolean => {
    const entries = declared.filter(({ containerPort }) => containerPort === port);
    return entries.length > 0 && entries.every(({ name }) => name?.includes('metrics'));
  };
  const maySelect = ({ spec: { selector = {} } }: Service): boolean => {
    const known = Object.keys(selector).filter((key) => key in labels && !key.endsWith('hash'));
    return known.length > 0 && known.every((key) => labels[key] === selector[key]);
  };
  return services
    .filter(maySelect)
    .flatMap(({ spec }) => spec.ports ?? [])
    .filter(({ name = '', targetPort = '' }) => !`${name} ${targetPort}`.includes('metrics'))
    .map(({ port, targetPort = port }) => targetPort)
    .filter((port) => !isScraped(port))
    .map((port) => declared.find(({ name }) => name === port)?.containerPort ?? port);
}

/** Where Sluice put its probe says nothing about which container listens. */
function probedBySluice({ metadata: { annotations = {} } }: Pod): string | undefined {
  return /"readinessProbe":"([^"]+)"/.exec(annotations['sluice/added'] ?? '')?.[1];
}

function servingAmong(
  containers: readonly ContainerSpec[],
  targets: readonly Port[],
  aided: string | undefined,
): ContainerSpec | undefined {
  return (
    containers.find((each) => targets.some((port) => declares(each, port))) ??
    containers.find((each) => each.name !== aided && probesAny(each, targets)) ??
    containers.find(({ ports = [] }) => targets.length > 0 && ports.length === 0) ??
    containers[0]
  );
}

function probesAny(container: ContainerSpec, ports: readonly Port[]): boolean {
  return probedPorts(container).some((port) => ports.includes(port));
}

/**
 * A pod that declares no port may listen on any, and a container that declares none on those that
 * Services send to. A port's name holds only in its own container.
 */
function probesClosedPort(
  container: ContainerSpec,
  all: readonly ContainerSpec[],
  targets: readonly Port[],
): boolean {
  const listeners = all.filter(({ ports = [] }) => ports.length > 0);
  const undeclared = listeners.length < all.length ? targets : [];
  return probedPorts(container).some((port) =>
    typeof port === 'string'
      ? !declares(container, port)
      : listeners.length > 0 &&
        !undeclared.includes(port) &&
        !listeners.some((each) => declares(each, port)),
  );
}

function declares({ ports = [] }: ContainerSpec, port: Port): boolean {
  return ports.some(({ name, containerPort }) => port === name || port === containerPort);
}

function probesOf({ readinessProbe, startupProbe }: ContainerSpec): Probe[] {
  return [readinessProbe, startupProbe].flatMap((probe) => probe ?? []);
}

function probedPorts(container: ContainerSpec): Port[] {
  return probesOf(container).flatMap(
    ({ tcpSocket, httpGet, grpc }) => (tcpSocket ?? httpGet ?? grpc)?.port ?? [],
  );
}

function preStopSeconds(container: ContainerSpec | undefined): number {
  const preStop = container?.lifecycle?.preStop;
  const command = preStop?.exec?.command?.join(' ') ?? '';
  return preStop?.sleep?.seconds ?? Number(/\bsleep\s+(\d+)/.exec(command)?.[1] ?? 0);
}

// What the stand-in kubelet makes of a pod's containers. It shares no code with Sluice's own reading.
import type { Pod, Service } from '@sluice/kubernetes';

type Port = number | string;

interface Probe {
  readonly tcpSocket?: { readonly port: Port };
  readonly httpGet?: { readonly port: Port };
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
  /** With no probe of the serving container, the pod is Ready before it listens. */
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
  const serving = all.length > 1 ? servingAmong(all, targetPortsOf(pod, services)) : all[0];
  const isProbed = serving !== undefined && probesOf(serving).length > 0;
  const ready = isProbed ? 'once listening' : 'once started';
  return {
    ready: all.some((container) => probesClosedPort(container, all)) ? 'never' : ready,
    answersSeconds: preStopSeconds(serving),
    lastsSeconds: Math.max(0, ...all.map(preStopSeconds)),
  };
}

/** A Service that is pinned to another revision now may be pinned to this one later. */
function targetPortsOf({ metadata: { labels = {} } }: Pod, services: readonly Service[]): Port[] {
  const maySelect = ({ spec: { selector = {} } }: Service): boolean => {
    const known = Object.keys(selector).filter((key) => key in labels && !key.endsWith('hash'));
    return known.length > 0 && known.every((key) => labels[key] === selector[key]);
  };
  return services
    .filter(maySelect)
    .flatMap(({ spec }) => spec.ports ?? [])
    .filter(({ name = '', targetPort = '' }) => !`${name} ${targetPort}`.includes('metrics'))
    .map(({ port, targetPort = port }) => targetPort);
}

function servingAmong(
  containers: readonly ContainerSpec[],
  targets: readonly Port[],
): ContainerSpec | undefined {
  return (
    containers.find((each) => targets.some((port) => declares(each, port))) ??
    containers.find((each) => probedPorts(each).some((port) => targets.includes(port))) ??
    containers[0]
  );
}

/** A pod that declares no port may listen on any. A port's name holds only in its own container. */
function probesClosedPort(container: ContainerSpec, all: readonly ContainerSpec[]): boolean {
  const listeners = all.filter(({ ports = [] }) => ports.length > 0);
  return probedPorts(container).some((port) =>
    typeof port === 'string'
      ? !declares(container, port)
      : listeners.length > 0 && !listeners.some((each) => declares(each, port)),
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
    ({ tcpSocket, httpGet }) => (tcpSocket ?? httpGet)?.port ?? [],
  );
}

function preStopSeconds(container: ContainerSpec | undefined): number {
  const preStop = container?.lifecycle?.preStop;
  const command = preStop?.exec?.command?.join(' ') ?? '';
  return preStop?.sleep?.seconds ?? Number(/\bsleep\s+(\d+)/.exec(command)?.[1] ?? 0);
}

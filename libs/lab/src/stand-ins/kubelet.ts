import type { Container } from '@sluice/domain';
import type { Condition, Pod } from '@sluice/kubernetes';
import { timestamp } from '../support/clock';
import { conditionOf, holds, isJobPod, isTerminating, versionOf } from '../support/objects';
import { reconciler, type Surroundings } from './surroundings';

export const NODE_NAME = 'lab-node';

/** A pod's containers. The address is a name only: nothing ever connects to it. */
export interface PodProcess {
  readonly name: string;
  readonly address: string;
  readonly version: string;
  readonly state: 'starting' | 'answering' | 'failing' | 'ended';
}

interface Running extends PodProcess {
  state: PodProcess['state'];
  stopping: boolean;
}

interface Lifecycle {
  readonly preStop?: {
    readonly sleep?: { readonly seconds?: number };
    readonly exec?: { readonly command?: readonly unknown[] };
  };
}

function preStopSeconds(container: Container | undefined): number {
  const { preStop } = (container?.lifecycle ?? {}) as Lifecycle;
  const command = preStop?.exec?.command?.join(' ') ?? '';
  return preStop?.sleep?.seconds ?? Number(/\bsleep\s+(\d+)/.exec(command)?.[1] ?? 0);
}

/** Starts and stops pods, and reports their status. */
export class Kubelet {
  readonly brokenVersions = new Set<string>();
  private readonly byUid = new Map<string, Running>();
  private readonly byAddress = new Map<string, Running>();
  private readonly listeners: ((process: PodProcess) => void)[] = [];
  private readonly report: (name: string) => void;

  constructor(private readonly world: Surroundings) {
    this.report = reconciler(world, (name) => this.write(name));
    world.mirror.on('Pod', (now, before) => {
      const gone = before && before.metadata.uid !== now?.metadata.uid;
      if (gone) this.become(this.byUid.get(before.metadata.uid), 'ended');
      if (now && !isJobPod(now)) this.follow(now);
    });
  }

  /** Any pod that has ever had this address. Addresses are not used twice. */
  at(address: string): PodProcess | undefined {
    return this.byAddress.get(address);
  }

  everRan(): PodProcess[] {
    return [...this.byAddress.values()];
  }

  /** Hears of each new process, and of each change of its state. */
  onProcess(listener: (process: PodProcess) => void): void {
    this.listeners.push(listener);
  }

  breakVersion(version: string): void {
    this.brokenVersions.add(version);
    for (const process of this.byUid.values()) {
      if (process.version === version && process.state === 'answering') {
        this.become(process, 'failing');
      }
    }
  }

  private follow(pod: Pod): void {
    const process = this.byUid.get(pod.metadata.uid) ?? this.start(pod);
    if (isTerminating(pod) && !process.stopping) {
      process.stopping = true;
      const grace = pod.metadata.deletionGracePeriodSeconds ?? 0;
      const seconds = Math.min(preStopSeconds(pod.spec.containers[0]), grace);
      if (process.state === 'starting') this.become(process, 'ended');
      else this.world.clock.after(seconds * 1000, () => this.become(process, 'ended'));
    }
    this.report(pod.metadata.name);
  }

  private start({ metadata, spec }: Pod): Running {
    const serial = this.byAddress.size + 1;
    const process: Running = {
      name: metadata.name,
      // 198.18.0.0/15 is reserved for tests. EndpointSlices refuse loopback addresses.
      address: `198.18.${serial >> 8}.${serial & 255}`,
      version: versionOf(spec),
      state: 'starting',
      stopping: false,
    };
    this.byUid.set(metadata.uid, process);
    this.byAddress.set(process.address, process);
    this.announce(process);
    this.world.clock.after(this.world.settings.podStart, () => {
      const { version } = process;
      const fails =
        this.brokenVersions.has(version) || this.world.settings.images[version]?.neverReady;
      this.become(process, fails ? 'failing' : 'answering');
    });
    return process;
  }

  private become(process: Running | undefined, state: PodProcess['state']): void {
    if (!process || process.state === 'ended') return;
    process.state = state;
    this.announce(process);
    this.report(process.name);
  }

  private announce(process: PodProcess): void {
    const { name, version, state } = process;
    this.world.changed(
      () => `pod ${name} (${version}) ${state === 'ended' ? 'has' : 'is'} ${state}`,
    );
    for (const listener of this.listeners) listener(process);
  }

  private write(name: string): Promise<unknown> | undefined {
    const { kube, mirror, namespace, clock } = this.world;
    const pod = mirror.get('Pod', name);
    const process = pod && this.byUid.get(pod.metadata.uid);
    if (!pod || !process || process.state === 'starting') return undefined;
    const { uid, resourceVersion } = pod.metadata;
    if (process.state === 'ended') {
      return kube.delete('Pod', namespace, name, { gracePeriodSeconds: 0, preconditions: { uid } });
    }
    const answering = process.state === 'answering';
    const gates = pod.spec.readinessGates ?? [];
    const ready = answering && gates.every((gate) => holds(pod, gate.conditionType));
    const reported = holds(pod, 'ContainersReady') === answering && holds(pod, 'Ready') === ready;
    if (reported && pod.status?.podIP) return undefined;
    const status = {
      phase: 'Running',
      podIP: process.address,
      podIPs: [{ ip: process.address }],
      conditions: withConditions(pod, { ContainersReady: answering, Ready: ready }, clock.now()),
    };
    return kube.patch('Pod', namespace, name, { metadata: { resourceVersion }, status }, 'status');
  }
}

/** The pod's conditions with some of them set. One that keeps its value keeps its time. */
export function withConditions(
  pod: Pod,
  values: Readonly<Record<string, boolean>>,
  now: number,
): Condition[] {
  const others = (pod.status?.conditions ?? []).filter(({ type }) => !(type in values));
  const set = Object.entries(values).map(([type, value]) => {
    const old = conditionOf(pod, type);
    const status = value ? 'True' : 'False';
    return old?.status === status ? old : { type, status, lastTransitionTime: timestamp(now) };
  });
  return [...others, ...set];
}

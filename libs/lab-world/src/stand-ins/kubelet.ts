import type { Condition, Pod } from '@sluice/kubernetes';
import { timestamp } from '../support/clock';
import { conditionOf, holds, isJobPod, isTerminating, versionOf } from '../support/objects';
import { behaviourOf, type Behaviour } from './containers';
import { reconciler, type Surroundings } from './surroundings';

export const NODE_NAME = 'lab-node';

/** A pod's serving container. The address is a name only: nothing ever connects to it. */
export interface PodProcess {
  readonly name: string;
  readonly address: string;
  readonly version: string;
  readonly state: 'starting' | 'answering' | 'failing' | 'ended';
}

interface Running extends PodProcess {
  state: PodProcess['state'];
  /** Its containers have started. Unless it has no probe, that shows only once it listens. */
  started: boolean;
  stopping: boolean;
  /** Every container has ended, and not only the one that serves. */
  stopped: boolean;
  readonly behaviour: Behaviour;
}

/** The part of `podStart` that passes before a container runs. The rest is its process starting. */
const CONTAINER_START = 0.1;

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
    if (isTerminating(pod) && !process.stopping)
      this.stop(process, pod.metadata.deletionGracePeriodSeconds ?? 0);
    this.report(pod.metadata.name);
  }

  private stop(process: Running, graceSeconds: number): void {
    const { answersSeconds, lastsSeconds } = process.behaviour;
    const answers = Math.min(answersSeconds, graceSeconds) * 1000;
    const lasts = Math.min(lastsSeconds, graceSeconds) * 1000;
    const finish = (): void => {
      process.stopped = true;
      if (process.state === 'ended') this.report(process.name);
      else this.become(process, 'ended');
    };
    process.stopping = true;
    if (!process.started) return finish();
    if (answers < lasts) this.world.clock.after(answers, () => this.become(process, 'ended'));
    this.world.clock.after(lasts, finish);
  }

  private start(pod: Pod): Running {
    const { metadata, spec } = pod;
    const { clock, mirror, settings } = this.world;
    const serial = this.byAddress.size + 1;
    const process: Running = {
      name: metadata.name,
      // 198.18.0.0/15 is reserved for tests. EndpointSlices refuse loopback addresses.
      address: `198.18.${serial >> 8}.${serial & 255}`,
      version: versionOf(spec),
      state: 'starting',
      started: false,
      stopping: false,
      stopped: false,
      behaviour: behaviourOf(pod, mirror.all('Service')),
    };
    this.byUid.set(metadata.uid, process);
    this.byAddress.set(process.address, process);
    this.announce(process);
    if (process.behaviour.ready === 'once started') {
      clock.after(Math.floor(settings.podStart * CONTAINER_START), () => {
        process.started = true;
        this.report(process.name);
      });
    }
    clock.after(settings.podStart, () => {
      process.started = true;
      this.become(process, this.isFaulty(process) ? 'failing' : 'answering');
    });
    return process;
  }

  private isFaulty({ version }: PodProcess): boolean {
    return (
      this.brokenVersions.has(version) || this.world.settings.images[version]?.neverReady === true
    );
  }

  private passesProbes(process: Running): boolean {
    if (process.state === 'starting') return !this.isFaulty(process);
    return process.state === 'answering' && process.behaviour.ready !== 'never';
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
    if (!pod || !process) return undefined;
    const { uid, resourceVersion } = pod.metadata;
    if (process.stopped) {
      return kube.delete('Pod', namespace, name, { gracePeriodSeconds: 0, preconditions: { uid } });
    }
    if (!process.started) return undefined;
    const passes = this.passesProbes(process);
    const gates = pod.spec.readinessGates ?? [];
    const ready = passes && gates.every((gate) => holds(pod, gate.conditionType));
    const reported = holds(pod, 'ContainersReady') === passes && holds(pod, 'Ready') === ready;
    if (reported && pod.status?.podIP) return undefined;
    const status = {
      phase: 'Running',
      podIP: process.address,
      podIPs: [{ ip: process.address }],
      conditions: withConditions(pod, { ContainersReady: passes, Ready: ready }, clock.now()),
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

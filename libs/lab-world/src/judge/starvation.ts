import type { Pod, Workload } from '@sluice/kubernetes';
import { totalWeight, type Route, type Router } from '../stand-ins/router';
import type { World } from '../stand-ins/world';
import { isJobPod, isReady, isTerminating, versionOf } from '../support/objects';
import { plainDemand, type Demand } from './demand';
import type { Entrances } from './entrances';
import { livePods, podsOn, versionsOf } from './pods';
import { isWeighted, percent } from './traffic';

interface Load {
  readonly share: number;
  readonly ready: number;
}

/** No pod counts as one that cannot start any sooner. */
const START_MS = 60_000;
/** Shares are quotients, and 10 * 0.7 must not round down to 6. */
const ROUNDING = 1e-9;

/**
 * No version may get a share that its ready pods are too few for. Rule 7 lets it go without pods that
 * cannot start, as far as the manifest allows.
 */
export class Starvation {
  demand = plainDemand(0);
  private readonly ready = new Map<string, number>();
  /** Those among them that are an experiment's. They make up for no pod that a lane has lost. */
  private readonly readyInExperiment = new Map<string, number>();
  private readonly live = new Map<string, number>();
  /** By version: the evicted pods that have not been made up for yet. */
  private readonly evicted = new Map<string, number>();
  /** By Service: the ready pods that the world has left it, until it has enough again. */
  private readonly leftWith = new Map<string, number>();
  /** By entrance and version: how things stood when the pods were last enough. One listener may lag behind another. */
  private readonly lastFed = new Map<string, Load>();
  private readonly experimentSets = new Set<string>();
  private hasEvicted = false;
  /** When each version was last refused a pod, as by a quota, until it has been whole for a while. */
  private readonly refused = new Map<string, number>();
  /** A version that has served alone, at full size, and has not been replaced. It is no canary. */
  private veteran: string | undefined;

  constructor(
    private readonly world: World,
    private readonly entrances: Entrances,
  ) {
    for (const pod of world.mirror.all('Pod')) this.count(pod, 1);
    world.mirror.on('Pod', (now, before) => {
      if (before) this.count(before, -1);
      if (now) this.count(now, 1);
    });
    world.mirror.on('ReplicaSet', (now, before) => {
      if (now && isOfExperiment(now)) this.experimentSets.add(now.metadata.name);
      const isRefused = [now, before].some((each) =>
        each?.status?.conditions?.some(({ type }) => type === 'ReplicaFailure'),
      );
      if (now && isRefused) this.refused.set(versionOf(now.spec.template.spec), world.clock.now());
    });
  }

  noteEviction(version: string): void {
    add(this.evicted, version, 1);
    this.hasEvicted = true;
  }

  hazard(demand = this.demand): string | undefined {
    const [alone] = this.live.size === 1 ? this.live.keys() : [];
    const isFull =
      alone && alone !== this.veteran && (this.ready.get(alone) ?? 0) >= this.demand.replicas;
    const mayBeCanary =
      isFull && demand.mayRunAlone && alone !== this.world.kubelet.everRan()[0]?.version;
    if (isFull && !mayBeCanary && !this.isAnotherWanted(alone)) this.veteran = alone;
    for (const version of this.evicted.keys()) {
      const isWhole =
        sum(this.ready, [version]) >= this.wanted(version) &&
        this.readyInLanes([version]) >= this.wanted(version, (set) => !isOfExperiment(set));
      if (isWhole) this.evicted.delete(version);
    }
    for (const [version, at] of this.refused) {
      const isWhole = (this.ready.get(version) ?? 0) >= this.wanted(version);
      if (isWhole && at + START_MS < this.world.clock.now()) this.refused.delete(version);
    }
    for (const { router, route, plain, name } of this.entrances.all()) {
      if (!plain || !route) continue;
      const shortage = isWeighted(route)
        ? this.shortage(name, router, route, demand)
        : this.shortageOfWhole(name, route, demand);
      if (shortage) return `${shortage} of ${name}`;
    }
    return undefined;
  }

  /** Versions that share a lane share its load, so they are counted together. */
  private shortage(
    entrance: string,
    router: Router,
    route: Route,
    demand: Demand,
  ): string | undefined {
    // nginx hands a dead canary's share to the main Service, which is the world's doing.
    const isStricken = this.hasEvicted || this.world.kubelet.brokenVersions.size > 0;
    const lanes = route.legs
      .filter((leg) => leg.weight > 0 && !(isStricken && router.reach(leg).id !== leg.pool))
      .map((leg) => ({ weight: leg.weight, versions: this.versionsAt(router.reach(leg).targets) }));
    for (const { versions } of lanes) {
      if (versions.length === 0) continue;
      const within = lanes.filter(
        (lane) => lane.versions.length > 0 && lane.versions.every((v) => versions.includes(v)),
      );
      const share = within.reduce((sum, { weight }) => sum + weight, 0) / totalWeight(route);
      if (share === 1 && versions.some((version) => version !== this.veteran))
        this.veteran = undefined;
      if (versions.some((version) => this.world.kubelet.brokenVersions.has(version))) continue;
      const cap = versions.every((v) => v === this.veteran) ? Infinity : demand.smallestCanary;
      const needed = Math.min(cap, Math.floor(share * demand.replicas + ROUNDING));
      // More replicas are not there yet while an experiment's pods, off the route, make up the number.
      const isRise = demand.replicas > this.demand.replicas;
      const ready = isRise ? this.readyBehind(route, versions) : sum(this.ready, versions);
      const shortfall = this.isLastResort(route, versions) ? Infinity : demand.shortfall;
      const isFed = ready >= needed || ready + this.excused(versions, shortfall) >= needed;
      const load = { share, ready: Math.min(ready, this.readyInLanes(versions)) };
      if (isFed) this.noteFed(entrance, versions, load);
      if (isFed || this.isNoWorse(entrance, versions, load, demand)) continue;
      return `${versions.join(' and ')} has ${ready} of the ${needed} ready pods that it needs for ${percent(share)}%`;
    }
    return undefined;
  }

  /** A route with no weights gives its one Service the whole load. */
  private shortageOfWhole(entrance: string, route: Route, demand: Demand): string | undefined {
    const [leg] = route.legs;
    if (!leg || leg.lane.subset || demand.previews.includes(leg.lane.service)) return undefined;
    const { service } = leg.lane;
    const pods = podsOn(this.world, leg.lane);
    const needed = demand.replicas - demand.unavailable;
    const ready = pods.filter(isReady).length;
    const versions = versionsOf(pods);
    if (ready >= needed) {
      this.leftWith.delete(service);
      this.noteFed(entrance, versions, { share: 1, ready });
    }
    // Another app's Service has none of the rollout's pods.
    if (
      ready >= Math.min(needed, this.leftWith.get(service) ?? Infinity) ||
      !pods.some(isOfRollout)
    )
      return undefined;
    const isBroken = versions.some((version) => this.world.kubelet.brokenVersions.has(version));
    const concerned = [...new Set([...versions, ...this.evicted.keys()])];
    const excused = this.excused(concerned, demand.shortfall);
    // With a router, `setCanaryScale` may have asked for fewer pods in all.
    const isAskedFor =
      versions.some((each) => each !== this.veteran) && ready >= demand.smallestCanary;
    if (
      !isBroken &&
      !isAskedFor &&
      ready + excused < needed &&
      !this.isNoWorse(entrance, versions, { share: 1, ready }, demand)
    )
      return `${versions.join(' and ')} has ${ready} of the ${needed} ready pods that it needs for 100%`;
    this.leftWith.set(service, ready);
    return undefined;
  }

  private noteFed(entrance: string, versions: readonly string[], load: Load): void {
    for (const version of versions) this.lastFed.set(`${entrance} ${version}`, load);
  }

  /** Only the replicas have risen, and the world lets no new pod start. No move would be better. */
  private isNoWorse(
    entrance: string,
    versions: readonly string[],
    now: Load,
    demand: Demand,
  ): boolean {
    // A demand that is only being tried out is not met by this.
    if (demand !== this.demand) return false;
    return versions.some((version) => {
      const last = this.lastFed.get(`${entrance} ${version}`);
      const cannotStart =
        this.refused.has(version) || this.world.settings.images[version]?.neverReady;
      return cannotStart && last && now.share <= last.share + ROUNDING && now.ready >= last.ready;
    });
  }

  /** The route's other side has only broken pods, and too few pods serve more requests than none. */
  private isLastResort({ legs }: Route, versions: readonly string[]): boolean {
    const { brokenVersions } = this.world.kubelet;
    if (brokenVersions.size === 0) return false;
    const others = legs
      .flatMap(({ lane }) => versionsOf(podsOn(this.world, lane)))
      .filter((version) => !versions.includes(version));
    return others.length > 0 && others.every((version) => brokenVersions.has(version));
  }

  /** The pods that the world has taken from these versions, or will not give them. */
  private excused(versions: readonly string[], shortfall: number): number {
    const startedBy = this.world.clock.now() - START_MS;
    const stuck = versions
      .flatMap((version) => livePods(this.world, version))
      .filter((pod) => !isReady(pod) && Date.parse(pod.metadata.creationTimestamp) <= startedBy);
    // With no room for one more, a restart or an abort has to let a pod go first.
    const isRefused = this.refused.size > 0;
    const short = isRefused ? Math.max(1, shortfall) : Math.min(stuck.length, shortfall);
    return sum(this.evicted, versions) + short;
  }

  private readyBehind({ legs }: Route, versions: readonly string[]): number {
    const pods = new Set(legs.flatMap(({ lane }) => podsOn(this.world, lane)));
    return [...pods].filter((pod) => isReady(pod) && versions.includes(versionOf(pod.spec))).length;
  }

  private readyInLanes(versions: readonly string[]): number {
    return sum(this.ready, versions) - sum(this.readyInExperiment, versions);
  }

  private versionsAt(targets: readonly string[]): string[] {
    const versions: string[] = [];
    for (const target of targets) {
      const version = this.world.kubelet.at(target)?.version;
      if (version && !versions.includes(version)) versions.push(version);
    }
    return versions;
  }

  private isAnotherWanted(version: string): boolean {
    return this.world.mirror
      .all('ReplicaSet')
      .some(({ spec }) => spec.replicas !== 0 && versionOf(spec.template.spec) !== version);
  }

  private wanted(version: string, counts: (set: Workload) => boolean = () => true): number {
    return this.world.mirror
      .all('ReplicaSet')
      .filter(counts)
      .filter(({ spec }) => versionOf(spec.template.spec) === version)
      .reduce((total, { spec }) => total + (spec.replicas ?? 1), 0);
  }

  private count(pod: Pod, step: 1 | -1): void {
    if (isJobPod(pod)) return;
    if (!isTerminating(pod)) add(this.live, versionOf(pod.spec), step);
    if (!isReady(pod)) return;
    add(this.ready, versionOf(pod.spec), step);
    const owner = pod.metadata.ownerReferences?.[0]?.name ?? '';
    if (this.experimentSets.has(owner)) add(this.readyInExperiment, versionOf(pod.spec), step);
  }
}

const isOfExperiment = ({ metadata }: Workload): boolean =>
  metadata.annotations?.['experiment.argoproj.io/name'] !== undefined;

const isOfRollout = ({ metadata }: Pod): boolean =>
  metadata.labels?.['rollouts-pod-template-hash'] !== undefined;

function add(counts: Map<string, number>, key: string, step: number): void {
  const count = (counts.get(key) ?? 0) + step;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

function sum(counts: ReadonlyMap<string, number>, keys: readonly string[]): number {
  return keys.reduce((total, key) => total + (counts.get(key) ?? 0), 0);
}

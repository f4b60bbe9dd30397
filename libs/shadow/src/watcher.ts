// Watches every Rollout that another controller runs. All that it is given of Kubernetes is `watch`.
import type { BlindSpot } from '@sluice/client';
import { formatRolloutId, inCluster } from '@sluice/domain';
import type { KubeClient, KubeObject } from '@sluice/kubernetes';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import type { Elbv2Access } from '@sluice/routers';
import type { Clock } from './clock';
import { ClusterCache } from './cluster/cluster-cache';
import { readRollout } from './cluster/rollouts';
import { LONGEST_GAP_MS } from './detect/observations';
import { LoadBalancers } from './load-balancers';
import type { ReleaseRecord } from './release-record';
import { Tracker } from './tracker';

/** Changes that come this close together are looked at as one. */
const BATCH_MS = 20;

export interface WatcherOptions {
  readonly kube: Pick<KubeClient, 'watch' | 'cluster'>;
  readonly elbv2: Omit<Elbv2Access, 'sleep'>;
  readonly clock: Clock;
  /** Rollouts with this instance label are Sluice's own, and are left out. */
  readonly instance: string;
  /** Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
}

/** What has changed since it was last taken. */
export interface Findings {
  readonly releases: readonly ReleaseRecord[];
  /** Times in which no Rollout was seen. One that goes on comes again, with the same start. */
  readonly gaps: readonly BlindSpot[];
  readonly judgedUntil: number;
}

/** What an earlier run has left. */
export interface Resumption {
  /** The latest of each Rollout. */
  readonly releases: readonly ReleaseRecord[];
  readonly judgedUntil: number | undefined;
}

export class Watcher {
  private readonly cache: ClusterCache;
  private readonly loadBalancers: LoadBalancers;
  /** By namespace, and then by name. */
  private readonly trackers = new Map<string, Map<string, Tracker>>();
  private readonly resumed = new Map<string, ReleaseRecord>();
  private readonly stale = new Set<Tracker>();
  private readonly releases = new Map<string, ReleaseRecord>();
  private readonly gaps = new Map<number, BlindSpot>();
  private lapse: Omit<BlindSpot, 'to'> | undefined;
  private isStopped = false;

  constructor(private readonly options: WatcherOptions) {
    const { kube, namespaces, elbv2, clock } = options;
    this.loadBalancers = new LoadBalancers(elbv2, clock);
    this.cache = new ClusterCache({
      kube,
      namespaces,
      now: clock.now,
      onChange: (namespace, change) => {
        for (const tracker of this.trackers.get(namespace)?.values() ?? [])
          if (!this.stale.has(tracker) && tracker.concerns(change)) this.lookSoon(tracker);
      },
      onRollout: (namespace, name, object) => this.track(namespace, name, object),
      onLapse: (cause) => (cause ? this.loseSight(cause) : this.regainSight()),
    });
  }

  start({ releases, judgedUntil }: Resumption = { releases: [], judgedUntil: undefined }): void {
    for (const release of releases) this.resumed.set(formatRolloutId(release), release);
    // It ends once every watch has listed its objects. A partial list would read as missing pods.
    const from = judgedUntil ?? this.options.clock.now();
    this.lapse = { from, source: 'shadow', reason: 'shadow mode was not running' };
    this.cache.start();
  }

  /** The latest moments are left for later, since the samples that follow them say what they were. */
  take(): Findings {
    const judgedUntil = this.options.clock.now() - LONGEST_GAP_MS;
    for (const tracker of this.all()) tracker.judge(judgedUntil);
    this.cache.forgetGonePods();
    return this.drain(judgedUntil);
  }

  stop(): Findings {
    this.isStopped = true;
    this.cache.stop();
    for (const tracker of this.all()) tracker.stop();
    return this.drain(this.options.clock.now());
  }

  private drain(judgedUntil: number): Findings {
    this.noteLapse();
    const findings = { releases: [...this.releases.values()], gaps: [...this.gaps.values()] };
    this.releases.clear();
    this.gaps.clear();
    return { ...findings, judgedUntil };
  }

  private all(): Tracker[] {
    return [...this.trackers.values()].flatMap((each) => [...each.values()]);
  }

  private track(namespace: string, name: string, object: KubeObject | undefined): void {
    const { instance, clock } = this.options;
    const trackers = this.trackers.get(namespace) ?? new Map<string, Tracker>();
    this.trackers.set(namespace, trackers);
    const known = trackers.get(name);
    if (!object || object.metadata.labels?.[INSTANCE_LABEL] === instance) {
      if (known) this.stale.delete(known);
      trackers.delete(name);
      return known?.stop();
    }
    const id = { ...inCluster(this.options.kube.cluster), namespace, name };
    const key = formatRolloutId(id);
    const rollout = readRollout(object);
    const tracker =
      known ??
      new Tracker(rollout, {
        id,
        clock,
        cache: this.cache.of(namespace),
        loadBalancers: this.loadBalancers,
        resumed: this.resumed.get(key),
        onRecord: (record) => this.releases.set(`${key} ${record.startedAt}`, record),
      });
    this.resumed.delete(key);
    tracker.rollout = rollout;
    trackers.set(name, tracker);
    this.lookSoon(tracker);
  }

  private lookSoon(tracker: Tracker): void {
    const { clock } = this.options;
    if (this.lapse) return;
    if (this.stale.size === 0) {
      void clock.sleep(BATCH_MS).then(() => {
        const at = clock.now();
        if (!this.isStopped) for (const each of this.stale) each.look(at);
        this.stale.clear();
      });
    }
    this.stale.add(tracker);
  }

  private loseSight(reason: string): void {
    if (this.lapse?.reason === reason) return;
    const from = this.options.clock.now();
    if (this.lapse?.source !== 'kubernetes') this.noteLapse();
    const since = this.lapse?.source === 'kubernetes' ? this.lapse.from : from;
    this.lapse = { from: since, source: 'kubernetes', reason };
    this.stale.clear();
    for (const tracker of this.all()) tracker.loseSight(from);
  }

  private regainSight(): void {
    if (!this.lapse) return;
    this.noteLapse();
    this.lapse = undefined;
    for (const tracker of this.all()) this.lookSoon(tracker);
  }

  private noteLapse(): void {
    if (!this.lapse) return;
    const gap = { ...this.lapse, to: this.options.clock.now() };
    this.gaps.set(gap.from, gap);
    for (const tracker of this.all()) tracker.noteGap(gap);
  }
}

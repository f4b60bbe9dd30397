import { KubeAnalyst, TemplateLibrary } from '@sluice/analysis';
import { type GatePolicy } from '@sluice/domain';
import { LogUnavailable } from '@sluice/event-store';
import { Workers, type WorkerOptions } from '@sluice/intake';
import { KubeError, type KubeClient } from '@sluice/kubernetes';
import { sleep, Timers, type Cancel, type Clock } from '@sluice/lab-world';
import { type Elbv2Client, KubeRouting } from '@sluice/routers';
import { RolloutRepository, Shard, Unavailable, Waker } from '@sluice/saga';
import { RequestFailed, type Send } from '@sluice/util';
import type { MemoryStore } from './memory-store';
import { carriedElbv2, carriedKube, carriedStore, type Carry, type Network } from './network';
import { watchInShard } from './watch-in-shard';

/** A cluster as Sluice reaches it. A world is one. */
export interface Reachable {
  readonly kube: KubeClient;
  readonly elbv2: Elbv2Client;
}

export interface Installation {
  /** The default one is among them. */
  readonly clusters: readonly Reachable[];
  readonly clock: Clock;
  readonly store: MemoryStore;
  readonly network: Network;
  /** Those of its config. */
  readonly gates: readonly GatePolicy[];
  /** What answers an analysis's requests. */
  readonly metrics: Send;
  /** `keeper` is the worker that keeps the job for itself. */
  addJob(stream: string, delayMs: number, keeper?: Worker): void;
  /** The names of the workers that are running, or were until a moment ago. */
  readonly members: readonly string[];
  onError(error: unknown): void;
  onKilled(worker: Worker): void;
}

export const INSTANCE = 'sluice';
const RELIST_MS = 10_000;
const RELISTED: readonly string[] = ['Rollout', 'AnalysisRun', 'Experiment'];
const AWAY_AFTER_MS = 2000;
const HEARTBEAT_MS = 1000;
const HAND_ON_MS = 250;

const never = (): Promise<never> => new Promise(() => undefined);

const isOutage = (error: unknown): boolean =>
  error instanceof LogUnavailable || error instanceof KubeError || error instanceof Unavailable;

export const offline = (): Promise<never> =>
  Promise.reject(new RequestFailed('the model has no network: try --cluster real'));

/** A server process in the worker role: the real saga and adapters, over a network. */
export class Worker {
  readonly shard: Shard;
  private passesUnderWay = 0;
  private callsUnderWay = 0;
  private alive = true;
  private readonly role: Workers;
  private cancelAway: Cancel | undefined;
  private readonly timers: Timers;
  private readonly stop: () => void;

  constructor(
    readonly name: string,
    private readonly home: Installation,
  ) {
    const { clusters, clock, network } = home;
    this.shard = new Shard(name);
    const carry: Carry = (exchange, perform) => {
      if (!this.alive) return never();
      if (exchange.to === 'database' || home.store.available)
        return network.carry(this, exchange, perform);
      this.callsUnderWay++;
      return network.carry(this, exchange, perform).finally(() => this.callsUnderWay--);
    };
    const store = carriedStore(home.store, carry);
    const now = (): number => clock.now() + network.skew(this);
    this.timers = new Timers(clock);
    const pause = (ms: number): Promise<void> => sleep(this.timers, ms);
    const { wake } = new Waker({
      schedule: store,
      addJobs: async (streams) => streams.forEach((stream) => this.addJob(stream, 0)),
      sleep: pause,
      onError: (error) => isOutage(error) || home.onError(error),
    });
    const repository = new RolloutRepository(store, undefined, undefined, home.gates);
    const optionsFor = ({ kube: direct, elbv2 }: Reachable): WorkerOptions => {
      const { cluster } = direct;
      const kube = { ...carriedKube(direct, carry), cluster, watch: this.watchOf(direct) };
      // Each world has an AWS account of its own.
      const aws = { client: carriedElbv2(elbv2, carry), cluster, budget: cluster };
      return {
        kube,
        repository,
        wake,
        instance: INSTANCE,
        shard: this.shard,
        log: store,
        schedule: store,
        cache: store,
        sleep: pause,
        routing: (cache) => new KubeRouting(kube, { ...aws, cache, sleep: pause }),
        analyst: new KubeAnalyst({
          kube,
          now,
          documents: store,
          library: new TemplateLibrary(kube, store, store),
          send: (request, signal) => home.metrics(request, signal),
          aws: { getMetricData: offline, sign: offline },
          prometheusAddress: 'http://prometheus.example',
        }),
        onHalt: (_stream, error) => home.onError(error),
        onTrouble: (_stream, error) => isOutage(error) || home.onError(error),
      };
    };
    this.role = new Workers(clusters.map(optionsFor));
    this.stop = this.role.watch();
    this.noticeDatabase();
  }

  /** In a pass, with the database or without. */
  get isBusy(): boolean {
    return this.passesUnderWay + this.callsUnderWay > 0;
  }

  /** As the server does, it waits out a short gap. */
  noticeDatabase(): void {
    this.cancelAway?.();
    if (this.home.store.available) {
      this.role.hearOfDatabase('up');
      return this.noticeMembers();
    }
    this.cancelAway = this.timers.after(AWAY_AFTER_MS, () => {
      this.shard.setPeers([]);
      this.role.hearOfDatabase('away');
    });
  }

  /** At its next heartbeat. */
  noticeMembers(): void {
    const { home, name } = this;
    this.timers.after(HEARTBEAT_MS, () => {
      if (home.store.available) this.shard.setPeers(home.members.filter((each) => each !== name));
    });
  }

  async work(stream: string): Promise<void> {
    this.passesUnderWay++;
    try {
      const dueInMs = await this.role.work(stream);
      if (dueInMs !== undefined && this.alive)
        this.addJob(stream, this.shard.hasStream(stream) ? dueInMs : HAND_ON_MS);
    } catch (error) {
      if (!(error instanceof LogUnavailable)) this.home.onError(error);
    }
    this.passesUnderWay--;
  }

  /** Whatever it was doing goes no further than the request that it has already sent. */
  kill(): void {
    if (!this.alive) return;
    this.alive = false;
    this.stop();
    this.timers.stop();
    this.home.onKilled(this);
  }

  private addJob(stream: string, delayMs: number): void {
    const isKept = !this.shard.isWhole && this.shard.hasStream(stream);
    this.home.addJob(stream, delayMs, isKept ? this : undefined);
  }

  private watchOf(kube: KubeClient): KubeClient['watch'] {
    return (kind, scope, listener) =>
      watchInShard(kube, kind, scope, (change, object) => {
        // A watch that breaks lists again, and for these kinds nothing else makes up for a loss.
        const delay =
          this.home.network.watchDelay() ?? (RELISTED.includes(kind) ? RELIST_MS : undefined);
        if (delay === 0) listener(change, object);
        else if (delay !== undefined) this.timers.after(delay, () => listener(change, object));
      });
  }
}

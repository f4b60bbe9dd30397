import { KubeAnalyst, RequestFailed, TemplateLibrary, type Send } from '@sluice/analysis';
import { LogUnavailable } from '@sluice/event-store';
import { Intake } from '@sluice/intake';
import { KubeCluster, KubeError, type KubeClient } from '@sluice/kubernetes';
import { KubeRouting } from '@sluice/routers';
import { Journal, Saga, Waker } from '@sluice/saga';
import type { World } from '../stand-ins/world';
import { sleep, Timers, type Clock } from '../support/clock';
import type { MemoryStore } from './memory-store';
import { carriedElbv2, carriedKube, carriedStore, type Carry, type Network } from './network';

export interface Installation {
  readonly world: World;
  readonly clock: Clock;
  readonly store: MemoryStore;
  readonly network: Network;
  /** What answers an analysis's requests. */
  readonly metrics: Send;
  addJob(stream: string, delayMs: number): void;
  onError(error: unknown): void;
  onKilled(worker: Worker): void;
}

const RELIST_MS = 10_000;

const never = (): Promise<never> => new Promise(() => undefined);

const isOutage = (error: unknown): boolean =>
  error instanceof LogUnavailable || error instanceof KubeError;

export const offline = (): Promise<never> =>
  Promise.reject(new RequestFailed('the model has no network: try --cluster real'));

/** A server process in the worker role: the real saga and adapters, over a network. */
export class Worker {
  passesUnderWay = 0;
  private alive = true;
  private readonly saga: Saga;
  private readonly timers: Timers;
  private readonly stops: readonly (() => void)[];

  constructor(
    readonly name: string,
    private readonly home: Installation,
  ) {
    const { world, clock, network } = home;
    const carry: Carry = (exchange, perform) =>
      this.alive ? network.carry(this, exchange, perform) : never();
    const store = carriedStore(home.store, carry);
    const kube = { ...carriedKube(world.kube, carry), watch: this.watch };
    const now = (): number => clock.now() + network.skew(this);
    this.timers = new Timers(clock);
    const pause = (ms: number): Promise<void> => sleep(this.timers, ms);
    const { wake } = new Waker({
      agenda: store,
      addJobs: async (streams) => streams.forEach((stream) => home.addJob(stream, 0)),
      sleep: pause,
      onError: (error) => isOutage(error) || home.onError(error),
    });
    const journal = new Journal(store);
    const intake = new Intake({
      ...{ kube, journal, log: store, agenda: store, instance: 'sluice' },
      wake,
      sleep: pause,
      onError: (_stream, error) => isOutage(error) || home.onError(error),
    });
    this.saga = new Saga({
      journal,
      onReport: (stream) => intake.refresh(stream),
      agenda: store,
      cluster: new KubeCluster(kube),
      routing: new KubeRouting(kube, {
        client: carriedElbv2(world.elbv2, carry),
        board: store,
        sleep: pause,
      }),
      analyst: new KubeAnalyst({
        kube,
        now,
        documents: store,
        library: new TemplateLibrary(kube, store, store),
        send: (request, signal) => home.metrics(request, signal),
        aws: { getMetricData: offline, sign: offline },
        prometheusAddress: 'http://prometheus.example',
      }),
      onError: (_rollout, error) => home.onError(error),
    });
    this.stops = [this.saga.watch(wake), intake.watch()];
  }

  async work(stream: string): Promise<void> {
    this.passesUnderWay++;
    try {
      const dueInMs = await this.saga.work(stream);
      if (dueInMs !== undefined && this.alive) this.home.addJob(stream, dueInMs);
    } catch (error) {
      if (!(error instanceof LogUnavailable)) this.home.onError(error);
    }
    this.passesUnderWay--;
  }

  /** Whatever it was doing goes no further than the request that it has already sent. */
  kill(): void {
    if (!this.alive) return;
    this.alive = false;
    this.stops.forEach((stop) => stop());
    this.timers.stop();
    this.home.onKilled(this);
  }

  private readonly watch: KubeClient['watch'] = (kind, scope, listener) =>
    this.home.world.kube.watch(kind, scope, (change, object) => {
      // A watch that breaks lists again, and for a Rollout object nothing else makes up for a loss.
      const delay = this.home.network.watchDelay() ?? (kind === 'Rollout' ? RELIST_MS : undefined);
      if (delay === 0) listener(change, object);
      else if (delay !== undefined) this.timers.after(delay, () => listener(change, object));
    });
}

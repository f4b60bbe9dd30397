import { inCluster, type RolloutId } from '@sluice/domain';
import { KubeError, type KubeClient } from '@sluice/kubernetes';
import { Account, Judge, sleep, World } from '@sluice/lab-world';
import type { ApiServer } from './api-server';
import { buildModel, runControllers } from './model-stage';
import { carriedKube } from './network';
import type { VirtualClock } from './virtual-clock';
import type { Reachable } from './worker';

/** `down` refuses a call at once, and `hung` lets it time out. */
export type ApiServerState = 'up' | 'down' | 'hung';

/** The real client's. */
const TIMEOUT_MS = 10_000;

/** One of several clusters on the model. */
export class ModelCluster implements Reachable {
  readonly api: ApiServer;
  readonly world: World;
  readonly judge: Judge;
  /** Sluice's client. Only this loses the API server: the world's controllers and the test do not. */
  readonly kube: KubeClient;
  readonly elbv2: World['elbv2'];
  readonly account = new Account();
  private readonly opened = new Map<string, World>();
  private state: ApiServerState = 'up';
  /** What the watches will hear when the API server is back. */
  private readonly missed: (() => void)[] = [];

  constructor(
    readonly name: string,
    private readonly clock: VirtualClock,
  ) {
    ({ api: this.api, world: this.world } = buildModel(clock, this.account));
    this.api.admitPod = (pod) =>
      (this.opened.get(pod.metadata.namespace ?? '') ?? this.world).admit(pod);
    this.judge = new Judge(this.world);
    this.elbv2 = this.world.elbv2;
    const calls = carriedKube(this.world.kube, async (_exchange, perform) => {
      if (this.state === 'up') return perform();
      if (this.state === 'hung') await sleep(clock, TIMEOUT_MS);
      throw new KubeError(0, `cannot reach the API server of ${name}`);
    });
    this.kube = { ...calls, ...inCluster(name), watch: this.watch };
  }

  /** That of a rollout in its world's namespace. */
  idOf(name: string): RolloutId {
    return { ...inCluster(this.name), namespace: this.world.namespace, name };
  }

  /** One more namespace, in the same AWS account. A judge can watch only one rollout in each. */
  openWorld(namespace: string): World {
    const world = new World(this.world.kube, this.clock, namespace, { account: this.account });
    this.opened.set(namespace, world);
    runControllers(this.api, world);
    return world;
  }

  stop(): void {
    for (const world of [this.world, ...this.opened.values()]) world.stop();
  }

  setApiServer(state: ApiServerState): void {
    this.world.note(() => `the API server is ${state}`);
    this.state = state;
    if (state === 'up') for (const tell of this.missed.splice(0)) tell();
  }

  private readonly watch: KubeClient['watch'] = (kind, scope, listener) => {
    let isStopped = false;
    const stop = this.world.kube.watch(kind, scope, (change, object) => {
      const tell = (): void => (isStopped ? undefined : listener(change, object));
      if (this.state === 'up') tell();
      else this.missed.push(tell);
    });
    return () => {
      isStopped = true;
      stop();
    };
  };
}

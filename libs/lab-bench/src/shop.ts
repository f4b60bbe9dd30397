import { createObjects, type RolloutHandle } from '@sluice/lab-rehearsal';
import { objectsOf, rolloutOf, type Site } from '@sluice/lab-simulation';
import {
  Judge,
  livePods,
  mergePatch,
  percent,
  plainDemand,
  sleep,
  trafficOf,
  type JsonObject,
  type World,
  type WorldSettings,
} from '@sluice/lab-world';

export interface ShopPlan {
  /** The name of its ALB, which others may share. Absent: it is behind nginx. */
  readonly alb?: string | undefined;
  readonly replicas: number;
  readonly steps: readonly JsonObject[];
  /** Default: the least that its world allows. */
  readonly settleMs?: number;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly world?: Partial<WorldSettings>;
}

export type ShopHandle = Pick<RolloutHandle, 'apply' | 'direct' | 'status'>;

export const weights = (...all: number[]): JsonObject[] => all.map((setWeight) => ({ setWeight }));

/** A world in which nothing takes time, so that Sluice's own work is all that there is. */
export const INSTANT: Partial<WorldSettings> = {
  podStart: 0,
  ruleLag: 0,
  listenerSkew: 0,
  targetLag: 0,
  healthCheck: 0,
  weightPropagation: 0,
  targetPropagation: 0,
  requestTime: 0,
};

const PATIENCE_MS = 1_800_000;

/** One rollout of a fleet, in a namespace of its own. What it does is seen in the world alone. */
export class Shop {
  private version = 1;

  constructor(
    readonly world: World,
    readonly handle: ShopHandle,
    private readonly plan: ShopPlan,
  ) {}

  /** Resolves when the first image is Healthy and serves. */
  async open(): Promise<void> {
    const { world, plan } = this;
    const { alb, replicas, steps, settleMs } = plan;
    const site: Site = { strategy: 'routed', routers: [alb ? 'alb' : 'nginx'], pingPong: !!alb };
    const grouped = { metadata: { annotations: { 'alb.ingress.kubernetes.io/group.name': alb } } };
    world.configure(plan.world ?? {});
    await createObjects(
      world,
      objectsOf(site).map((each) =>
        each.kind === 'Ingress' && alb ? mergePatch(each, grouped) : each,
      ),
    );
    const settle = settleMs !== undefined && { 'sluice/settle': `${settleMs}ms` };
    const annotations = { ...plan.annotations, ...settle };
    const canary = { steps, scaleDownDelaySeconds: 2, abortScaleDownDelaySeconds: 2 };
    const rollout = {
      metadata: { namespace: world.namespace, annotations },
      spec: { replicas, strategy: { canary } },
    };
    await this.handle.apply(rolloutOf({ site, rollout, world: world.settings }));
    await this.serves('v1', 100);
    await this.is('Healthy');
  }

  /** From now on, every change in its world is judged. */
  judge(): Judge {
    const judge = new Judge(this.world);
    judge.starvation.demand = plainDemand(this.plan.replicas);
    judge.begin();
    return judge;
  }

  get nextTag(): string {
    return `v${this.version + 1}`;
  }

  /** Asks for the next version, and resolves to its tag. */
  async deploy(): Promise<string> {
    const tag = this.nextTag;
    this.version++;
    await this.handle.direct({ type: 'setImage', container: 'shop', image: `shop:${tag}` });
    return tag;
  }

  /** Resolves when the next version has all the traffic, and the last has no pod left. */
  async release(): Promise<void> {
    await this.replacedBy(await this.deploy());
  }

  async replacedBy(tag: string): Promise<void> {
    const { world } = this;
    await this.serves(tag, 100);
    await this.sees(
      `only ${tag} has pods`,
      () => livePods(world, tag).length === world.mirror.all('Pod').length,
    );
  }

  serves(tag: string, least: number): Promise<void> {
    return this.sees(`${tag} has ${least}% of the traffic`, () => this.shareOf(tag) >= least);
  }

  /** In percent, on the route that gives it least. */
  shareOf(tag: string): number {
    const routes = trafficOf(this.world).map((shares) => percent(shares.get(tag) ?? 0));
    return routes.length > 0 ? Math.min(...routes) : 0;
  }

  async is(phase: string): Promise<void> {
    const { clock, namespace } = this.world;
    const deadline = clock.now() + PATIENCE_MS;
    while ((await this.handle.status())?.phase !== phase) {
      if (clock.now() > deadline) throw new Error(`${namespace} does not become ${phase}`);
      await sleep(clock, 200);
    }
  }

  sees(what: string, holds: () => boolean): Promise<void> {
    const { namespace } = this.world;
    return new Promise((resolve, reject) => {
      const look = (): unknown => holds() && (clearTimeout(timer), stop(), resolve());
      const stop = this.world.onChange(look);
      const fail = (): void => reject(new Error(`in ${namespace}, it is not so that ${what}`));
      // After another's failure, this must not keep the process alive.
      const timer = setTimeout(fail, PATIENCE_MS).unref();
      look();
    });
  }
}

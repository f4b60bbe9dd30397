import { lagged } from '../../support/clock';
import { entry } from '../../support/json';
import { shortHash } from '../../support/random';
import type { ProxyEndpoints } from '../endpoints';
import type { Kubelet } from '../kubelet';
import { describeRoutes, type Listener } from '../router';
import type { Surroundings } from '../surroundings';
import { abbreviated, ARN_PREFIX, type AlbListener, type GroupPlan } from './blueprint';
import { TargetGroup } from './target-group';

export interface DeployedListener {
  readonly arn: string;
  readonly balancer: string;
  readonly balancerArn: string;
  readonly listener: AlbListener;
}

export interface Balancer {
  readonly arn: string;
  readonly name: string;
  readonly hostname: string;
}

/** A namespace's load balancers: what the ELBv2 API shows, and the rules that requests follow some time later. */
export class LoadBalancers {
  /** By the name of the Ingress, its group or the Gateway. */
  readonly balancers = new Map<string, Balancer>();
  /** By ARN. */
  readonly groups = new Map<string, TargetGroup>();
  /** By the listener's name. */
  readonly listeners = new Map<string, DeployedListener>();
  inForce: readonly Listener[] = [];
  private readonly propagation = new Map<string, (listener: Listener | undefined) => void>();

  constructor(
    private readonly world: Surroundings,
    private readonly kubelet: Kubelet,
    private readonly endpoints: ProxyEndpoints,
    private readonly onHealthy: (pod: string) => void,
  ) {
    kubelet.onProcess(({ address }) => {
      for (const group of this.groups.values()) group.check(address);
    });
  }

  /** The target group of a plan, which is created if need be. */
  group(plan: GroupPlan): TargetGroup {
    const { world, kubelet, endpoints } = this;
    return entry(this.groups, plan.arn, () => {
      const lane = { service: plan.service };
      const nodePort = plan.targetType === 'instance' ? endpoints.pool('node', lane) : undefined;
      return new TargetGroup(plan, world, kubelet, nodePort, (address) => {
        const pod = kubelet.at(address);
        if (pod) this.onHealthy(pod.name);
      });
    });
  }

  listenersOf(balancer: string): AlbListener[] {
    const own = [...this.listeners.values()].filter((each) => each.balancer === balancer);
    return own.map(({ listener }) => listener);
  }

  /** Default rules do not count. */
  isAtQuota(balancer: string): boolean {
    const routes = this.listenersOf(balancer).flatMap((listener) => listener.routes);
    return routes.filter(({ priority }) => priority).length >= this.world.settings.ruleQuota;
  }

  /** `call` is the action of the ELBv2 API that has made it so. */
  putListener(balancer: string, listener: AlbListener, call: string): void {
    const hash = shortHash(balancer);
    const name = `k8s-${abbreviated(balancer)}-${hash}`;
    const path = `app/${name}/${hash}`;
    const balancerArn = `${ARN_PREFIX}:loadbalancer/${path}`;
    this.balancers.set(balancer, { arn: balancerArn, name, hostname: `${name}.elb.example` });
    this.listeners.set(listener.name, {
      arn: `${ARN_PREFIX}:listener/${path}/${listener.port}`,
      balancer,
      balancerArn,
      listener,
    });
    this.world.changed(
      () => `${listener.name} shows, after ${call}: ${describeRoutes(listener.routes)}`,
    );
    this.propagate(listener.name, listener);
  }

  deleteListener(name: string): void {
    this.listeners.delete(name);
    this.propagate(name, undefined);
  }

  /** There is no deregistration delay for a group that is deleted. */
  deleteGroup(arn: string): void {
    const group = this.groups.get(arn);
    if (!group) return;
    group.cut = true;
    this.groups.delete(group.id);
    this.world.changed(() => `target group ${group.plan.name} of ${group.plan.service} is deleted`);
  }

  /** The load balancer that has a rule for the group, if any has. */
  balancerUsing(group: TargetGroup): string | undefined {
    for (const { listener, balancerArn } of this.listeners.values()) {
      if (listener.routes.some(({ legs }) => legs.some(({ pool }) => pool === group.id))) {
        return balancerArn;
      }
    }
    return undefined;
  }

  private propagate(name: string, listener: Listener | undefined): void {
    const { world } = this;
    const arrive = (arrived: Listener | undefined): void => {
      const others = this.inForce.filter((each) => each.name !== name);
      this.inForce = arrived ? [...others, arrived] : others;
      world.changed(() => `${name} routes ${describeRoutes(arrived?.routes ?? [])}`);
    };
    const lag = (): number => world.settings.weightPropagation;
    entry(this.propagation, name, () => lagged(world.clock, lag, arrive))(listener);
  }
}

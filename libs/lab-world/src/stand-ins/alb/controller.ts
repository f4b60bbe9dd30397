import { messageOf } from '@sluice/util';
import { sameJson } from '../../support/json';
import { redeclared } from '../../support/objects';
import type { ProxyEndpoints } from '../endpoints';
import { ALB_GATEWAY_CONTROLLER, controllerOf, onGatewayChange } from '../gateway';
import { isForAlb } from '../ingress';
import type { Kubelet } from '../kubelet';
import { describeRoutes, type Leg, type Listener, type Pool, type Router } from '../router';
import type { Surroundings } from '../surroundings';
import type { Account, Tenant } from './account';
import { publishAddresses } from './addresses';
import { Bindings } from './bindings';
import type { Blueprint } from './blueprint';
import { Deployer } from './deployer';
import { gatewayBlueprint } from './gateway-blueprint';
import { balancerOf, ingressBlueprint } from './ingress-blueprint';
import { LoadBalancers } from './load-balancers';

const NOTHING: Blueprint = { listeners: [] };
const GATEWAY_PREFIX = 'gateway/';

/**
 * The AWS Load Balancer Controller, and the ALBs that it keeps. Beside the real controller it only
 * reads the objects, and `aws` is told what that one has deployed.
 */
export class AlbController implements Router, Tenant {
  readonly aws: LoadBalancers;
  private readonly deployer: Deployer | undefined;
  /** By load balancer: the last blueprint that could be built, and the last that was deployed. */
  private readonly wanted = new Map<string, Blueprint>();
  private readonly deployed = new Map<string, Blueprint>();
  private readonly broken = new Set<string>();
  private readonly unfinished = new Set<string>();
  private writtenListeners: readonly Listener[] = [];
  private readonly publish: () => void;

  constructor(
    private readonly world: Surroundings,
    kubelet: Kubelet,
    endpoints: ProxyEndpoints,
    private readonly account: Account,
    isBesideReal: boolean,
  ) {
    const { mirror } = world;
    const bindings = isBesideReal ? undefined : new Bindings(world);
    this.aws = new LoadBalancers(world, kubelet, endpoints, (pod) => bindings?.updateGates(pod));
    this.deployer = bindings && new Deployer(world, this.aws, bindings);
    this.publish = publishAddresses(world, this.aws);
    mirror.on('Ingress', (now, before) => {
      if (!redeclared(now, before)) return;
      const touched = [now, before].flatMap((each) =>
        each && isForAlb(each) ? [balancerOf(each)] : [],
      );
      for (const balancer of new Set(touched)) this.read(balancer);
    });
    mirror.on('Service', (now, before) => {
      if (now?.spec.type === before?.spec.type && sameJson(now?.spec.ports, before?.spec.ports))
        return;
      for (const balancer of new Set([...this.wanted.keys(), ...this.broken])) this.read(balancer);
    });
    onGatewayChange(mirror, () => {
      const known = [...this.wanted.keys()].filter((name) => name.startsWith(GATEWAY_PREFIX));
      const present = mirror.all('Gateway').map(({ metadata }) => GATEWAY_PREFIX + metadata.name);
      for (const balancer of new Set([...known, ...present])) this.read(balancer);
    });
  }

  written(): readonly Listener[] {
    return this.writtenListeners;
  }

  inForce(): readonly Listener[] {
    return this.aws.inForce;
  }

  reach({ pool, lane }: Leg): Pool {
    return this.aws.groups.get(pool) ?? { id: pool, lane, targets: [], cut: true };
  }

  private build(balancer: string): Blueprint {
    const { mirror } = this.world;
    if (!balancer.startsWith(GATEWAY_PREFIX)) {
      const members = mirror
        .all('Ingress')
        .filter((each) => isForAlb(each) && balancerOf(each) === balancer);
      return ingressBlueprint(balancer, members, mirror);
    }
    const name = balancer.slice(GATEWAY_PREFIX.length);
    const gateway = mirror.get('Gateway', name);
    const mine = gateway && controllerOf(mirror, name) === ALB_GATEWAY_CONTROLLER;
    return mine ? gatewayBlueprint(balancer, gateway, mirror) : NOTHING;
  }

  private read(balancer: string): void {
    let blueprint: Blueprint;
    try {
      blueprint = this.build(balancer);
    } catch (error) {
      this.broken.add(balancer);
      return this.world.changed(() => `ALB ${balancer} keeps its rules: ${messageOf(error)}`);
    }
    this.broken.delete(balancer);
    if (!sameJson(blueprint, this.wanted.get(balancer) ?? NOTHING)) {
      this.wanted.set(balancer, blueprint);
      this.writtenListeners = [...this.wanted.values()].flatMap(({ listeners }) => listeners);
      const routes = blueprint.listeners.at(-1)?.routes ?? [];
      this.world.changed(() => `ALB ${balancer} is asked for ${describeRoutes(routes)}`);
    }
    this.account.reconcile(balancer, this);
  }

  /** The world's settings have changed, so what AWS throttled or refused may now go through. */
  retry(): void {
    this.deployer?.retry();
    for (const balancer of [...this.unfinished]) this.account.reconcile(balancer, this);
  }

  /** A reconcile carries what was written when it began. Edits made meanwhile merge into the next. */
  begin(balancer: string): Promise<void> | undefined {
    const blueprint = this.wanted.get(balancer) ?? NOTHING;
    const old = this.deployed.get(balancer) ?? NOTHING;
    if (
      this.broken.has(balancer) ||
      (!this.unfinished.delete(balancer) && sameJson(blueprint, old))
    )
      return undefined;
    this.deployed.set(balancer, blueprint);
    return this.deployer?.deploy(balancer, blueprint).then((isDone) => {
      if (isDone) return this.publish();
      this.unfinished.add(balancer);
      this.world.changed(() => `ALB ${balancer} is left half done: it has too many rules`);
    });
  }
}

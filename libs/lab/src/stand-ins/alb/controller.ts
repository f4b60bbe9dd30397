import { sleep } from '../../support/clock';
import { entry, messageOf, sameJson } from '../../support/json';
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
import type { Blueprint, GroupPlan } from './blueprint';
import { gatewayBlueprint } from './gateway-blueprint';
import { balancerOf, ingressBlueprint } from './ingress-blueprint';
import { LoadBalancers } from './load-balancers';
import { TargetGroup } from './target-group';

const NOTHING: Blueprint = { listeners: [] };
const GATEWAY_PREFIX = 'gateway/';

function groupsOf({ listeners }: Blueprint): Map<string, GroupPlan> {
  const legs = listeners.flatMap(({ routes }) => routes.flatMap((route) => route.legs));
  return new Map(legs.map(({ group }) => [group.arn, group]));
}

/** The AWS Load Balancer Controller, and the ALBs that it keeps. */
export class AlbController implements Router, Tenant {
  readonly aws: LoadBalancers;
  readonly bindings: Bindings;
  /** By load balancer: the last blueprint that could be built, and the last that was deployed. */
  private readonly wanted = new Map<string, Blueprint>();
  private readonly deployed = new Map<string, Blueprint>();
  private readonly broken = new Set<string>();
  private writtenListeners: readonly Listener[] = [];
  private readonly publish: () => void;

  constructor(
    private readonly world: Surroundings,
    private readonly kubelet: Kubelet,
    private readonly endpoints: ProxyEndpoints,
    private readonly account: Account,
  ) {
    const { mirror } = world;
    this.aws = new LoadBalancers(world);
    this.bindings = new Bindings(world);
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
    kubelet.onProcess(({ address }) => {
      for (const group of this.aws.groups.values()) group.check(address);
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

  /** A reconcile carries what was written when it began. Edits made meanwhile merge into the next. */
  begin(balancer: string): Promise<void> | undefined {
    const blueprint = this.wanted.get(balancer) ?? NOTHING;
    const old = this.deployed.get(balancer) ?? NOTHING;
    if (this.broken.has(balancer) || sameJson(blueprint, old)) return undefined;
    this.deployed.set(balancer, blueprint);
    return this.deploy(balancer, blueprint, old);
  }

  /** Target groups, then the rules of one listener after another, then bindings. */
  private async deploy(balancer: string, blueprint: Blueprint, old: Blueprint): Promise<void> {
    const { aws, world } = this;
    await sleep(world.clock, world.settings.ruleLag);
    const plans = groupsOf(blueprint);
    const groups = [...plans.values()].map((plan) =>
      entry(aws.groups, plan.arn, () => this.create(plan)),
    );
    for (const [index, listener] of blueprint.listeners.entries()) {
      if (index > 0) await sleep(world.clock, world.settings.listenerSkew);
      aws.putListener(balancer, listener);
    }
    for (const { name } of old.listeners) {
      if (!blueprint.listeners.some((listener) => listener.name === name)) aws.deleteListener(name);
    }
    if (blueprint.listeners.length === 0) aws.balancers.delete(balancer);
    for (const group of groups) this.bindings.bind(group);
    this.publish();
    for (const arn of groupsOf(old).keys()) {
      const group = aws.groups.get(arn);
      if (!group || plans.has(arn)) continue;
      this.bindings.unbind(group);
      aws.deleteGroup(group);
    }
  }

  private create(plan: GroupPlan): TargetGroup {
    const lane = { service: plan.service };
    const nodePort = plan.targetType === 'instance' ? this.endpoints.pool('node', lane) : undefined;
    return new TargetGroup(plan, this.world, this.kubelet, nodePort, (address) => {
      const pod = this.kubelet.at(address);
      if (pod) this.bindings.updateGates(pod.name);
    });
  }
}

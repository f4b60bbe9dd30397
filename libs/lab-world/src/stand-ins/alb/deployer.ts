import { sleep } from '../../support/clock';
import { entry } from '../../support/json';
import type { RuleCall } from '../settings';
import type { Surroundings } from '../surroundings';
import type { Bindings } from './bindings';
import type { AlbListener, AlbRoute, Blueprint, GroupPlan } from './blueprint';
import type { LoadBalancers } from './load-balancers';
import { isSameRule, syncRules, type Rule } from './rule-sync';

const isDefault = ({ conditions }: AlbRoute): boolean => conditions.length === 0;

/** The controller's calls to AWS, which make a load balancer what its blueprint says. */
export class Deployer {
  /** By load balancer. */
  private readonly groups = new Map<string, Set<string>>();
  private readonly throttled: (() => void)[] = [];

  constructor(
    private readonly world: Surroundings,
    private readonly aws: LoadBalancers,
    private readonly bindings: Bindings,
  ) {}

  /** Calls that were throttled are tried again, as the AWS SDK would. */
  retry(): void {
    for (const resume of this.throttled.splice(0)) resume();
  }

  /** Target groups, listeners, the rules of one after another, then bindings. False if AWS refused. */
  async deploy(balancer: string, { listeners }: Blueprint): Promise<boolean> {
    const { aws, world } = this;
    await sleep(world.clock, world.settings.ruleLag);
    const legs = listeners.flatMap(({ routes }) => routes.flatMap((route) => route.legs));
    const plans = new Map<string, GroupPlan>(legs.map(({ group }) => [group.arn, group]));
    const own = entry(this.groups, balancer, () => new Set<string>());
    const groups = [...plans.values()].map((plan) => aws.group(plan));
    for (const arn of plans.keys()) own.add(arn);
    if (!(await this.syncListeners(balancer, listeners))) return false;

    for (const group of groups) this.bindings.bind(group);
    for (const arn of [...own].filter((each) => !plans.has(each))) {
      own.delete(arn);
      const group = aws.groups.get(arn);
      if (group) this.bindings.unbind(group);
      aws.deleteGroup(arn);
    }
    return true;
  }

  private async syncListeners(balancer: string, wanted: readonly AlbListener[]): Promise<boolean> {
    const { aws, world } = this;
    let last: AlbListener | undefined;
    const routesOn = ({ name }: AlbListener): readonly AlbRoute[] =>
      aws.listeners.get(name)?.listener.routes ?? [];
    const put = async (
      action: RuleCall,
      on: AlbListener,
      routes: readonly AlbRoute[],
    ): Promise<boolean> => {
      const { awsCall, listenerSkew } = world.settings;
      if (last) await sleep(world.clock, last === on ? awsCall : listenerSkew);
      last = on;
      while (world.settings.throttledCalls.includes(action))
        await new Promise<void>((resume) => this.throttled.push(resume));
      if (action === 'CreateRule' && aws.isAtQuota(balancer)) return false;
      aws.putListener(balancer, { ...on, routes }, action);
      return true;
    };

    for (const listener of wanted) {
      const [present, fallback] = [routesOn(listener), listener.routes.filter(isDefault)];
      const routes = [...present.filter((route) => !isDefault(route)), ...fallback];
      if (!aws.listeners.has(listener.name))
        aws.putListener(balancer, { ...listener, routes }, 'CreateListener');
      else if (!isSameRule(present.find(isDefault), fallback[0]))
        await put('ModifyListener', listener, routes);
    }
    for (const { name } of aws.listenersOf(balancer))
      if (!wanted.some((listener) => listener.name === name)) aws.deleteListener(name);
    if (wanted.length === 0) aws.balancers.delete(balancer);

    for (const listener of wanted) {
      const rules = (): Rule[] =>
        routesOn(listener).filter((route): route is Rule => !isDefault(route));
      const call = (
        action: RuleCall,
        change: (rules: readonly Rule[]) => readonly Rule[],
      ): Promise<boolean> =>
        put(action, listener, [
          ...change(rules()).toSorted((a, b) => a.priority - b.priority),
          ...routesOn(listener).filter(isDefault),
        ]);
      const routes = listener.routes.filter((route) => !isDefault(route));
      if (!(await syncRules({ rules, call }, routes))) return false;
    }
    return true;
  }
}

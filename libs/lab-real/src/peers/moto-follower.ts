import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import type { TargetGroupBinding } from '@sluice/kubernetes';
import {
  DEFAULT_DEREGISTRATION_MS,
  healthOf,
  listenerName,
  RULE_CALLS,
  type Elbv2Api,
  type World,
} from '@sluice/lab-world';
import { Elbv2Error } from '@sluice/routers';
import { members } from '../cluster/elbv2-endpoint';
import { routesOf } from './moto-rules';

/** Priorities that the controller never uses. */
const ASIDE = 40_000;

interface MotoListener {
  /** As the stand-in names it: by its Ingress, group or Gateway. */
  readonly balancer: string;
  readonly balancerArn: string;
  readonly port: number;
  readonly protocol: 'HTTP' | 'HTTPS';
  rules: readonly aws.Rule[];
}

/** moto does not echo all of an HTTPS listener, so each reconcile sets its 404 again. That is no change. */
export function changesRules(action: string, form: URLSearchParams): boolean {
  const isIdle = form.get('DefaultActions.member.1.FixedResponseConfig.StatusCode') === '404';
  return !isIdle && RULE_CALLS.some((each) => each === action);
}

/** Keeps the stand-in ALB on what moto holds, after each call that the real controller makes. */
export class MotoFollower {
  /** By ARN. */
  private readonly listeners = new Map<string, MotoListener>();

  constructor(
    private readonly world: World,
    private readonly moto: aws.ElasticLoadBalancingV2,
  ) {
    // Only its binding says which Service a target group is for, and that comes after its rules.
    world.mirror.on('TargetGroupBinding', (now) => {
      if (!now || world.alb.aws.groups.has(now.spec.targetGroupARN)) return;
      this.addGroup(now);
      for (const listener of this.listeners.values()) this.show(listener, 'its TargetGroupBinding');
    });
  }

  /** Listeners and rules are moto's. It knows neither a target's health nor which groups are in use. */
  get api(): Elbv2Api {
    const { moto, world } = this;
    const admitted =
      <Input, Output>(call: (input: Input) => Promise<Output>) =>
      async (input: Input): Promise<Output> => {
        world.elbv2.admit();
        return call(input).catch((error: Error) =>
          Promise.reject(new Elbv2Error(error.name.replace(/Exception$/, ''), error.message)),
        );
      };
    return {
      describeLoadBalancers: admitted((input) => moto.describeLoadBalancers(input)),
      describeTags: admitted((input) => moto.describeTags(input)),
      describeListeners: admitted((input) => moto.describeListeners(input)),
      describeRules: admitted((input) => moto.describeRules(input)),
      describeTargetHealth: (input) => world.elbv2.describeTargetHealth(input),
      describeTargetGroups: admitted(
        async ({ LoadBalancerArn, ...input }: aws.DescribeTargetGroupsInput) => {
          const { TargetGroups = [] } = await moto.describeTargetGroups(input);
          const all = TargetGroups.map((group) => ({
            ...group,
            LoadBalancerArns: this.balancersUsing(group),
          }));
          return {
            TargetGroups: all.filter(
              (each) => !LoadBalancerArn || each.LoadBalancerArns.includes(LoadBalancerArn),
            ),
          };
        },
      ),
    };
  }

  /** The ARN of the listener that a call is about. */
  listenerOf(form: URLSearchParams): string {
    const rule = form.get('RuleArn') ?? form.get('RulePriorities.member.1.RuleArn');
    const holder = [...this.listeners].find(([, { rules }]) =>
      rules.some(({ RuleArn }) => RuleArn === rule),
    );
    return form.get('ListenerArn') ?? holder?.[0] ?? '';
  }

  isAtQuota(form: URLSearchParams): boolean {
    return this.world.alb.aws.isAtQuota(this.listeners.get(this.listenerOf(form))?.balancer ?? '');
  }

  async health(form: URLSearchParams): Promise<aws.DescribeTargetHealthOutput> {
    const group = this.world.alb.aws.groups.get(form.get('TargetGroupArn') ?? '');
    const asked = members(form, 'Targets', '.Id')?.map((Id) => ({ Id }));
    return group ? healthOf(group, asked) : { TargetHealthDescriptions: [] };
  }

  /** AWS lets one call give a rule a priority that another gives up. moto does not, so they step aside. */
  async makeWay(form: URLSearchParams): Promise<void> {
    const rules = members(form, 'RulePriorities', '.RuleArn') ?? [];
    const RulePriorities = rules.map((RuleArn, index) => ({ RuleArn, Priority: ASIDE + index }));
    await this.moto.setRulePriorities({ RulePriorities });
  }

  /** To be called once moto has carried out a call. */
  async follow(action: string, form: URLSearchParams): Promise<void> {
    const { aws: alb } = this.world.alb;
    if (action.endsWith('egisterTargets'))
      return this.followTargets(form.get('TargetGroupArn') ?? '');
    if (action === 'DeleteTargetGroup') return alb.deleteGroup(form.get('TargetGroupArn') ?? '');
    if (action === 'CreateListener') return this.addListeners(form.get('LoadBalancerArn') ?? '');
    const arn = this.listenerOf(form);
    const listener = this.listeners.get(arn);
    if (!listener) return;
    if (action === 'DeleteListener') {
      this.listeners.delete(arn);
      alb.deleteListener(listenerName(listener.balancer, listener.port));
    }
    if (changesRules(action, form)) await this.read(arn, listener, action);
  }

  private async addListeners(balancerArn: string): Promise<void> {
    const { TagDescriptions = [] } = await this.moto.describeTags({ ResourceArns: [balancerArn] });
    const stack = TagDescriptions[0]?.Tags?.find(({ Key }) => Key?.endsWith('/stack'));
    const name = stack?.Value?.split('/').at(-1) ?? '';
    const balancer = stack?.Key?.startsWith('gateway') ? `gateway/${name}` : name;
    const { Listeners = [] } = await this.moto.describeListeners({ LoadBalancerArn: balancerArn });
    for (const { ListenerArn: arn = '', Port: port = 0, Protocol } of Listeners) {
      if (this.listeners.has(arn)) continue;
      const listener: MotoListener = {
        balancer,
        balancerArn,
        port,
        protocol: Protocol === 'HTTPS' ? 'HTTPS' : 'HTTP',
        rules: [],
      };
      this.listeners.set(arn, listener);
      await this.read(arn, listener, 'CreateListener');
    }
  }

  private async read(ListenerArn: string, listener: MotoListener, call: string): Promise<void> {
    listener.rules = (await this.moto.describeRules({ ListenerArn })).Rules ?? [];
    this.show(listener, call);
  }

  private show({ balancer, port, protocol, rules }: MotoListener, call: string): void {
    const { aws: alb } = this.world.alb;
    const routes = routesOf(rules, balancer, (arn) => alb.groups.get(arn)?.plan);
    alb.putListener(balancer, { name: listenerName(balancer, port), port, protocol, routes }, call);
  }

  private addGroup({ metadata: { name, labels = {} }, spec }: TargetGroupBinding): void {
    this.world.alb.aws.group({
      arn: spec.targetGroupARN,
      name,
      labels,
      service: spec.serviceRef.name,
      port: 0,
      targetPort: 0,
      targetType: spec.targetType ?? 'ip',
      deregistrationMs: DEFAULT_DEREGISTRATION_MS,
    });
  }

  private async followTargets(TargetGroupArn: string): Promise<void> {
    const { TargetHealthDescriptions = [] } = await this.moto.describeTargetHealth({
      TargetGroupArn,
    });
    const targets = TargetHealthDescriptions.map(
      ({ Target }) => [Target?.Id ?? '', Target?.Port ?? 0] as const,
    );
    this.world.alb.aws.groups.get(TargetGroupArn)?.setTargets(new Map(targets));
  }

  private balancersUsing({ TargetGroupArn = '' }: aws.TargetGroup): string[] {
    const using = [...this.listeners.values()].filter(({ rules }) =>
      JSON.stringify(rules).includes(TargetGroupArn),
    );
    return [...new Set(using.map(({ balancerArn }) => balancerArn))];
  }
}

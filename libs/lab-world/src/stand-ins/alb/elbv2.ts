import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import { Elbv2Error, type Elbv2Client } from '@sluice/routers';
import type { Surroundings } from '../surroundings';
import type { Account } from './account';
import { tagsOf } from './blueprint';
import type { Balancer, DeployedListener } from './load-balancers';
import type { TargetGroup, TargetState } from './target-group';

/** The calls that Sluice makes, and those with which Argo Rollouts finds an Ingress's groups. */
export interface Elbv2Api extends Elbv2Client {
  describeLoadBalancers(
    input: aws.DescribeLoadBalancersInput,
  ): Promise<aws.DescribeLoadBalancersOutput>;
  describeTags(input: aws.DescribeTagsInput): Promise<aws.DescribeTagsOutput>;
}

const MAX_ARNS = 20;
const MAX_PAGE_SIZE = 400;
const DEFAULT_PAGE_SIZE = 10;

const HEALTH: Record<TargetState | 'unused', aws.TargetHealth> = {
  initial: { State: 'initial', Reason: 'Elb.InitialHealthChecking' },
  healthy: { State: 'healthy' },
  unhealthy: { State: 'unhealthy', Reason: 'Target.FailedHealthChecks' },
  draining: { State: 'draining', Reason: 'Target.DeregistrationInProgress' },
  unused: { State: 'unused', Reason: 'Target.NotRegistered' },
};

function page<T>(all: readonly T[], input: { Marker?: string; PageSize?: number }): [T[], string?] {
  const { Marker = '0', PageSize = DEFAULT_PAGE_SIZE } = input;
  if (!/^\d+$/.test(Marker) || PageSize < 1 || PageSize > MAX_PAGE_SIZE) {
    throw new Elbv2Error('ValidationError', 'The marker or the page size is not valid');
  }
  const end = Number(Marker) + PageSize;
  return [all.slice(Number(Marker), end), end < all.length ? String(end) : undefined];
}

function notFound(what: string): never {
  throw new Elbv2Error(`${what}NotFound`, `One or more of the ${what} resources was not found`);
}

/** One unknown name fails the whole batch. */
function each<T>(
  names: readonly string[],
  what: string,
  find: (name: string) => T | undefined,
): T[] {
  if (names.length > MAX_ARNS) {
    throw new Elbv2Error(
      'ValidationError',
      `At most ${MAX_ARNS} resources can be described at once`,
    );
  }
  return names.map((name) => find(name) ?? notFound(what));
}

export function healthOf(
  group: TargetGroup,
  targets: readonly aws.TargetDescription[] = [],
): aws.DescribeTargetHealthOutput {
  const listed = group.listed();
  const asked = targets.map(
    ({ Id = '', Port }) =>
      listed.find(({ id }) => id === Id) ?? { id: Id, port: Port, state: 'unused' as const },
  );
  return {
    TargetHealthDescriptions: (asked.length > 0 ? asked : listed).map(({ id, port, state }) => ({
      Target: { Id: id, Port: port },
      TargetHealth: HEALTH[state],
    })),
  };
}

/** The read calls of the ELBv2 API, behind the account's token bucket. */
export class Elbv2StandIn implements Elbv2Api {
  constructor(
    private readonly world: Surroundings,
    private readonly account: Account,
  ) {}

  /** How many calls have come, the throttled ones too. */
  get calls(): number {
    return this.account.calls.length;
  }

  async describeLoadBalancers(
    input: aws.DescribeLoadBalancersInput,
  ): Promise<aws.DescribeLoadBalancersOutput> {
    this.admit();
    const all = this.account.balancers();
    const keys = input.LoadBalancerArns ?? input.Names;
    const find = (key: string): Balancer | undefined =>
      all.find(({ arn, name }) => key === arn || key === name);
    const [balancers, NextMarker] = page(keys ? each(keys, 'LoadBalancer', find) : all, input);
    const LoadBalancers = balancers.map(({ arn, name, hostname }) => ({
      LoadBalancerArn: arn,
      LoadBalancerName: name,
      DNSName: hostname,
    }));
    return { LoadBalancers, NextMarker };
  }

  /** Only target groups have tags here. */
  async describeTags(input: aws.DescribeTagsInput): Promise<aws.DescribeTagsOutput> {
    this.admit();
    const groups = each(input.ResourceArns ?? [], 'TargetGroup', (arn) => this.account.group(arn));
    const TagDescriptions = groups.map(({ id, plan }) => ({
      ResourceArn: id,
      Tags: Object.entries(tagsOf(plan)).map(([Key, Value]) => ({ Key, Value })),
    }));
    return { TagDescriptions };
  }

  async describeTargetGroups(
    input: aws.DescribeTargetGroupsInput,
  ): Promise<aws.DescribeTargetGroupsOutput> {
    this.admit();
    const [groups, NextMarker] = page(this.groupsFor(input), input);
    const TargetGroups = groups.map((group) => {
      const balancer = this.account.balancerUsing(group);
      return {
        TargetGroupArn: group.id,
        TargetGroupName: group.plan.name,
        TargetType: group.plan.targetType,
        LoadBalancerArns: balancer ? [balancer] : [],
      };
    });
    return { TargetGroups, NextMarker };
  }

  async describeListeners(input: aws.DescribeListenersInput): Promise<aws.DescribeListenersOutput> {
    this.admit();
    const found = input.ListenerArns?.length
      ? each(input.ListenerArns, 'Listener', (arn) => this.listener(arn))
      : this.listenersOf(input.LoadBalancerArn);
    const [listeners, NextMarker] = page(found, input);
    const Listeners = listeners.map((deployed) => ({
      ListenerArn: deployed.arn,
      LoadBalancerArn: deployed.balancerArn,
      Port: deployed.listener.port,
      Protocol: deployed.listener.protocol,
      DefaultActions: this.account.rules(deployed.arn).at(-1)?.Actions,
    }));
    return { Listeners, NextMarker };
  }

  async describeRules(input: aws.DescribeRulesInput): Promise<aws.DescribeRulesOutput> {
    this.admit();
    const byArn = (arn: string): aws.Rule | undefined =>
      this.account
        .listeners()
        .flatMap((each) => this.account.rules(each.arn))
        .find((rule) => rule.RuleArn === arn);
    const found = input.RuleArns?.length
      ? each(input.RuleArns, 'Rule', byArn)
      : this.account.rules((this.listener(input.ListenerArn) ?? notFound('Listener')).arn);
    const [Rules, NextMarker] = page(found, input);
    return { Rules, NextMarker };
  }

  async describeTargetHealth(
    input: aws.DescribeTargetHealthInput,
  ): Promise<aws.DescribeTargetHealthOutput> {
    this.admit();
    const group = this.account.group(input.TargetGroupArn ?? '') ?? notFound('TargetGroup');
    return healthOf(group, input.Targets);
  }

  /** Counts a call, and throws if it is throttled. */
  admit(): void {
    const { clock, settings } = this.world;
    if (!this.account.admit(clock.now(), settings.awsThrottled))
      throw new Elbv2Error('Throttling', 'Rate exceeded');
  }

  private groupsFor({
    TargetGroupArns,
    Names,
    LoadBalancerArn,
  }: aws.DescribeTargetGroupsInput): TargetGroup[] {
    const { account } = this;
    if (TargetGroupArns?.length)
      return each(TargetGroupArns, 'TargetGroup', (arn) => account.group(arn));
    const all = account.groups();
    if (Names?.length)
      return each(Names, 'TargetGroup', (name) => all.find(({ plan }) => plan.name === name));
    if (!LoadBalancerArn) return all;
    const balancer = this.listenersOf(LoadBalancerArn)[0]?.balancerArn;
    return all.filter((group) => account.balancerUsing(group) === balancer);
  }

  private listener(arn: string | undefined): DeployedListener | undefined {
    return this.account.listeners().find((listener) => listener.arn === arn);
  }

  private listenersOf(balancer: string | undefined): DeployedListener[] {
    const found = this.account.listeners().filter((l) => l.balancerArn === balancer);
    return found.length > 0 ? found : notFound('LoadBalancer');
  }
}

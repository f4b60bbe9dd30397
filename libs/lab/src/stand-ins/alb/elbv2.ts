import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import { Elbv2Error, type Elbv2Client } from '@sluice/routers';
import { memoized } from '../../support/json';
import type { Surroundings } from '../surroundings';
import type { AlbRoute } from './blueprint';
import type { DeployedListener, LoadBalancers } from './load-balancers';
import type { TargetGroup, TargetState } from './target-group';

const BUCKET_SIZE = 40;
const REFILL_PER_MS = 10 / 1000;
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

function actionOf({ legs, stickyMs, status = 503 }: Partial<AlbRoute>): aws.Action {
  if (!legs?.length) {
    return status === 301
      ? { Type: 'redirect', RedirectConfig: { StatusCode: 'HTTP_301' } }
      : { Type: 'fixed-response', FixedResponseConfig: { StatusCode: String(status) } };
  }
  return {
    Type: 'forward',
    TargetGroupArn: legs.length === 1 ? legs[0]?.pool : undefined,
    ForwardConfig: {
      TargetGroups: legs.map(({ pool, weight }) => ({ TargetGroupArn: pool, Weight: weight })),
      TargetGroupStickinessConfig: stickyMs
        ? { Enabled: true, DurationSeconds: stickyMs / 1000 }
        : { Enabled: false },
    },
  };
}

/** A rule's ARN goes with its priority, so it can come to mean another route. */
const rulesOf = memoized(({ arn, listener }: DeployedListener): aws.Rule[] => {
  const rule = (Priority: string, route: Partial<AlbRoute>): aws.Rule => ({
    RuleArn: `${arn.replace(':listener/', ':listener-rule/')}/${Priority}`,
    Priority,
    IsDefault: Priority === 'default',
    Conditions: [...(route.conditions ?? [])],
    Actions: [actionOf(route)],
  });
  const numbered = listener.routes.filter(({ conditions }) => conditions.length > 0);
  const fallback = listener.routes.find(({ conditions }) => conditions.length === 0);
  return [
    ...numbered.map((route, index) => rule(String(index + 1), route)),
    rule('default', fallback ?? { status: 404 }),
  ];
});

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

/** The read calls of the ELBv2 API, behind the account's token bucket. */
export class Elbv2StandIn implements Elbv2Client {
  private tokens = BUCKET_SIZE;
  private filledAt = 0;

  constructor(
    private readonly world: Surroundings,
    private readonly account: LoadBalancers,
  ) {}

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
      DefaultActions: rulesOf(deployed).at(-1)?.Actions,
    }));
    return { Listeners, NextMarker };
  }

  async describeRules(input: aws.DescribeRulesInput): Promise<aws.DescribeRulesOutput> {
    this.admit();
    const byArn = (arn: string): aws.Rule | undefined =>
      [...this.account.listeners.values()].flatMap(rulesOf).find((rule) => rule.RuleArn === arn);
    const found = input.RuleArns?.length
      ? each(input.RuleArns, 'Rule', byArn)
      : rulesOf(this.listener(input.ListenerArn) ?? notFound('Listener'));
    const [Rules, NextMarker] = page(found, input);
    return { Rules, NextMarker };
  }

  async describeTargetHealth(
    input: aws.DescribeTargetHealthInput,
  ): Promise<aws.DescribeTargetHealthOutput> {
    this.admit();
    const group = this.account.groups.get(input.TargetGroupArn ?? '') ?? notFound('TargetGroup');
    const listed = group.listed();
    const asked = input.Targets?.length
      ? input.Targets.map(
          ({ Id = '', Port }) =>
            listed.find(({ id }) => id === Id) ?? { id: Id, port: Port, state: 'unused' as const },
        )
      : listed;
    return {
      TargetHealthDescriptions: asked.map(({ id, port, state }) => ({
        Target: { Id: id, Port: port },
        TargetHealth: HEALTH[state],
      })),
    };
  }

  private admit(): void {
    const now = this.world.clock.now();
    this.tokens = Math.min(BUCKET_SIZE, this.tokens + (now - this.filledAt) * REFILL_PER_MS);
    this.filledAt = now;
    if (this.world.settings.awsThrottled || this.tokens < 1) {
      throw new Elbv2Error('Throttling', 'Rate exceeded');
    }
    this.tokens--;
  }

  private groupsFor({
    TargetGroupArns,
    Names,
    LoadBalancerArn,
  }: aws.DescribeTargetGroupsInput): TargetGroup[] {
    const { account } = this;
    if (TargetGroupArns?.length)
      return each(TargetGroupArns, 'TargetGroup', (arn) => account.groups.get(arn));
    const all = [...account.groups.values()];
    if (Names?.length)
      return each(Names, 'TargetGroup', (name) => all.find(({ plan }) => plan.name === name));
    if (!LoadBalancerArn) return all;
    const balancer = this.listenersOf(LoadBalancerArn)[0]?.balancerArn;
    return all.filter((group) => account.balancerUsing(group) === balancer);
  }

  private listener(arn: string | undefined): DeployedListener | undefined {
    return [...this.account.listeners.values()].find((listener) => listener.arn === arn);
  }

  private listenersOf(balancer: string | undefined): DeployedListener[] {
    const found = [...this.account.listeners.values()].filter((l) => l.balancerArn === balancer);
    return found.length > 0 ? found : notFound('LoadBalancer');
  }
}

import type { Aws } from '@sluice/metric-providers';
import { Elbv2Error, type Elbv2Action, type Elbv2Client } from '@sluice/routers';
import { RequestFailed } from '@sluice/util';
import { setTimeout as sleep } from 'node:timers/promises';
import { failure, ok, warning, type Finding } from './findings';

/** These calls are outside the workers' budget, so a long list is read slowly. */
const PAGE_GAP_MS = 500;
const TIMEOUT_MS = 5000;
const IDENTITY = "the role that Sluice runs as, and check AWS_REGION and the role's credentials";

/** Tries each action once. `bound` has the rollout of each target group that one relies on. */
export async function* checkElbv2(
  client: Elbv2Client,
  bound: ReadonlyMap<string, string>,
): AsyncGenerator<Finding, undefined, undefined> {
  const groups = yield* attempt('DescribeTargetGroups', () => listGroups(client));
  if (!groups) return yield untried('the other actions need a target group');
  for (const [arn, rollout] of bound) {
    if (groups.has(arn)) continue;
    yield failure(
      `the target group ${arn} of ${rollout} is not in this account and region`,
      "give Sluice the load balancer's AWS_REGION and account, or delete the stale TargetGroupBinding",
    );
  }
  const TargetGroupArn = [...bound.keys(), ...groups.keys()].find((arn) => groups.get(arn));
  if (!TargetGroupArn) return yield untried('no target group is on a load balancer');
  yield* attempt('DescribeTargetHealth', () => client.describeTargetHealth({ TargetGroupArn }));
  const found = yield* attempt('DescribeListeners', () =>
    client.describeListeners({ LoadBalancerArn: groups.get(TargetGroupArn) }),
  );
  const ListenerArn = found?.Listeners?.[0]?.ListenerArn;
  if (!ListenerArn) return yield untried('DescribeRules needs a listener');
  yield* attempt('DescribeRules', () => client.describeRules({ ListenerArn, PageSize: 1 }));
}

export async function checkCloudWatch(aws: Aws): Promise<Finding> {
  const now = Date.now();
  const constant = {
    StartTime: new Date(now - 300_000),
    EndTime: new Date(now),
    MetricDataQueries: [{ Id: 'doctor', Expression: 'TIME_SERIES(1)', Period: 60 }],
  };
  try {
    await aws.getMetricData(constant, AbortSignal.timeout(TIMEOUT_MS));
    return ok('cloudwatch:GetMetricData works');
  } catch (error) {
    if (!(error instanceof RequestFailed)) throw error;
    return failure(error.message, `allow cloudwatch:GetMetricData to ${IDENTITY}`);
  }
}

/** The load balancer of each target group, if it has one. */
async function listGroups(client: Elbv2Client): Promise<ReadonlyMap<string, string | undefined>> {
  const groups = new Map<string, string | undefined>();
  for (let Marker: string | undefined; ; await sleep(PAGE_GAP_MS)) {
    const page = await client.describeTargetGroups({ PageSize: 400, Marker });
    for (const { TargetGroupArn = '', LoadBalancerArns } of page.TargetGroups ?? [])
      groups.set(TargetGroupArn, LoadBalancerArns?.[0]);
    Marker = page.NextMarker;
    if (!Marker) return groups;
  }
}

async function* attempt<Reply>(
  action: Elbv2Action,
  call: () => Promise<Reply>,
): AsyncGenerator<Finding, Reply | undefined> {
  try {
    const reply = await call();
    yield ok(`elasticloadbalancing:${action} works`);
    return reply;
  } catch (error) {
    if (!(error instanceof Elbv2Error)) throw error;
    yield failure(error.message, mendOf(error, action));
    return undefined;
  }
}

function mendOf(error: Elbv2Error, action: Elbv2Action): string {
  if (error.isThrottle) return "try again, and find what else uses up the account's rate";
  if (error.code === 'Unreachable')
    return 'let Sluice reach the ELBv2 API, and check AWS_REGION and AWS_ENDPOINT_URL';
  return `allow elasticloadbalancing:${action} to ${IDENTITY}`;
}

function untried(why: string): Finding {
  return warning(`not every action was tried: ${why}`, 'run this again once Sluice can see one');
}

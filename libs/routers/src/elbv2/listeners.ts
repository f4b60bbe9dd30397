// From target groups to their load balancers, listeners and rules, with only the fields that matter.
import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import { fingerprint } from '@sluice/domain';
import type { HeaderTest } from '../route';
import { Elbv2Error } from './client';
import type { Elbv2Reader } from './reader';
import type { Dated, Freshness } from './shared-question';

const PageSize = 400;
const MAX_ARNS = 20;

/** Enough to know where to look. Nothing is confirmed on the strength of it. */
export const DISCOVERY: Freshness = { since: 0, withinMs: 3_600_000 };
export const ANEW: Freshness = { since: Infinity, withinMs: 0 };

export interface Listener {
  readonly arn: string;
  readonly port: number;
  readonly balancer: string;
}

export interface Rule {
  readonly arn: string;
  readonly forward: readonly { readonly group: string; readonly weight: number }[];
  /** Absent for the default rule. */
  readonly priority?: number | undefined;
  /** The header values that it matches on, with the names in lower case. */
  readonly tests: readonly HeaderTest[];
}

export async function balancersOf(
  reader: Elbv2Reader,
  groups: readonly string[],
  freshness: Freshness,
): Promise<ReadonlySet<string>> {
  const balancers: string[] = [];
  for (let start = 0; start < groups.length; start += MAX_ARNS) {
    const TargetGroupArns = groups.slice(start, start + MAX_ARNS);
    const read = (): Promise<Dated<readonly string[]>> =>
      reader.pages(
        (client, Marker) => client.describeTargetGroups({ TargetGroupArns, Marker }),
        (page) => (page.TargetGroups ?? []).flatMap((group) => group.LoadBalancerArns?.[0] ?? []),
      );
    const key = `elbv2 balancers ${fingerprint(TargetGroupArns)}`;
    const allAttached = ({ length }: readonly string[]): boolean =>
      length === TargetGroupArns.length;
    balancers.push(...(await reader.shared(key, freshness, read, allAttached)).value);
  }
  return new Set(balancers);
}

export async function listenersOf(
  reader: Elbv2Reader,
  balancer: string,
  freshness: Freshness,
): Promise<readonly Listener[]> {
  const { value } = await reader.shared(`elbv2 listeners ${balancer}`, freshness, () =>
    reader.pages(
      (client, Marker) => client.describeListeners({ LoadBalancerArn: balancer, PageSize, Marker }),
      ({ Listeners = [] }) =>
        Listeners.map(({ ListenerArn: arn = '', Port: port = 0 }) => ({ arn, port, balancer })),
    ),
  );
  return value;
}

export async function rulesOn(
  reader: Elbv2Reader,
  { arn, balancer }: Listener,
  freshness: Freshness,
): Promise<Dated<readonly Rule[]>> {
  try {
    return await reader.shared(`elbv2 listener rules ${arn}`, freshness, () =>
      reader.pages(
        (client, Marker) => client.describeRules({ ListenerArn: arn, PageSize, Marker }),
        ({ Rules = [] }) => Rules.map(ruleOf),
      ),
    );
  } catch (error) {
    if (error instanceof Elbv2Error && error.code === 'ListenerNotFound')
      await listenersOf(reader, balancer, ANEW);
    throw error;
  }
}

function ruleOf({ RuleArn = '', Priority, Actions = [], Conditions = [] }: aws.Rule): Rule {
  // Authentication may come first.
  const action = Actions.find(({ Type }) => Type === 'forward');
  const groups = action?.ForwardConfig?.TargetGroups ?? [
    { TargetGroupArn: action?.TargetGroupArn },
  ];
  return {
    arn: RuleArn,
    forward: groups.map(({ TargetGroupArn: group = '', Weight: weight = 1 }) => ({
      group,
      weight,
    })),
    priority: Number(Priority) || undefined,
    tests: Conditions.flatMap(({ HttpHeaderConfig: config = {} }) =>
      [...(config.Values ?? []), ...(config.RegexValues ?? [])].map((value) => ({
        name: config.HttpHeaderName?.toLowerCase() ?? '',
        value,
      })),
    ),
  };
}

import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import { LANES, markedWeights } from '@sluice/domain';
import type { Lane, RuleSeen, RulesReading, Split, Weights } from '@sluice/domain';
import type { Elbv2Reader } from './reader';

export interface Expectation {
  readonly split: Split;
  /** The ARNs of each lane's target groups. */
  readonly groups: Readonly<Record<Lane, readonly string[]>>;
  /** How many routes split between them. Each has a pair of target groups of its own. */
  readonly routes: number;
  /** Lanes that something else reaches too, so that a rule for one of them alone is not ours. */
  readonly reached: readonly Lane[];
}

/** A header route names both lanes as well, which tells its rule from those of other Ingresses. */
export function headerWeights({ headers }: Split): Weights {
  return headers?.lane === 'a' ? { a: 100, b: 0 } : { a: 0, b: 100 };
}

/** Whether every rule that names a lane, on every listener, shows the split. */
export async function readRules(reader: Elbv2Reader, expected: Expectation): Promise<RulesReading> {
  const groups = LANES.flatMap((lane) => expected.groups[lane]);
  const rules: RuleSeen[] = [];
  const pairs = new Set<string>();
  for (const balancer of await reader.balancersOf(groups)) {
    for (const listener of await reader.listeners(balancer)) {
      const { Port: port = 0 } = listener;
      for (const rule of await reader.rules(listener)) {
        const { lanes, weights, pair } = forwardOf(rule, expected);
        if (lanes.length < 2 && lanes.every((lane) => expected.reached.includes(lane))) continue;
        const isWeighted = lanes.length === 2 && isSame(weights, markedWeights(expected.split));
        if (isWeighted) pairs.add(pair);
        else if (!isHeaderRule(rule, weights, expected.split)) {
          return { applied: false, where: `listener ${port}`, shows: weights };
        }
        rules.push({ arn: rule.RuleArn ?? '', listener: port, weights });
      }
    }
  }
  if (pairs.size >= expected.routes)
    return { applied: true, evidence: [{ kind: 'elbv2-rules', rules }] };
  reader.forget(groups);
  return { applied: false, where: 'the load balancer', shows: 'has no rule for both lanes yet' };
}

function forwardOf(
  rule: aws.Rule,
  { groups }: Expectation,
): { lanes: Lane[]; weights: Weights; pair: string } {
  // Authentication may come first.
  const forward = rule.Actions?.find(({ Type }) => Type === 'forward');
  const all = forward?.ForwardConfig?.TargetGroups ?? [{ TargetGroupArn: forward?.TargetGroupArn }];
  const on = (lane: Lane): aws.TargetGroupTuple[] =>
    all.filter(({ TargetGroupArn = '' }) => groups[lane].includes(TargetGroupArn));
  const weightOf = (lane: Lane): number =>
    on(lane).reduce((sum, { Weight = 1 }) => sum + Weight, 0);
  return {
    lanes: LANES.filter((lane) => on(lane).length > 0),
    weights: { a: weightOf('a'), b: weightOf('b') },
    pair: LANES.map((lane) => on(lane)[0]?.TargetGroupArn).join(),
  };
}

function isHeaderRule({ Conditions = [] }: aws.Rule, weights: Weights, split: Split): boolean {
  const { headers } = split;
  if (!headers || LANES.some((lane) => (lane === headers.lane) !== weights[lane] > 0)) return false;
  const names = Conditions.map((condition) =>
    condition.HttpHeaderConfig?.HttpHeaderName?.toLowerCase(),
  );
  return headers.routes.some(({ matches }) =>
    matches.every(({ header }) => names.includes(header.toLowerCase())),
  );
}

function isSame(left: Weights, right: Weights): boolean {
  return left.a === right.a && left.b === right.b;
}

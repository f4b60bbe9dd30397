// From a listener's rules as the ELBv2 API shows them to the routes that requests follow.
import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import {
  ANY_PATH,
  headerTest,
  otherCondition,
  textMatch,
  type AlbRoute,
  type GroupPlan,
  type HeaderTest,
  type TextMatch,
} from '@sluice/lab-world';

type Action = Pick<AlbRoute, 'legs' | 'stickyMs' | 'renews' | 'status'>;

export function routesOf(
  rules: readonly aws.Rule[],
  balancer: string,
  planOf: (group: string) => GroupPlan | undefined,
): AlbRoute[] {
  const rank = ({ Priority }: aws.Rule): number => Number(Priority) || Infinity;
  return rules
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((rule) => {
      const { Conditions: conditions = [], Actions = [], IsDefault } = rule;
      const action = actionOf(Actions.at(-1) ?? { Type: 'fixed-response' }, planOf);
      // The stand-in answers so by itself.
      if (IsDefault && action.status === 404) return [];
      const valuesOf = (field: string): string[] | undefined => {
        const found = conditions.find(({ Field }) => Field === field);
        return (found?.HostHeaderConfig ?? found?.PathPatternConfig ?? found)?.Values;
      };
      const paths = valuesOf('path-pattern')?.map((each) => textMatch('wildcard', each));
      return (valuesOf('host-header') ?? ['*']).map((host) => ({
        source: balancer,
        host,
        path: paths ? anyOf(paths) : ANY_PATH,
        headers: conditions.flatMap(testOf),
        conditions,
        priority: Number(rule.Priority) || undefined,
        ...action,
      }));
    });
}

function anyOf(matches: readonly TextMatch[], flags?: string): TextMatch {
  const pattern = new RegExp(matches.map((each) => each.pattern.source).join('|'), flags);
  return { pattern, example: matches[0]?.example ?? '' };
}

function testOf({ Field = '', HttpHeaderConfig: config }: aws.RuleCondition): HeaderTest[] {
  if (['host-header', 'path-pattern'].includes(Field)) return [];
  if (!config) return [otherCondition(Field)];
  const { HttpHeaderName: name = '', Values = [], RegexValues = [] } = config;
  const tests = [
    ...Values.map((value) => headerTest(name, 'wildcard', value)),
    ...RegexValues.map((value) => headerTest(name, 'regex', value)),
  ];
  return [{ name: name.toLowerCase(), ...anyOf(tests, 'i') }];
}

function actionOf(action: aws.Action, planOf: (group: string) => GroupPlan | undefined): Action {
  if (action.Type === 'redirect') return { legs: [], status: 301 };
  if (action.Type !== 'forward')
    return { legs: [], status: Number(action.FixedResponseConfig?.StatusCode) };
  const {
    TargetGroups = [{ TargetGroupArn: action.TargetGroupArn }],
    TargetGroupStickinessConfig: sticky,
  } = action.ForwardConfig ?? {};
  const legs = TargetGroups.flatMap(
    ({ TargetGroupArn: pool = '', Weight: weight = 1 }: aws.TargetGroupTuple) => {
      const group = planOf(pool);
      return group ? { lane: { service: group.service }, weight, pool, group } : [];
    },
  );
  const stickyMs = sticky?.Enabled ? (sticky.DurationSeconds ?? 0) * 1000 : undefined;
  return { legs, stickyMs, renews: true };
}

import type * as aws from '@aws-sdk/client-elastic-load-balancing-v2';
import type { AlbRoute } from './blueprint';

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
export function rulesOf(arn: string, routes: readonly AlbRoute[]): aws.Rule[] {
  const rule = (Priority: string, route: Partial<AlbRoute>): aws.Rule => ({
    RuleArn: `${arn.replace(':listener/', ':listener-rule/')}/${Priority}`,
    Priority,
    IsDefault: Priority === 'default',
    Conditions: [...(route.conditions ?? [])],
    Actions: [actionOf(route)],
  });
  const numbered = routes.filter(({ conditions }) => conditions.length > 0);
  const fallback = routes.find(({ conditions }) => conditions.length === 0);
  return [
    ...numbered.map((route, index) => rule(String(index + 1), route)),
    rule('default', fallback ?? { status: 404 }),
  ];
}

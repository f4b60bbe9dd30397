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

/** Each part is one namespace's. A rule's ARN goes with its priority, so it can come to mean another route. */
export function rulesOf(arn: string, parts: readonly (readonly AlbRoute[])[]): aws.Rule[] {
  const rule = (Priority: string, route: Partial<AlbRoute>): aws.Rule => ({
    RuleArn: `${arn.replace(':listener/', ':listener-rule/')}/${Priority}`,
    Priority,
    IsDefault: Priority === 'default',
    Conditions: [...(route.conditions ?? [])],
    Actions: [actionOf(route)],
  });
  let ahead = 0;
  const numbered = parts.flatMap((routes) => {
    const own = routes.flatMap((route) =>
      route.priority ? rule(String(ahead + route.priority), route) : [],
    );
    ahead += own.length;
    return own;
  });
  const fallback = parts.flat().find(({ priority }) => !priority);
  return [...numbered, rule('default', fallback ?? { status: 404 })];
}

import { DEFAULTS } from '../defaults';
import { type Path, quote, type Report } from '../findings';
import { LIMITS } from '../limits';
import { dnsLabel } from '../schema/common';
import type { CanaryFields, StepFields } from '../schema/rollout';
import { GATEWAY_PLUGIN, type RoutingFields } from '../schema/routing';
import type { Draft } from '../schema/validate';
import { CANARY, ROUTING } from './routing';

type Step = Draft<StepFields>;

// A rule that ALB refuses stops the load balancer controller from changing any weight.
const ALB_LIMITS = { headerName: 40, headerValue: 128 };

export function checkSteps(canary: Draft<CanaryFields>, report: Report): void {
  const routing = canary.trafficRouting;
  const maxWeight = report.readable([...ROUTING, 'maxTrafficWeight'])
    ? (routing?.maxTrafficWeight ?? DEFAULTS.maxTrafficWeight)
    : Infinity;

  canary.steps?.forEach((step = {}, index) => {
    const at = [...CANARY, 'steps', index];
    const { setWeight, setCanaryScale, setHeaderRoute } = step;
    if (Object.keys(step).length === 0) {
      const kinds = 'setWeight, pause, analysis, setCanaryScale or setHeaderRoute';
      report.error(at, `needs ${kinds} (for a pause with no end, write pause: {})`);
    }
    const [one, another] = (['setWeight', 'pause', 'analysis'] as const).filter(
      (kind) => kind in step,
    );
    if (another) {
      report.error(at, `has both ${one} and ${another}: start each step with its own "-"`);
    }
    if ((setWeight ?? 0) > maxWeight) {
      report.error([...at, 'setWeight'], `must be from 0 to ${maxWeight}`);
    }
    if ((setCanaryScale?.weight ?? 0) > LIMITS.canaryScale * maxWeight) {
      const message = `must be from 0 to ${LIMITS.canaryScale * maxWeight}`;
      report.error([...at, 'setCanaryScale', 'weight'], message);
    }
    for (const field of ['setCanaryScale', 'setHeaderRoute'] as const) {
      if (step[field] && !routing && report.readable(ROUTING)) {
        report.error([...at, field], 'needs trafficRouting');
      }
    }
    if (setCanaryScale) checkScale(setCanaryScale, [...at, 'setCanaryScale'], report);
    if (setHeaderRoute && routing) {
      checkHeaderRoute(setHeaderRoute, routing, [...at, 'setHeaderRoute'], report);
    }
  });
}

function checkScale(scale: NonNullable<Step['setCanaryScale']>, at: Path, report: Report): void {
  const [winner, ...losers] = (['matchTrafficWeight', 'replicas', 'weight'] as const).filter(
    (field) => (scale[field] ?? false) !== false,
  );
  if (!winner) report.warn(at, 'sets no size, and so acts as matchTrafficWeight: true');
  for (const field of losers) report.warn([...at, field], `has no effect beside ${winner}`);
}

function checkHeaderRoute(
  { name, match = [] }: NonNullable<Step['setHeaderRoute']>,
  { alb, istio, plugins, managedRoutes = [] }: Draft<RoutingFields>,
  at: Path,
  report: Report,
): void {
  const gateway = plugins?.[GATEWAY_PLUGIN];
  const viaGateway = gateway?.httpRoute || gateway?.httpRoutes?.some((r) => r?.useHeaderRoutes);
  if (!alb && !istio && !viaGateway && report.readable(ROUTING)) {
    report.error(at, 'needs an alb or istio router, or an HTTPRoute with useHeaderRoutes');
  }
  const listed = managedRoutes.some((route) => route?.name === name);
  if (name && !listed && report.readable([...ROUTING, 'managedRoutes'])) {
    report.error([...at, 'name'], `${quote(name)} is not in trafficRouting.managedRoutes`);
  }
  if (!alb) return;

  const [issue] = dnsLabel.safeParse(name).error?.issues ?? [];
  if (issue) report.error([...at, 'name'], `names an Ingress backend, so it ${issue.message}`);
  match.forEach(({ headerName = '', headerValue } = {}, index) => {
    const path = [...at, 'match', index];
    if (headerValue?.exact === undefined) {
      report.error([...path, 'headerValue'], 'must be exact with an alb router');
    }
    const written = { headerName, headerValue: headerValue?.exact ?? '' };
    for (const field of ['headerName', 'headerValue'] as const) {
      if (written[field].length <= ALB_LIMITS[field]) continue;
      report.error([...path, field], `must have at most ${ALB_LIMITS[field]} characters on an ALB`);
    }
  });
}

import { DEFAULTS } from '../defaults';
import { type Path, quote, type Report } from '../findings';
import type { CanaryFields } from '../schema/rollout';
import { GATEWAY_PLUGIN, type RoutingFields } from '../schema/routing';
import type { Draft } from '../schema/validate';
import { checkDistinct, type Named } from './distinct';

export const CANARY = ['spec', 'strategy', 'canary'];
export const ROUTING = [...CANARY, 'trafficRouting'];

/** An ALB takes up to 999, and a repeated weight is written as a multiple. */
const LARGEST_ALB_WEIGHT = 100;
const ONCE = 'list it once';

type Routing = Draft<RoutingFields>;

export function checkRouting(
  canary: Draft<CanaryFields>,
  namespace: string | undefined,
  report: Report,
): void {
  const routing = canary.trafficRouting;
  if (!routing) return;
  const { alb, nginx, istio, maxTrafficWeight } = routing;
  const gateway = routing.plugins?.[GATEWAY_PLUGIN];
  if (!alb && !nginx && !istio && !gateway) {
    report.error(ROUTING, `needs a router: alb, nginx, istio or the plugin ${GATEWAY_PLUGIN}`);
    return;
  }

  if (nginx || (!canary.pingPong && (alb || gateway || !istio?.destinationRule))) {
    const excused = [
      [...CANARY, 'pingPong'],
      [...ROUTING, 'istio', 'destinationRule'],
    ];
    for (const field of ['stableService', 'canaryService'] as const) {
      if (canary[field] || !excused.every((path) => report.readable(path))) continue;
      report.error([...CANARY, field], 'is required by this trafficRouting');
    }
  }
  if (canary.pingPong && !alb && !istio && !gateway) {
    report.error([...CANARY, 'pingPong'], 'needs an alb, istio or Gateway API router');
  }
  if (maxTrafficWeight !== undefined && !nginx && !gateway) {
    report.error([...ROUTING, 'maxTrafficWeight'], 'needs an nginx or Gateway API router');
  } else if (alb && (maxTrafficWeight ?? 0) > LARGEST_ALB_WEIGHT) {
    const message = `must be at most ${LARGEST_ALB_WEIGHT} with an ALB`;
    report.error([...ROUTING, 'maxTrafficWeight'], message);
  }
  const routes = (routing.managedRoutes ?? []).flatMap((route, index): Named[] => [
    [[...ROUTING, 'managedRoutes', index, 'name'], route?.name],
  ]);
  checkDistinct(routes, ONCE, report);

  if (alb) {
    checkTargets('alb', ['ingress', alb.ingress], ['ingresses', alb.ingresses], report);
    if (canary.pingPong && !alb.rootService) {
      report.error([...ROUTING, 'alb', 'rootService'], 'is required with pingPong');
    }
  }
  checkNginx(routing, canary.dynamicStableScale === true, report);
  checkIstio(routing, namespace, report);
  checkGateway(routing, namespace, report);
}

/** A router names its objects in a singular field or in a plural one. */
function checkTargets(
  router: string,
  [one, name]: readonly [string, string | undefined],
  [many, names = []]: readonly [string, readonly (string | undefined)[] | undefined],
  report: Report,
): void {
  const at = [...ROUTING, router];
  if (name && names.length > 0) report.error(at, `takes ${one} or ${many}, not both`);
  if (!name && names.length === 0) report.error(at, `needs ${one} or ${many}`);
  const listed = Array.from(names, (each, index): Named => [[...at, many, index], each]);
  checkDistinct(listed, ONCE, report);
}

function checkNginx({ nginx }: Routing, shrinksStable: boolean, report: Report): void {
  if (!nginx) return;
  const { stableIngress, stableIngresses } = nginx;
  checkTargets(
    'nginx',
    ['stableIngress', stableIngress],
    ['stableIngresses', stableIngresses],
    report,
  );
  const prefix = `${nginx.annotationPrefix || DEFAULTS.nginxPrefix}/`;
  for (const field of ['additionalIngressAnnotations', 'canaryIngressAnnotations'] as const) {
    for (const [key, value] of Object.entries(nginx[field] ?? {})) {
      const path = [...ROUTING, 'nginx', field, key];
      const name = key.startsWith(prefix) ? key.slice(prefix.length) : key;
      if (field === 'canaryIngressAnnotations' && name === key) continue;
      if (name.includes('/')) {
        report.error(path, 'has a prefix of its own: move it to canaryIngressAnnotations');
      } else if (['canary', 'canary-weight', 'canary-weight-total'].includes(name)) {
        report.warn(path, 'has no effect: Sluice sets this annotation');
      } else if (name === 'affinity-canary-behavior' && value === 'legacy' && shrinksStable) {
        report.error(
          path,
          'keeps clients with a cookie on the stable pods, which dynamicStableScale removes',
        );
      }
    }
  }
}

function checkIstio({ istio }: Routing, namespace: string | undefined, report: Report): void {
  if (!istio) return;
  const at = [...ROUTING, 'istio'];
  const one = istio.virtualService?.name;
  const many = Array.from(istio.virtualServices ?? [], (each) => each?.name);
  const bare = many.map((name) => name?.split('.')[0]);
  checkTargets('istio', ['virtualService', one], ['virtualServices', bare], report);

  // Argo reads `name.namespace`.
  const references: Named[] = [
    [[...at, 'virtualService', 'name'], one],
    ...many.map((name, index): Named => [[...at, 'virtualServices', index, 'name'], name]),
  ];
  for (const [path, name] of references) {
    checkNamespace(path, 'a VirtualService', name?.split('.')[1], namespace, report);
  }
  const { stableSubsetName, canarySubsetName } = istio.destinationRule ?? {};
  checkDistinct(
    [
      [[...at, 'destinationRule', 'stableSubsetName'], stableSubsetName],
      [[...at, 'destinationRule', 'canarySubsetName'], canarySubsetName],
    ],
    'each role needs its own subset',
    report,
  );
}

function checkGateway({ plugins }: Routing, namespace: string | undefined, report: Report): void {
  const gateway = plugins?.[GATEWAY_PLUGIN];
  if (!gateway) return;
  const at = [...ROUTING, 'plugins', GATEWAY_PLUGIN];
  const routes: Named[] = [
    [[...at, 'httpRoute'], gateway.httpRoute],
    ...Array.from(gateway.httpRoutes ?? [], (route, index): Named => [
      [...at, 'httpRoutes', index, 'name'],
      route?.name,
    ]),
  ];
  if (!routes.some(([, name]) => name)) report.error(at, 'needs httpRoute or httpRoutes');
  checkDistinct(routes, ONCE, report);
  checkNamespace([...at, 'namespace'], 'an HTTPRoute', gateway.namespace, namespace, report);
}

function checkNamespace(
  path: Path,
  what: string,
  named: string | undefined,
  own: string | undefined,
  report: Report,
): void {
  if (!named || named === own) return;
  const refusal = `Sluice does not implement ${what} in another namespace`;
  if (own) report.error(path, `${refusal}: the Rollout is in ${quote(own)}`);
  else report.warn(path, `${refusal}, so this Rollout must be applied in ${quote(named)}`);
}

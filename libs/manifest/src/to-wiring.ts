import type { AlbRouter, GatewayRouter, IstioRouter, NginxRouter, Wiring } from '@sluice/domain';
import { DEFAULTS } from './defaults';
import { defined } from './json';
import type { SpecFields } from './schema/rollout';
import { GATEWAY_PLUGIN, type RoutingFields } from './schema/routing';

// Names fall back with `||`, because an empty one is an absent one.

export function toWiring({ canary = {}, blueGreen }: SpecFields['strategy']): Wiring {
  if (blueGreen) {
    const { activeService, previewService } = blueGreen;
    return defined({
      kind: 'blueGreen',
      activeService,
      previewService: previewService || undefined,
    });
  }
  const services = defined({
    stableService: canary.stableService || undefined,
    canaryService: canary.canaryService || undefined,
  });
  const routing = canary.trafficRouting;
  if (!routing) return { kind: 'basic', ...services };
  return defined({
    kind: 'routed',
    ...services,
    pingPong: canary.pingPong,
    routers: [
      ...albRouters(routing, services.stableService),
      ...nginxRouters(routing),
      ...istioRouters(routing),
      ...gatewayRouters(routing),
    ],
    maxWeight: routing.maxTrafficWeight ?? DEFAULTS.maxTrafficWeight,
    managedRoutes: (routing.managedRoutes ?? []).map(({ name }) => name),
  });
}

function oneOrMany<T>(one: T | undefined, many: readonly T[] = []): readonly T[] {
  return one ? [one, ...many] : many;
}

function albRouters({ alb }: RoutingFields, stableService: string | undefined): AlbRouter[] {
  const action = alb?.rootService || stableService;
  if (!alb || !action) return [];
  const { enabled, durationSeconds = 0 } = alb.stickinessConfig ?? {};
  return oneOrMany(alb.ingress, alb.ingresses).map((ingress) => ({
    kind: 'alb',
    ingress,
    action,
    servicePort: alb.servicePort,
    annotationPrefix: alb.annotationPrefix || DEFAULTS.albPrefix,
    stickinessSeconds: enabled ? durationSeconds : 0,
  }));
}

function nginxRouters({ nginx = {} }: RoutingFields): NginxRouter[] {
  const annotationPrefix = nginx.annotationPrefix || DEFAULTS.nginxPrefix;
  const prefixed = (key: string): string =>
    key.startsWith(`${annotationPrefix}/`) ? key : `${annotationPrefix}/${key}`;
  const owned = ['canary', 'canary-weight', 'canary-weight-total'].map(prefixed);
  const extras = [
    ...Object.entries(nginx.additionalIngressAnnotations ?? {}).map(
      ([key, value]) => [prefixed(key), value] as const,
    ),
    ...Object.entries(nginx.canaryIngressAnnotations ?? {}),
  ];
  return oneOrMany(nginx.stableIngress, nginx.stableIngresses).map((stableIngress) => ({
    kind: 'nginx',
    stableIngress,
    annotationPrefix,
    annotations: Object.fromEntries(extras.filter(([key]) => !owned.includes(key))),
  }));
}

function istioRouters({ istio = {} }: RoutingFields): IstioRouter[] {
  const rule = istio.destinationRule;
  return oneOrMany(istio.virtualService, istio.virtualServices).map(
    ({ name, routes = [], tlsRoutes = [], tcpRoutes = [] }) =>
      defined({
        kind: 'istio',
        virtualService: name.replace(/\..*/, ''),
        routes,
        tlsRoutes: tlsRoutes.map((route) => ({ sniHosts: [], ...route })),
        tcpRoutes,
        destinationRule: rule && {
          name: rule.name,
          stableSubset: rule.stableSubsetName,
          canarySubset: rule.canarySubsetName,
        },
      }),
  );
}

function gatewayRouters({ plugins }: RoutingFields): GatewayRouter[] {
  const { httpRoute, httpRoutes } = plugins?.[GATEWAY_PLUGIN] ?? {};
  const only = httpRoute ? { name: httpRoute, useHeaderRoutes: true } : undefined;
  return oneOrMany<{ name: string; useHeaderRoutes?: boolean }>(only, httpRoutes).map(
    ({ name, useHeaderRoutes = false }) => ({
      kind: 'gateway',
      httpRoute: name,
      useHeaderRoutes,
    }),
  );
}

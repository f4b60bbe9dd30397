// The route objects that a Rollout's `trafficRouting` names.
import { lanesOf, type RoutedWiring, type Wiring } from '@sluice/domain';
import type { AlbRouter, GatewayRouter, IstioRouter, NginxRouter } from '@sluice/routers';
import { backendsOf } from './backends';
import type { Draft } from './draft';
import type { Shape } from './shapes';

const WHY = 'which trafficRouting names';

type ModelledRouter = AlbRouter | NginxRouter | IstioRouter | GatewayRouter;

export function routersOf(wiring: Wiring): readonly ModelledRouter[] {
  return wiring.kind === 'routed' ? (wiring.routers as readonly ModelledRouter[]) : [];
}

/** A host of its own for each made-up route, so that none hides another. */
const hostFor = (name: string): string => `${name}.rehearsal.example`;

export function portOf(draft: Draft, service: string): number {
  return draft.get('Service', service)?.spec.ports?.[0]?.port ?? 80;
}

export function ingressTo(
  name: string,
  ingressClassName: string,
  service: { name: string; port: { name?: string; number?: number } },
): Shape<'Ingress'> {
  const paths = [{ path: '/', pathType: 'Prefix', backend: { service } }];
  const rules = [{ host: hostFor(name), http: { paths } }];
  return { metadata: { name }, spec: { ingressClassName, rules } };
}

export function prepareManagedRoutes(draft: Draft): void {
  const { wiring } = draft.spec;
  if (wiring.kind !== 'routed') return;
  for (const router of routersOf(wiring)) prepare(draft, wiring, router);
}

function prepare(draft: Draft, wiring: RoutedWiring, router: ModelledRouter): void {
  const { a: stable, b: canary } = lanesOf(wiring, router);
  const weighted = <Leg>(leg: (service: string) => Leg): (Leg & { weight: number })[] => [
    { ...leg(stable), weight: 100 },
    { ...leg(canary), weight: 0 },
  ];
  switch (router.kind) {
    case 'alb': {
      if (draft.take('Ingress', router.ingress)) return;
      const backend = { name: router.action, port: { name: 'use-annotation' } };
      const ingress = ingressTo(router.ingress, 'alb', backend);
      ingress.metadata.annotations = { [`${router.annotationPrefix}/target-type`]: 'ip' };
      return void draft.makeUp('Ingress', ingress, WHY);
    }
    case 'nginx': {
      if (draft.take('Ingress', router.stableIngress)) return;
      const backend = { name: stable, port: { number: portOf(draft, stable) } };
      return void draft.makeUp('Ingress', ingressTo(router.stableIngress, 'nginx', backend), WHY);
    }
    case 'gateway': {
      const { httpRoute: name } = router;
      if (draft.take('HTTPRoute', name)) return;
      const backendRefs = weighted((service) => ({ name: service, port: portOf(draft, service) }));
      const parentRefs = [{ name: 'made-up' }];
      const spec = { parentRefs, hostnames: [hostFor(name)], rules: [{ backendRefs }] };
      return void draft.makeUp('HTTPRoute', { metadata: { name }, spec }, WHY);
    }
    case 'istio': {
      const given = draft.take('VirtualService', router.virtualService);
      const host = prepareSubsets(draft, router, given);
      if (given) return;
      const route = weighted((lane) => ({
        destination: host ? { host, subset: lane.split('/')[1] } : { host: lane },
      }));
      return void draft.makeUp('VirtualService', virtualService(router, route), WHY);
    }
  }
}

/** Gives the Service that the router's subsets divide, if it has subsets. */
function prepareSubsets(
  draft: Draft,
  { destinationRule }: IstioRouter,
  object: Shape<'VirtualService'> | undefined,
): string | undefined {
  if (!destinationRule) return undefined;
  const { name, stableSubset, canarySubset } = destinationRule;
  const given = draft.take('DestinationRule', name);
  if (given) return given.spec.host;
  const backends = object ? backendsOf({ kind: 'VirtualService', object }) : [];
  const [first] = draft.all('Service');
  const host =
    backends.find(({ subset }) => subset === stableSubset)?.service ?? first?.metadata.name ?? name;
  const labels = (draft.get('Service', host) ?? first)?.spec.selector;
  const subsets = [stableSubset, canarySubset].map((subset) => ({ name: subset, labels }));
  draft.makeUp('DestinationRule', { metadata: { name }, spec: { host, subsets } }, WHY);
  return host;
}

function virtualService(
  { virtualService: name, routes, tlsRoutes, tcpRoutes }: IstioRouter,
  route: { destination: { host: string; subset?: string } }[],
): Shape<'VirtualService'> {
  const isImplied = routes.length + tlsRoutes.length + tcpRoutes.length === 0;
  // All but the last have a path, so that each gets requests.
  const http = (isImplied ? ['primary'] : routes).map((each, index, all) => ({
    name: each,
    ...(index < all.length - 1 && { match: [{ uri: { prefix: `/route-${index + 1}/` } }] }),
    route,
  }));
  const streams = (matches: readonly object[]): { route: typeof route }[] | undefined =>
    matches.length > 0 ? matches.map((match) => ({ match: [match], route })) : undefined;
  const spec = { hosts: [hostFor(name)], http, tls: streams(tlsRoutes), tcp: streams(tcpRoutes) };
  return { metadata: { name }, spec };
}

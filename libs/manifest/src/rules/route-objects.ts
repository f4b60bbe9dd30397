import { type IstioRouter, lanesOf, type RoutedWiring, type Router } from '@sluice/domain';
import { quote } from '../findings';
import type { Input } from '../input';
import type { NeighbourSpec } from '../schema/neighbours';
import type { Sound } from './neighbours';

/** Checks that the Ingresses and routes in the input have what a Rollout's routers look for. */
export function checkRouteObjects(rollout: Sound, input: Input): void {
  const { wiring } = rollout.spec;
  if (wiring.kind !== 'routed') return;
  for (const router of wiring.routers) checkRouter(router, wiring, rollout, input);
}

function checkRouter(router: Router, wiring: RoutedWiring, rollout: Sound, input: Input): void {
  const { document } = rollout;
  const { a: stable, b: canary } = lanesOf(wiring, router);
  const needs = `Rollout ${rollout.name} needs`;
  switch (router.kind) {
    case 'alb': {
      const ingress = input.read('Ingress', router.ingress, document);
      if (!ingress || hasBackend(ingress.spec, router.action, 'use-annotation')) return;
      const message = `${needs} a backend ${router.action} with the port name use-annotation`;
      return ingress.report.error(['spec', 'rules'], message);
    }
    case 'nginx': {
      const ingress = input.read('Ingress', router.stableIngress, document);
      if (!ingress || hasBackend({ rules: ingress.spec.rules }, stable)) return;
      return ingress.report.error(['spec', 'rules'], `${needs} a path to the Service ${stable}`);
    }
    case 'gateway': {
      const route = input.read('HTTPRoute', router.httpRoute, document);
      const splits = route?.spec.rules.some(({ backendRefs }) =>
        [stable, canary].every((lane) => backendRefs.some(({ name }) => name === lane)),
      );
      if (!route || splits) return;
      const message = `${needs} a rule with both ${stable} and ${canary} in its backendRefs`;
      return route.report.error(['spec', 'rules'], message);
    }
    case 'istio':
      return checkIstio(router, wiring.managedRoutes, rollout, input);
  }
}

function hasBackend(ingress: NeighbourSpec<'Ingress'>, name: string, port?: string): boolean {
  const paths = ingress.rules.flatMap(({ http }) => http?.paths ?? []);
  return [ingress.defaultBackend, ...paths.map(({ backend }) => backend)].some(
    (each) => each?.service.name === name && (!port || each.service.port?.name === port),
  );
}

function checkIstio(
  router: IstioRouter,
  managed: readonly string[],
  { name, document }: Sound,
  input: Input,
): void {
  const missing = (wanted: readonly string[], present: readonly { name?: string }[]): string[] =>
    wanted.filter((each) => !present.some((other) => other.name === each));

  const service = input.read('VirtualService', router.virtualService, document);
  const { routes, tlsRoutes, tcpRoutes, destinationRule } = router;
  const http = service?.spec.http ?? [];
  const streams = tlsRoutes.length + tcpRoutes.length;
  // As in Argo, names are not looked for in a VirtualService that has only TLS or TCP routes.
  for (const route of http.length > 0 || streams === 0 ? missing(routes, http) : []) {
    service?.report.error(['spec', 'http'], `Rollout ${name} needs a route named ${quote(route)}`);
  }
  const own = http.filter((route) => !managed.includes(route.name ?? ''));
  if (routes.length + streams === 0 && own.length > 1) {
    service?.report.error(
      ['spec', 'http'],
      `has several routes, so Rollout ${name} must name its own`,
    );
  }

  if (!destinationRule) return;
  const rule = input.read('DestinationRule', destinationRule.name, document);
  const { stableSubset, canarySubset } = destinationRule;
  for (const subset of missing([stableSubset, canarySubset], rule?.spec.subsets ?? [])) {
    rule?.report.error(['spec', 'subsets'], `Rollout ${name} needs a subset named ${subset}`);
  }
}

// Where the three kinds of route send requests.
import { isObject } from '@sluice/lab-world';
import type { Shape } from './shapes';

export const ROUTE_KINDS = ['Ingress', 'HTTPRoute', 'VirtualService'] as const;

export type RouteObject = {
  [K in (typeof ROUTE_KINDS)[number]]: { readonly kind: K; readonly object: Shape<K> };
}[(typeof ROUTE_KINDS)[number]];

export interface Backend {
  readonly service: string;
  readonly port?: number | string;
  readonly subset?: string;
}

interface Routes {
  all<K extends RouteObject['kind']>(kind: K): Shape<K>[];
}

type Destination = NonNullable<
  NonNullable<Shape<'VirtualService'>['spec']['http']>[number]['route']
>[number]['destination'];

export const routesIn = (objects: Routes): RouteObject[] =>
  ROUTE_KINDS.flatMap((kind) =>
    objects.all(kind).map((object) => ({ kind, object }) as RouteObject),
  );

export const describeRoute = ({ kind, object }: RouteObject): string =>
  `${kind} ${object.metadata.name}`;

export function destinationsOf({ spec }: Shape<'VirtualService'>): Destination[] {
  return [spec.http, spec.tls, spec.tcp]
    .flatMap((routes) => routes ?? [])
    .flatMap(({ route = [] }) => route.map(({ destination }) => destination));
}

export function backendsOf(route: RouteObject): Backend[] {
  switch (route.kind) {
    case 'Ingress':
      return ingressBackends(route.object);
    case 'HTTPRoute':
      return (route.object.spec.rules ?? [])
        .flatMap(({ backendRefs = [] }) => backendRefs)
        .map(({ name, port }) => ({ service: name, port }));
    case 'VirtualService':
      return destinationsOf(route.object).map(({ host, port, subset }) => ({
        service: host,
        port: port?.number,
        subset,
      }));
  }
}

function ingressBackends({ metadata, spec }: Shape<'Ingress'>): Backend[] {
  const paths = (spec.rules ?? []).flatMap(({ http }) => http?.paths ?? []);
  return [spec.defaultBackend, ...paths.map(({ backend }) => backend)]
    .flatMap((backend) => backend?.service ?? [])
    .flatMap(({ name, port }) => {
      if (port?.name !== 'use-annotation')
        return [{ service: name, port: port?.number ?? port?.name }];
      const annotations = Object.entries(metadata.annotations ?? {});
      const [, action] = annotations.find(([key]) => key.endsWith(`/actions.${name}`)) ?? [];
      return actionBackends(action ?? '');
    });
}

/** An ALB action's keys may be in any case. One that is not JSON is for the ALB's stand-in to refuse. */
function actionBackends(action: string): Backend[] {
  const found: Backend[] = [];
  const visit = (_key: string, value: unknown): unknown => {
    const entries = Object.entries(isObject(value) ? value : {});
    const fields = new Map(entries.map(([key, field]) => [key.toLowerCase(), field]));
    const [service, port] = [fields.get('servicename'), String(fields.get('serviceport'))];
    if (typeof service === 'string') found.push({ service, port: Number(port) || port });
    return value;
  };
  try {
    JSON.parse(action, visit);
  } catch {
    return [];
  }
  return found;
}

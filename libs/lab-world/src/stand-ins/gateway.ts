import type { KubeObject } from '@sluice/kubernetes';
import { timestamp } from '../support/clock';
import { redeclared, specOf } from '../support/objects';
import type { ProxyEndpoints } from './endpoints';
import { headerTest, otherCondition, textMatch } from './matches';
import type { Mirror } from './mirror';
import { Proxy } from './proxy';
import type { Listener, Route } from './router';
import { reconciler, type Surroundings } from './surroundings';

export const ALB_GATEWAY_CONTROLLER = 'gateway.k8s.aws/alb';
const UNLISTED_CONTROLLER = 'gateway.example/proxy';

interface ParentRef {
  readonly name: string;
  readonly sectionName?: string;
}

interface Match {
  readonly path?: { readonly type?: string; readonly value?: string };
  readonly headers?: readonly {
    readonly type?: string;
    readonly name: string;
    readonly value: string;
  }[];
}

export interface BackendRef {
  readonly name: string;
  readonly port?: number;
  readonly weight: number;
}

interface RouteSpec {
  readonly parentRefs: readonly ParentRef[];
  readonly hostnames: readonly string[];
  readonly rules: readonly {
    readonly matches?: readonly Match[];
    readonly backendRefs?: readonly (Omit<BackendRef, 'weight'> & { readonly weight?: number })[];
  }[];
}

export interface GatewaySpec {
  readonly gatewayClassName: string;
  readonly listeners: readonly {
    readonly name: string;
    readonly port: number;
    readonly protocol: string;
  }[];
}

export type GatewayRoute = Omit<Route, 'legs'> & { readonly backends: readonly BackendRef[] };

const parentsOf = (route: KubeObject): readonly ParentRef[] =>
  specOf<RouteSpec>(route).parentRefs ?? [];

/** A Gateway that the manifests lack is taken to exist elsewhere, as a proxy. */
export function controllerOf(mirror: Mirror, name: string): string {
  const gateway = mirror.get('Gateway', name);
  const found =
    gateway && mirror.get('GatewayClass', specOf<GatewaySpec>(gateway).gatewayClassName ?? '');
  return (found && specOf<{ controllerName: string }>(found).controllerName) ?? UNLISTED_CONTROLLER;
}

/** The routes that attach to a Gateway, or to one of its listeners, in order of precedence. */
export function routesOf(mirror: Mirror, gateway: string, listener?: string): GatewayRoute[] {
  const attaches = ({ name, sectionName }: ParentRef): boolean =>
    name === gateway && (!sectionName || !listener || sectionName === listener);
  const ranked = mirror
    .all('HTTPRoute')
    .filter((object) => parentsOf(object).some(attaches))
    .flatMap((object) => {
      const { hostnames = ['*'], rules = [] } = specOf<RouteSpec>(object);
      const source = `HTTPRoute/${object.metadata.name}`;
      return rules.flatMap(({ matches, backendRefs = [] }) => {
        const backends = backendRefs.map((ref) => ({ ...ref, weight: ref.weight ?? 1 }));
        return (matches?.length ? matches : [{}]).flatMap((match: Match) =>
          hostnames.map((host) => ({ source, host, backends, ...conditionsOf(match) })),
        );
      });
    });
  return ranked.sort((a, b) => b.rank - a.rank || b.headers.length - a.headers.length);
}

function conditionsOf(match: Match): Pick<Route, 'path' | 'headers'> & { rank: number } {
  const { type = 'PathPrefix', value = '/' } = match.path ?? {};
  const kind = type === 'PathPrefix' ? 'segments' : type === 'Exact' ? 'exact' : 'regex';
  const headers = (match.headers ?? []).map((header) =>
    headerTest(header.name, header.type === 'RegularExpression' ? 'regex' : 'exact', header.value),
  );
  const others = ['method', 'queryParams'].filter((field) => field in match).map(otherCondition);
  return {
    path: textMatch(kind, value),
    headers: [...headers, ...others],
    rank: (kind === 'exact' ? 10_000 : 0) + value.length,
  };
}

/** Calls `listener` when anything that decides a Gateway's routes has changed. */
export function onGatewayChange(mirror: Mirror, listener: () => void): void {
  for (const kind of ['GatewayClass', 'Gateway', 'HTTPRoute'] as const) {
    mirror.on(kind, (now, before) => {
      if (redeclared(now, before)) listener();
    });
  }
}

/** Every controller accepts a route as soon as it has read it, before any request follows it. */
export function acceptRoutes(world: Surroundings, except: readonly string[]): void {
  const { kube, mirror, namespace, clock } = world;
  const accept = reconciler(world, (name) => {
    const route = mirror.get('HTTPRoute', name);
    if (!route || parentsOf(route).some((each) => except.includes(controllerOf(mirror, each.name))))
      return undefined;
    const refs = (specOf<RouteSpec>(route).rules ?? []).flatMap((rule) => rule.backendRefs ?? []);
    const resolved = refs.every((ref) => mirror.get('Service', ref.name));
    const condition = (type: string, holds: boolean): object => ({
      type,
      status: holds ? 'True' : 'False',
      reason: holds ? type : 'BackendNotFound',
      message: '',
      observedGeneration: route.metadata.generation,
      lastTransitionTime: timestamp(clock.now()),
    });
    const parents = parentsOf(route).map((parentRef) => ({
      parentRef,
      controllerName: controllerOf(mirror, parentRef.name),
      conditions: [condition('Accepted', true), condition('ResolvedRefs', resolved)],
    }));
    return kube.patch('HTTPRoute', namespace, name, { status: { parents } }, 'status');
  });
  const acceptAll = (): void =>
    mirror.all('HTTPRoute').forEach((route) => accept(route.metadata.name));
  onGatewayChange(mirror, acceptAll);
  mirror.on('Service', (now, before) => {
    if (!now || !before) acceptAll();
  });
}

/** A Gateway API implementation that is not an ALB. */
export class GatewayProxy extends Proxy {
  constructor(world: Surroundings, endpoints: ProxyEndpoints) {
    super(world, endpoints, 'Gateway');
    onGatewayChange(world.mirror, () => this.reload());
  }

  protected translate(): Listener[] {
    const { mirror } = this.world;
    const gateways = new Set(
      mirror
        .all('HTTPRoute')
        .flatMap(parentsOf)
        .map(({ name }) => name),
    );
    return [...gateways]
      .filter((gateway) => controllerOf(mirror, gateway) !== ALB_GATEWAY_CONTROLLER)
      .map((gateway) => ({
        name: `Gateway ${gateway}`,
        routes: routesOf(mirror, gateway).map(({ backends, ...route }) => ({
          ...route,
          legs: backends.map(({ name, weight }) => this.leg({ service: name }, weight)),
          status: 500,
        })),
      }));
  }
}

import type { Call } from '../stand-ins/calls';
import { findRoute, type Listener, type Route, type Router } from '../stand-ins/router';
import { memoized } from '../support/json';

/** One way for a request to arrive: a listener, a host, a path, and perhaps some headers. */
export interface Entrance {
  readonly router: Router;
  readonly call: Call;
  /** It has none of the headers that a route looks for. */
  readonly plain: boolean;
  /** Such as "ALB shop, port 443: shop.example/ with x-canary". */
  readonly name: string;
  /** The route that it takes just now. */
  route: Route | undefined;
}

/** Every entrance that a data plane has had. Clients go on using one after its route has gone. */
export class Entrances {
  private readonly known: Entrance[] = [];
  private readonly read = new Map<Router, readonly Listener[]>();

  constructor(private readonly routers: readonly Router[]) {}

  all(): readonly Entrance[] {
    for (const router of this.routers) {
      const listeners = router.inForce();
      if (listeners !== this.read.get(router)) this.learn(router, listeners);
    }
    return this.known;
  }

  private learn(router: Router, listeners: readonly Listener[]): void {
    this.read.set(router, listeners);
    for (const way of listeners.flatMap(waysInto)) {
      const isNew = !this.known.some(({ name }) => name === way.name);
      if (isNew) this.known.push({ ...way, router, route: undefined });
    }
    for (const entrance of this.known) {
      const { call } = entrance;
      if (entrance.router === router) entrance.route = findRoute(listeners, call.listener, call);
    }
  }
}

/** A route that redirects or answers by itself, as its author meant, is no way to a pod. */
const leadsToPods = ({ legs, status = 503 }: Route): boolean => legs.length > 0 || status === 503;

const waysInto = memoized(({ name: listener, routes }: Listener) =>
  routes.filter(leadsToPods).map((route) => {
    const host = route.host.replace('*', 'any');
    const path = route.path.example;
    const headers = route.headers.map(({ name, example }) => [name, example] as const);
    const marks = headers.map(([name, value]) => ` with ${name}: ${value}`).join('');
    return {
      call: { listener, host, path, headers: Object.fromEntries(headers) },
      plain: headers.length === 0,
      name: `${listener}: ${host}${path}${marks}`,
    };
  }),
);

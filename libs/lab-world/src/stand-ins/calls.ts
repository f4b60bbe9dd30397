import type { Random } from '../support/random';
import { dispatch, findRoute, type Dispatch, type Lane, type Request } from './router';
import type { World } from './world';

/** One request, as a client sends it. */
export interface Call extends Request {
  /** The name of the listener that it arrives at. */
  readonly listener: string;
  /** The sticky cookie that the client was last given there. */
  readonly cookie?: string;
}

export interface Answer {
  /** The HTTP status, or `RESET`. */
  readonly status: number;
  /** The lane that the data plane chose, if it got that far. */
  readonly lane?: Lane;
  /** Such a router does not say which lane it chose. */
  readonly isFromRealRouter?: boolean;
  /** The version of the pod that answered. With none, the request was dropped. */
  readonly version?: string;
  readonly cookie?: string;
}

export const RESET = 0;

/** What the data plane behind the call's listener does with it just now. */
export function routeCall(world: World, call: Call, random: Random): Dispatch {
  for (const router of world.routers) {
    const route = findRoute(router.inForce(), call.listener, call);
    if (route) return dispatch(router, route, call.cookie, world.clock.now(), random);
  }
  return { status: 404 };
}

/** The status with which a pod of this version ends a request that it has seen through. */
export function podStatus(world: World, version: string, random: Random): 200 | 500 {
  return random() < (world.settings.images[version]?.errorRate ?? 0) ? 500 : 200;
}

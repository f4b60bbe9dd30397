import { traitsOf } from '../events/codec';
import type { RoutedWiring, Router, Wiring } from '../events/config';
import type { Backend, Lane } from '../events/values';

function subsetBackend(destinationRule: string, subset: string): Backend {
  return `${destinationRule}/${subset}`;
}

export function isService(backend: Backend): boolean {
  return !backend.includes('/');
}

export interface ManagedBackend {
  readonly backend: Backend;
  /** A lane, or a Service outside the lanes that follows the stable or the newest revision. */
  readonly place: Lane | 'active' | 'preview';
  /** False if only the managed routes are known to reach it, as with ping and pong. */
  readonly public: boolean;
}

export interface Layout {
  readonly members: readonly ManagedBackend[];
  /** Whether the lanes swap roles at a promotion. Otherwise `a` is repointed and stays home. */
  readonly swaps: boolean;
}

/** The two backends between which one router splits traffic. */
export function lanesOf(wiring: RoutedWiring, router: Router): Readonly<Record<Lane, Backend>> {
  const { subsets, prefersPingPong } = traitsOf(router);
  if (subsets) {
    const { name, stableSubset, canarySubset } = subsets;
    return { a: subsetBackend(name, stableSubset), b: subsetBackend(name, canarySubset) };
  }
  const { pingPong, stableService, canaryService } = wiring;
  if (stableService && canaryService && !(pingPong && prefersPingPong)) {
    return { a: stableService, b: canaryService };
  }
  if (!pingPong) throw new Error(`the ${router.kind} router has no Services to split between`);
  return { a: pingPong.pongService, b: pingPong.pingService };
}

const layouts = new WeakMap<Wiring, Layout>();

export function layoutOf(wiring: Wiring): Layout {
  const layout = layouts.get(wiring) ?? buildLayout(wiring);
  layouts.set(wiring, layout);
  return layout;
}

function buildLayout(wiring: Wiring): Layout {
  const members = new Map<Backend, ManagedBackend>();
  const add = (
    backend: Backend | undefined,
    place: ManagedBackend['place'],
    isPublic = true,
  ): void => {
    if (backend && !members.has(backend))
      members.set(backend, { backend, place, public: isPublic });
  };
  let swaps = false;
  if (wiring.kind === 'routed') {
    const pairs = wiring.routers.map((router) => lanesOf(wiring, router));
    const isPingPong = ({ a }: Record<Lane, Backend>): boolean =>
      a === wiring.pingPong?.pongService;
    swaps = pairs.every(isPingPong);
    for (const pair of pairs) {
      add(pair.a, 'a', !isPingPong(pair));
      add(pair.b, 'b', !isPingPong(pair));
    }
  }
  add(wiring.kind === 'blueGreen' ? wiring.activeService : wiring.stableService, 'active');
  add(wiring.kind === 'blueGreen' ? wiring.previewService : wiring.canaryService, 'preview');
  return { members: [...members.values()], swaps };
}

export function isLane(place: ManagedBackend['place']): place is Lane {
  return place !== 'active' && place !== 'preview';
}

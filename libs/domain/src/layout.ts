import type { RoutedWiring, Router, Wiring } from './spec';
import type { Lane } from './split';

/** Something whose selector Sluice moves: a Service's name, or `destinationRule/subset`. */
export type Backend = string;

function subsetBackend(destinationRule: string, subset: string): Backend {
  return `${destinationRule}/${subset}`;
}

export function isService(backend: Backend): boolean {
  return !backend.includes('/');
}

export interface Member {
  readonly backend: Backend;
  /** A lane, or a Service outside the lanes that follows the stable or the newest revision. */
  readonly place: Lane | 'active' | 'preview';
  /** False if only the managed routes are known to reach it, as with ping and pong. */
  readonly public: boolean;
}

export interface Layout {
  readonly members: readonly Member[];
  /** Whether the lanes swap roles at a promotion. Otherwise `a` is repointed and stays home. */
  readonly swaps: boolean;
}

/** The two backends between which one router splits traffic. */
export function lanesOf(wiring: RoutedWiring, router: Router): Readonly<Record<Lane, Backend>> {
  if (router.kind === 'istio' && router.destinationRule) {
    const { name, stableSubset, canarySubset } = router.destinationRule;
    return { a: subsetBackend(name, stableSubset), b: subsetBackend(name, canarySubset) };
  }
  const { pingPong, stableService, canaryService } = wiring;
  if (stableService && canaryService && !(pingPong && router.kind === 'alb')) {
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
  const members = new Map<Backend, Member>();
  const add = (backend: Backend | undefined, place: Member['place'], isPublic = true): void => {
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

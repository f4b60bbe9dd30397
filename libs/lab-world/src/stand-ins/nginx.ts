import type { Ingress } from '@sluice/kubernetes';
import { entry } from '../support/json';
import { redeclared } from '../support/objects';
import type { ProxyEndpoints } from './endpoints';
import { annotation, entriesOf, isForAlb, pathMatch, type IngressEntry } from './ingress';
import { headerTest } from './matches';
import { Proxy } from './proxy';
import type { HeaderTest, Leg, Listener, Pool, Route } from './router';
import type { Surroundings } from './surroundings';

interface CanaryLeg extends Leg {
  readonly main?: Leg;
}

const SESSION_COOKIE_MS = 24 * 3600 * 1000;

const isCanary = (ingress: Ingress): boolean => annotation(ingress, 'canary') === 'true';

const samePlace = (a: IngressEntry, b: IngressEntry): boolean =>
  a.host === b.host && a.path.path === b.path.path && a.path.pathType === b.path.pathType;

/** The header and cookie tests that override the weight, in order, and whether each picks the canary. */
function overrides(canary: Ingress): [HeaderTest, boolean][] {
  const header = annotation(canary, 'canary-by-header');
  const value = annotation(canary, 'canary-by-header-value');
  const pattern = annotation(canary, 'canary-by-header-pattern');
  const cookie = annotation(canary, 'canary-by-cookie');
  const alwaysOrNever = (test: (word: string) => HeaderTest): [HeaderTest, boolean][] => [
    [test('always'), true],
    [test('never'), false],
  ];
  const byCookie = cookie
    ? alwaysOrNever((word) => headerTest('cookie', 'prefix', `${cookie}=${word}`))
    : [];
  if (!header) return byCookie;
  if (value) return [[headerTest(header, 'exact', value), true], ...byCookie];
  if (pattern) return [[headerTest(header, 'regex', `.*(?:${pattern}).*`), true], ...byCookie];
  return [...alwaysOrNever((word) => headerTest(header, 'exact', word)), ...byCookie];
}

function stickiness(main: Ingress, canary: Ingress): number | undefined {
  if (annotation(main, 'affinity') !== 'cookie') return undefined;
  if (annotation(canary, 'affinity-canary-behavior') === 'legacy') return undefined;
  return Number(annotation(main, 'session-cookie-max-age')) * 1000 || SESSION_COOKIE_MS;
}

const upstreamOf = ({ backend: { name, port } }: IngressEntry): string =>
  `${name}:${port?.number ?? port?.name}`;

interface Alternative {
  readonly service: string;
  /** The Ingress whose annotations steer requests to it. */
  readonly steering: Ingress;
}

/**
 * By main upstream. A canary is found by its host and path, and then serves every path that leads
 * to that upstream. Only the first counts, and only if no older Ingress has made its upstream.
 */
function alternativesOf(oldestFirst: readonly Ingress[]): ReadonlyMap<string, Alternative> {
  const places = oldestFirst.flatMap((ingress) =>
    entriesOf(ingress).map((place) => ({ ingress, place })),
  );
  const alternatives = new Map<string, Alternative>();
  for (const { place } of places.filter(({ ingress }) => isCanary(ingress))) {
    const main = places.find((each) => !isCanary(each.ingress) && samePlace(each.place, place));
    const steering = places.find((each) => upstreamOf(each.place) === upstreamOf(place))?.ingress;
    if (!main || !steering || upstreamOf(main.place) === upstreamOf(place)) continue;
    entry(alternatives, upstreamOf(main.place), () => ({ service: place.backend.name, steering }));
  }
  return alternatives;
}

/** ingress-nginx: a canary is a second Ingress for the same host and path. */
export class Nginx extends Proxy {
  constructor(world: Surroundings, endpoints: ProxyEndpoints) {
    super(world, endpoints, 'nginx');
    world.mirror.on('Ingress', (now, before) => {
      const mine = [now, before].some((ingress) => ingress && !isForAlb(ingress));
      if (mine && redeclared(now, before)) this.reload();
    });
  }

  /** An empty canary falls back on the main Service. An empty main Service fails every request. */
  override reach(leg: CanaryLeg): Pool {
    const own = super.reach(leg);
    const main = leg.main ? super.reach(leg.main) : own;
    return own.targets.length > 0 && main.targets.length > 0 ? own : main;
  }

  protected translate(): Listener[] {
    const ingresses = this.world.mirror.all('Ingress').filter((ingress) => !isForAlb(ingress));
    const alternatives = alternativesOf(
      ingresses.toSorted((a, b) =>
        a.metadata.creationTimestamp.localeCompare(b.metadata.creationTimestamp),
      ),
    );
    const routes = ingresses
      .filter((ingress) => !isCanary(ingress))
      .flatMap((main) =>
        entriesOf(main).map((place) =>
          this.routesAt(main, place, alternatives.get(upstreamOf(place))),
        ),
      )
      .sort((a, b) => specificity(b[0]) - specificity(a[0]))
      .flat();
    return [{ name: 'nginx', routes }];
  }

  private routesAt(ingress: Ingress, place: IngressEntry, alternative?: Alternative): Route[] {
    const main = this.leg({ service: place.backend.name }, 1);
    const route: Route = {
      source: `Ingress/${ingress.metadata.name}`,
      host: place.host,
      path: pathMatch(place.path, 'prefix'),
      headers: [],
      legs: [main],
    };
    if (!alternative || !isCanary(alternative.steering)) return [route];
    const { service, steering: canary } = alternative;
    const number = (name: string): number => parseInt(annotation(canary, name) ?? '', 10) || 0;
    const total = Math.max(100, number('canary-weight-total'));
    const weight = Math.min(total, Math.max(0, number('canary-weight')));
    const leg: CanaryLeg = { ...this.leg({ service }, 1), main };
    const legs = [
      { ...main, weight: total - weight },
      { ...leg, weight },
    ];
    return [
      ...overrides(canary).map(([test, picks]) => ({
        ...route,
        headers: [test],
        legs: [picks ? leg : main],
      })),
      { ...route, legs, stickyMs: stickiness(ingress, canary) },
    ];
  }
}

/** nginx prefers a named host, then the longest path, whichever Ingress it is in. */
function specificity(route: Route | undefined): number {
  return route ? (route.host[0] === '*' ? 0 : 10_000) + route.path.example.length : 0;
}

// The header and mirror rules of a route. Each is a copy of a weighted rule, with narrower matches.
import {
  headerWeights,
  same,
  type HeaderRoute,
  type MirrorRoute,
  type RolloutId,
  type Split,
} from '@sluice/domain';
import type { Destinations } from '../destinations';
import { routeName } from '../other-namespace';
import { FEATURES, listedIn } from '../owner-annotations';
import { headerMatches, matchesOf, sharedHeader } from './header-matches';
import { narrowed } from './mirror-matches';
import type { BackendRef, Match, RouteObject, Rule } from './objects';
import type { Parent } from './parents';
import { isHiddenBy, pathOf, takesFrom, type Rival } from './precedence';

/** The API server takes no more in one route. */
const MOST_RULES = 16;

/** Names are unique within a route, and a policy can be of any kind, so Sluice cannot look for one. */
const NAMED =
  'the weighted rule has a name, and a policy that is attached by that would not hold for a copy; ' +
  'attach any such policy to the whole route, and take the name off';

export interface Surroundings {
  readonly id: RolloutId;
  readonly object: RouteObject;
  readonly parents: readonly Parent[];
  /** The user's rules. */
  readonly rules: readonly Rule[];
  readonly destinations: Destinations<BackendRef>;
  /** In other routes. */
  readonly rivals: readonly Rival[];
}

/** A weighted rule's match, and what a mirror route makes of it. */
interface Narrowing {
  readonly own: Match;
  readonly match: Match | 'unknown';
}

export class ManagedRules {
  private readonly weighted: readonly Rule[];

  constructor(private readonly around: Surroundings) {
    this.weighted = around.rules.filter(({ backendRefs }) =>
      around.destinations.split(backendRefs),
    );
  }

  /** They name both lanes, so one that someone edits becomes a weighted rule and is still drained. */
  headerRules(rule: Rule, { headers, mirrors }: Split): Rule[] {
    if (!headers) return [];
    const { name, sessionPersistence, backendRefs: own = [], ...rest } = rule;
    const backendRefs = this.around.destinations.reweighted(own, {
      lanes: headerWeights(headers.lane),
      experiment: {},
    });
    return headers.routes.flatMap((route) => {
      const matches = this.matchesToRoute(rule, mirrors).flatMap(({ match }) =>
        headerMatches([match], route),
      );
      return matches.length > 0 ? { ...rest, matches, backendRefs } : [];
    });
  }

  /** `backendRefs` are the rule's, with the weights that are being written. */
  mirrorRules(rule: Rule, backendRefs: BackendRef[], { mirrors }: Split): Rule[] {
    const target = mirrors && this.around.destinations.to(mirrors.lane, backendRefs);
    if (!target) return [];
    const { weight, filters, group = '', kind = 'Service', ...service } = target;
    return mirrors.routes.flatMap((route) => {
      const matches = this.known(rule, route).map(({ match }) => match);
      // Older CRDs have no percent.
      const percent = route.percentage < 100 && { percent: route.percentage };
      const filter = {
        type: 'RequestMirror',
        requestMirror: { backendRef: { group, kind, ...service }, ...percent },
      };
      return matches.length > 0
        ? { ...rule, matches, backendRefs, filters: [...(rule.filters ?? []), filter] }
        : [];
    });
  }

  excludes(route: HeaderRoute): boolean {
    return this.weighted.every(
      (rule) => headerMatches(matchesOf(rule, this.around.object.kind), route).length === 0,
    );
  }

  mirrors(route: MirrorRoute): boolean {
    return this.weighted.some((rule) => this.narrowings(rule, route).length > 0);
  }

  whyNoHeaders(split: Split): string | undefined {
    for (const route of split.headers?.routes ?? []) {
      const why =
        this.weighted.map((rule) => this.whyNoHeaderRule(rule, route, split)).find(Boolean) ??
        this.whyTooMany(split);
      if (why) return `the header route ${route.name}: ${why}`;
    }
    return undefined;
  }

  whyNoMirrors(split: Split): string | undefined {
    for (const route of split.mirrors?.routes ?? []) {
      const why = this.weighted
        .filter((rule) => this.narrowings(rule, route).length > 0)
        .map(
          (rule) =>
            this.whyUnsupported(rule, route) ??
            this.whyNoMirrorRule(rule, route, split) ??
            this.whyTooMany(split),
        )
        .find(Boolean);
      if (why) return `the mirror route ${route.name}: ${why}`;
    }
    return undefined;
  }

  private whyTooMany(split: Split): string | undefined {
    const added = this.weighted.flatMap((rule) => [
      ...this.headerRules(rule, split),
      ...this.mirrorRules(rule, rule.backendRefs ?? [], split),
    ]);
    const isOver = this.around.rules.length + added.length > MOST_RULES;
    return isOver ? `it would have more than ${MOST_RULES} rules` : undefined;
  }

  /** The filter is optional, and a Gateway that lacks it may answer 500 and still accept the route, as Traefik does. */
  private whyUnsupported({ filters = [] }: Rule, { percentage }: MirrorRoute): string | undefined {
    const needed = [
      'HTTPRouteRequestMirror',
      ...(percentage < 100 ? ['HTTPRouteRequestPercentageMirror'] : []),
      ...(filters.some(({ requestMirror }) => requestMirror)
        ? ['HTTPRouteRequestMultipleMirrors']
        : []),
    ];
    const vouched = listedIn(this.around.object.metadata.annotations, FEATURES);
    for (const { name, features } of this.around.parents) {
      const lacking = needed
        .filter((feature) => !(features ?? vouched).includes(feature))
        .join(', ');
      if (!lacking) continue;
      return features
        ? `${name} does not support ${lacking}`
        : `${name} does not say that it supports ${lacking}; if it does, list that in the route's annotation ${FEATURES}`;
    }
    return undefined;
  }

  private whyNoMirrorRule(rule: Rule, route: MirrorRoute, { headers }: Split): string | undefined {
    if (rule.name !== undefined) return NAMED;
    if (rule.sessionPersistence) return 'a copy of the weighted rule would not share its sessions';
    const routed = headers?.routes.flatMap(({ matches }) =>
      matches.map(({ header }) => header.toLowerCase()),
    );
    const shared = route.matches
      .flatMap((match) => match.headers)
      .find(({ header }) => routed?.includes(header.toLowerCase()));
    if (shared) return `a header route tests ${shared.header} too, and would lose requests to it`;
    const rewrites = [rule, ...(rule.backendRefs ?? [])]
      .flatMap(({ filters = [] }) => filters)
      .some(({ urlRewrite }) => urlRewrite?.path?.type === 'ReplacePrefixMatch');
    for (const { own, match } of this.narrowings(rule, route)) {
      if (match === 'unknown')
        return 'one match cannot hold both a regular expression and another test of the same thing';
      if (rewrites && !same(pathOf(match), pathOf(own)))
        return 'the weighted rule rewrites the prefix that it matches, so the mirror route may not narrow the path';
      const why = this.whyTaking(this.rivalsOf(rule), own, match);
      if (why) return why;
    }
    return undefined;
  }

  private whyNoHeaderRule(rule: Rule, route: HeaderRoute, { mirrors }: Split): string | undefined {
    if (rule.name !== undefined) return NAMED;
    const shared = matchesOf(rule, this.around.object.kind)
      .map((match) => sharedHeader(match, route))
      .find(Boolean);
    if (shared)
      return `the weighted rule tests ${shared} too, and a copy with no further test would never win over it`;
    // Header rules come last in their route.
    const rivals = this.rivalsOf(rule).map((rival) => ({
      ...rival,
      winsTiesWithCopy: rival.route === this.around.object,
    }));
    return this.matchesToRoute(rule, mirrors)
      .flatMap(({ own, match }) =>
        headerMatches([match], route).map((each) => this.whyTaking(rivals, own, each)),
      )
      .find(Boolean);
  }

  private whyTaking(rivals: readonly Rival[], own: Match, match: Match): string | undefined {
    const { route } = rivals.find((rival) => takesFrom(rival, own, match)) ?? {};
    return (
      route &&
      `it could take requests from another rule, in ${routeName(route.kind ?? '', route.metadata, this.around.id)}`
    );
  }

  /** A mirror rule may be more specific than a header rule, so that one has to narrow its matches too. */
  private matchesToRoute(rule: Rule, mirrors: Split['mirrors']): { own: Match; match: Match }[] {
    const mirrored = (mirrors?.routes ?? []).flatMap((route) => this.known(rule, route));
    return [
      ...matchesOf(rule, this.around.object.kind).map((own) => ({ own, match: own })),
      ...mirrored.filter(({ own, match }) => !same(own, match)),
    ];
  }

  private known(rule: Rule, route: MirrorRoute): { own: Match; match: Match }[] {
    return this.narrowings(rule, route).flatMap(({ own, match }) =>
      match === 'unknown' ? [] : { own, match },
    );
  }

  private narrowings(rule: Rule, { matches }: MirrorRoute): Narrowing[] {
    const rivals = this.rivalsOf(rule);
    return matchesOf(rule, 'HTTPRoute').flatMap((own) =>
      matches.flatMap((wanted): Narrowing[] => {
        const match = narrowed(own, wanted);
        if (match === 'none') return [];
        const isHidden =
          match !== 'unknown' && rivals.some((rival) => isHiddenBy(rival, own, match));
        return isHidden ? [] : [{ own, match }];
      }),
    );
  }

  private rivalsOf(rule: Rule): Rival[] {
    const { object: route, rules, rivals } = this.around;
    const beside = rules.flatMap((other, index) =>
      other === rule
        ? []
        : matchesOf(other, route.kind).map((match) => ({
            route,
            match,
            winsTies: index < rules.indexOf(rule),
          })),
    );
    return [...beside, ...rivals];
  }
}

import {
  fingerprint,
  type HeaderRoute,
  LANES,
  type MirrorRoute,
  routeWeights,
  type RulesReading,
  same,
  type Split,
} from '@sluice/domain';
import {
  EDIT,
  epochOf,
  everywhere,
  noteKey,
  partOn,
  type Patch,
  patchAsSeen,
  stamp,
  WATCH,
  whereListed,
} from '@sluice/kubernetes';
import { Destinations } from '../destinations';
import { MAX_WEIGHT, OtherBackends } from '../other-backends';
import { getRoute, isElsewhere, routeName, sharedRule } from '../other-namespace';
import { Unfit, type Adapter, type AlbRules, type Context, type Route } from '../route';
import { whyWithoutTls } from './backend-tls';
import { albTests, matchesOf } from './header-matches';
import { ManagedRules, type Surroundings } from './managed-rules';
import { ROUTE_KINDS, targetOf, type GatewayRouter, type RouteKind } from './manifest';
import { gatewayRoute, serviceOf, type BackendRef, type RouteObject, type Rule } from './objects';
import { readParent, statusOf } from './parents';
import { findRivals } from './precedence';
import { references } from './references';
import { selectRoutes } from './selection';
import { stickyMsOf } from './stickiness';

/** The most for which `markedWeights` stays within an ALB's 999. */
const ALB_MAX_WEIGHT = 100;

/** A route of the Gateway API. Every rule that names both lanes carries the weights. */
export const gateway: Adapter<GatewayRouter> = {
  kind: 'gateway',
  watches: ROUTE_KINDS,
  references,
  permissions: [
    ...ROUTE_KINDS.map((kind) => everywhere(kind, WATCH, 'notice changes to routes')),
    everywhere('Gateway', ['get'], "find a route's parent, which may be in any namespace"),
    everywhere('GatewayClass', ['get'], 'tell whether a Gateway is an ALB, and what it supports'),
    ...ROUTE_KINDS.map((kind) => whereListed(kind, EDIT, 'shift traffic on a gateway')),
    whereListed(
      'ListenerRuleConfiguration',
      ['get'],
      'tell how long clients stick on an ALB gateway',
    ),
    whereListed('BackendTLSPolicy', ['list'], "tell whether an experiment's pods need TLS"),
  ],

  async expand(router, context) {
    const { kind, selector } = targetOf(router);
    return selector ? selectRoutes(router, kind, selector, context) : [router];
  },

  async open(router, context) {
    const { kube, id, wiring, splits = [] } = context;
    const { kind, name: own = '' } = targetOf(router);
    const { namespace = id.namespace } = router;
    const object = {
      ...(await getRoute(context, kind, { name: own, namespace }, gatewayRoute)),
      kind,
    };
    const name = routeName(kind, object.metadata, id);
    const { parentRefs } = object.spec;
    if (parentRefs.length === 0) throw new Unfit(`${name} has no parentRefs`);
    const parents = await Promise.all(parentRefs.map((each) => readParent(each, object, context)));
    if (parents.some(({ isAlb }) => isAlb) && wiring.maxWeight > ALB_MAX_WEIGHT) {
      throw new Unfit(
        `an ALB serves ${name}, so maxTrafficWeight may be ${ALB_MAX_WEIGHT} at most`,
      );
    }
    const hasCopies = splits.some(({ headers, mirrors }) => headers ?? mirrors);
    const rivals = hasCopies && router.useHeaderRoutes ? await findRivals(kube, kind, object) : [];
    const route = new GatewayRoute(name, router, context, object, { parents, rivals });
    return Object.assign(route, {
      stickyMs: await stickyMsOf(route.weighted, name, namespace, context),
      whyNoExperiment: await whyWithoutTls(context),
    });
  },
};

/** Older CRDs drop a rule's name, so two annotations list Sluice's own rules by what they have. */
const LISTS = ['header-rules', 'mirror-rules'] as const;
type List = (typeof LISTS)[number];

class GatewayRoute implements Omit<Route, 'stickyMs'> {
  readonly epoch: number;
  readonly seen: Split | undefined;
  readonly weighted: readonly Rule[];
  readonly status: RulesReading | undefined;
  private readonly onAlb: boolean;
  private readonly destinations: Destinations<BackendRef>;
  private readonly others: OtherBackends;
  private readonly managed: ManagedRules;
  /** Without the header and mirror rules. */
  private readonly rules: readonly Rule[];

  constructor(
    readonly name: string,
    private readonly router: GatewayRouter,
    private readonly context: Context,
    private readonly object: RouteObject & { readonly kind: RouteKind },
    around: Pick<Surroundings, 'parents' | 'rivals'>,
  ) {
    const { id, lanes } = context;
    this.onAlb = around.parents.some(({ isAlb }) => isAlb);
    this.epoch = epochOf(object, id, partOn(object, id));
    this.status = statusOf(object, name);
    const ownService = (ref: BackendRef): string | undefined =>
      serviceOf(ref, router.namespace ?? id.namespace, id.namespace);
    const destinations = new Destinations<BackendRef>(
      {
        laneOf: (ref) => LANES.find((lane) => ownService(ref) === lanes[lane]),
        serviceOf: ownService,
        entryFor: (service, ref) => ({ ...ref, name: service }),
        unstated: 1,
      },
      context.experiment,
    );
    this.destinations = destinations;
    const mirroring = this.listedIn('mirror-rules');
    const byHeader = this.listedIn('header-rules').filter((rule) => !mirroring.includes(rule));
    this.rules = object.spec.rules.filter((rule) => ![...byHeader, ...mirroring].includes(rule));
    this.weighted = this.rules.filter((rule) => this.splits(rule));
    if (this.weighted.length === 0) {
      throw new Unfit(`${name} has no rule with both ${lanes.a} and ${lanes.b} in its backendRefs`);
    }
    const foreign = this.weighted
      .flatMap(refsOf)
      .find((ref) => ref.weight !== 0 && !ownService(ref));
    if (foreign && isElsewhere(router, id)) throw sharedRule(name, foreign.name, id);
    const seen = destinations.seen(
      [...this.weighted, ...mirroring].map(refsOf),
      byHeader.flatMap(refsOf),
    );
    this.seen = seen && { ...seen, mirrors: destinations.mirrored(mirroring.flatMap(mirrorsOf)) };
    const found = this.weighted.map((rule) => destinations.proportionIn(rule.backendRefs));
    this.others = new OtherBackends(object, id, found, MAX_WEIGHT[this.onAlb ? 'alb' : 'gateway']);
    this.managed = new ManagedRules({ ...around, id, object, destinations, rules: this.rules });
  }

  get alb(): AlbRules | undefined {
    if (!this.onAlb) return undefined;
    const { useHeaderRoutes } = this.router;
    const { kind, spec } = this.object;
    const matches = this.weighted.flatMap((rule) => matchesOf(rule, kind));
    return {
      insertsHeaderRules: useHeaderRoutes,
      listsHeaderRules: (split) => {
        const marksOf = (rules: readonly Rule[]): string[] => rules.map(MARKS['header-rules']);
        return same(marksOf(this.rulesFor(split).rules), marksOf(spec.rules));
      },
      testsFor: (route) => (useHeaderRoutes ? albTests(matches, route, spec.hostnames) : []),
    };
  }

  get unmanaged(): RouteObject {
    const rules = this.rules.map((rule) =>
      this.splits(rule)
        ? { ...rule, backendRefs: this.destinations.othersIn(rule.backendRefs) }
        : rule,
    );
    return { ...this.object, spec: { ...this.object.spec, rules } };
  }

  get release(): Route['release'] {
    if (!this.router.isDeselected) return undefined;
    const keys = ['epoch', 'shares', ...LISTS].map((what) => [this.keyOf(what), null] as const);
    return () => this.patch({ metadata: { annotations: Object.fromEntries(keys) } });
  }

  says(split: Split): boolean {
    const { rules, lists } = this.rulesFor(split);
    const { annotations } = this.object.metadata;
    return (
      Object.entries(lists).every(([key, marks]) => marks === (annotations?.[key] ?? null)) &&
      same(rules, this.object.spec.rules)
    );
  }

  write(split: Split, epoch: number): Promise<void> {
    const { id } = this.context;
    const { rules, lists } = this.rulesFor(split);
    const annotations = {
      ...lists,
      ...this.others.annotation,
      ...stamp(id, epoch, partOn(this.object, id)),
    };
    return this.patch({ metadata: { annotations }, spec: { rules } });
  }

  whyLeftOut(split: Split): string | undefined {
    const { refusal } = this.partOf(split);
    return refusal && `${this.name} cannot have ${refusal}`;
  }

  excludes(route: HeaderRoute): boolean {
    return !this.router.useHeaderRoutes || this.managed.excludes(route);
  }

  mirrors(route: MirrorRoute): boolean {
    return this.takesMirrors && this.managed.mirrors(route);
  }

  private get takesMirrors(): boolean {
    return this.router.useHeaderRoutes && this.object.kind === 'HTTPRoute';
  }

  /** The split, with only the header and mirror routes that this route is to have and can. */
  private partOf(split: Split): { part: Split; refusal?: string | undefined } {
    const routes = split.headers?.routes.filter(
      (route) => !('refusal' in (this.alb?.testsFor(route) ?? [])),
    );
    const headers =
      this.router.useHeaderRoutes && split.headers && routes
        ? { ...split.headers, routes }
        : undefined;
    const wanted = { ...split, headers, mirrors: this.takesMirrors ? split.mirrors : undefined };
    const noMirrors = wanted.mirrors && this.managed.whyNoMirrors(wanted);
    const part = noMirrors ? { ...wanted, mirrors: undefined } : wanted;
    const noHeaders = this.managed.whyNoHeaders(part);
    return {
      part: noHeaders ? { ...part, headers: undefined } : part,
      refusal: noHeaders ?? noMirrors,
    };
  }

  private rulesFor(split: Split): { rules: Rule[]; lists: Record<string, string | null> } {
    const { part } = this.partOf(split);
    const weights = routeWeights(split, this.onAlb);
    const added: Record<List, Rule[]> = { 'header-rules': [], 'mirror-rules': [] };
    const own = this.rules.flatMap((rule) => {
      if (!this.splits(rule)) return [rule];
      const others = this.others.beside(weights.total, this.weighted.indexOf(rule));
      const backendRefs = this.destinations.reweighted(refsOf(rule), weights, others);
      const mirroring = this.managed.mirrorRules(rule, backendRefs, part);
      added['mirror-rules'].push(...mirroring);
      added['header-rules'].push(...this.managed.headerRules(rule, part));
      // A mirror rule may be no more specific than its weighted rule, and then the first wins.
      return [...mirroring, { ...rule, backendRefs }];
    });
    const lists = LISTS.map(
      (list) => [this.keyOf(list), added[list].map(MARKS[list]).join() || null] as const,
    );
    // Last, so that the user's rules keep their indexes. The headers give them precedence.
    return { rules: [...own, ...added['header-rules']], lists: Object.fromEntries(lists) };
  }

  private listedIn(list: List): Rule[] {
    const marks = this.object.metadata.annotations?.[this.keyOf(list)];
    return marks
      ? this.object.spec.rules.filter(
          (rule) => this.splits(rule) && marks.includes(MARKS[list](rule)),
        )
      : [];
  }

  private keyOf(what: string): string {
    return noteKey(what, this.object, this.context.id);
  }

  private patch(patch: Patch): Promise<void> {
    return patchAsSeen(this.context.kube, this.object.kind, this.object, patch);
  }

  private splits(rule: Rule): boolean {
    return this.destinations.split(rule.backendRefs);
  }
}

/** A mirror rule may have the very matches of its weighted rule. */
const MARKS: Record<List, (rule: Rule) => string> = {
  'header-rules': ({ matches = [] }) => fingerprint(matches),
  'mirror-rules': (rule) => fingerprint([rule.matches, mirrorsOf(rule).map(({ name }) => name)]),
};

function refsOf({ backendRefs = [] }: Rule): readonly BackendRef[] {
  return backendRefs;
}

function mirrorsOf({ filters = [] }: Rule): BackendRef[] {
  return filters.flatMap(({ requestMirror }) => requestMirror?.backendRef ?? []);
}

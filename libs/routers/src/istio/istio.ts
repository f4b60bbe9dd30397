import {
  type HeaderRoute,
  LANES,
  type MirrorRoute,
  routeWeights,
  type RouteWeights,
  same,
  type Split,
} from '@sluice/domain';
import {
  EDIT,
  epochOf,
  everywhere,
  type KubeObject,
  partOn,
  patchAsSeen,
  stamp,
  WATCH,
  whereListed,
} from '@sluice/kubernetes';
import { Destinations } from '../destinations';
import { MAX_WEIGHT, OtherBackends } from '../other-backends';
import { getRoute, isElsewhere, routeName, sharedRule } from '../other-namespace';
import type { Adapter, Context, Route } from '../route';
import { fitted, roomBeside } from './additional-subsets';
import { headerMatches, mirrorMatches, mirrorsOf, withMirror } from './copies';
import { type ExperimentHosts, readExperimentHosts } from './experiment-hosts';
import type { IstioRouter } from './manifest';
import { findMerged } from './merged-services';
import { type Entry, type Rule, serviceAt, virtualService, type VirtualService } from './objects';
import { references } from './references';
import { byHost, bySubset, withSubsetPins, type Addressing } from './subsets';
import { PROTOCOLS, weightedRules, type Protocol, type Rules } from './weighted-rules';

/** A VirtualService that splits between two Services, or between two subsets of one. */
export const istio: Adapter<IstioRouter> = {
  kind: 'istio',
  watches: ['VirtualService', 'DestinationRule'],
  references,
  permissions: [
    everywhere('VirtualService', WATCH, 'notice changes to routes'),
    everywhere('DestinationRule', WATCH, 'notice changes to subsets'),
    whereListed('VirtualService', EDIT, 'shift traffic on Istio'),
    whereListed('DestinationRule', EDIT, 'switch Istio subsets'),
  ],
  keepPins: withSubsetPins,
  async open(router, context) {
    const { virtualService: name, namespace = context.id.namespace, destinationRule } = router;
    const [object, addressing] = await Promise.all([
      getRoute(context, 'VirtualService', { name, namespace }, virtualService),
      destinationRule ? bySubset(destinationRule, context, namespace) : byHost(context, namespace),
    ]);
    const hosts = await readExperimentHosts(context, addressing);
    const route = new IstioRoute(router, context, object, addressing, hosts);
    if (context.splits?.some(({ headers, mirrors }) => headers ?? mirrors))
      route.merged = await findMerged(context, object, route.weighted);
    return route;
  },
};

class IstioRoute implements Route {
  readonly stickyMs = 0;
  readonly name: string;
  readonly epoch: number;
  readonly seen: Split | undefined;
  readonly subsets: Route['subsets'];
  readonly weighted: readonly Rule[];
  readonly whyNoExperiment: string | undefined;
  /** A VirtualService that a gateway merges with this one. */
  merged: KubeObject | undefined;
  private readonly destinations: Destinations<Entry>;
  private readonly others: OtherBackends;
  private readonly experimentSubsets: Addressing['experimentSubsets'];
  /** Without the header and mirror routes. */
  private readonly rules: Rules;
  /** In another namespace, Sluice's routes have names of their own, so that a Rollout cannot claim the owner's. */
  private readonly namePrefix: string;

  constructor(
    private readonly router: IstioRouter,
    private readonly context: Context,
    private readonly object: KubeObject & VirtualService,
    { laneOf, subsets, experimentSubsets }: Addressing,
    hosts: ExperimentHosts,
  ) {
    const { id, splits = [] } = context;
    const serviceOf = ({ destination: { host } }: Entry): string =>
      serviceAt(host, id.namespace, router.namespace);
    this.name = routeName('VirtualService', object.metadata, id);
    this.namePrefix = isElsewhere(router, id) ? `${id.namespace}.` : '';
    this.epoch = epochOf(object, id, partOn(object, id));
    this.subsets = subsets;
    this.whyNoExperiment = hosts.whyUnfit;
    this.experimentSubsets = experimentSubsets;
    this.destinations = new Destinations<Entry>(
      {
        laneOf,
        serviceOf: (entry) => (entry.destination.subset ? undefined : serviceOf(entry)),
        entryFor: (service, { destination: { host, subset, ...destination }, ...entry }) => ({
          ...entry,
          destination: {
            ...(hosts.port && { port: { number: hosts.port } }),
            ...destination,
            host: host.replace(/^[^.]+/, service),
          },
        }),
        unstated: 0,
      },
      context.experiment,
    );
    const { http = [], tls = [], tcp = [] } = object.spec;
    const managed = http.filter((rule) => this.isManaged(rule));
    this.rules = { http: http.filter((rule) => !managed.includes(rule)), tls, tcp };
    this.weighted = weightedRules(router, this.rules, ({ route }) =>
      this.destinations.split(route),
    );
    // A lane too may lead out of the namespace, since a DestinationRule can have any host.
    const foreign = this.weighted
      .flatMap(({ route = [] }) => route)
      .find((entry) => (entry.weight || laneOf(entry)) && serviceOf(entry).includes('.'));
    if (foreign && isElsewhere(router, id))
      throw sharedRule(this.name, foreign.destination.host, id);
    const found = this.weighted.map((rule) =>
      this.destinations.proportionIn(this.roomIn(rule) ? [] : rule.route),
    );
    this.others = new OtherBackends(object, id, found, MAX_WEIGHT.istio);
    // Weights that were rounded to fit cannot be read back.
    const isRounded = this.weighted.some((rule) => this.roomIn(rule));
    this.seen =
      (isRounded ? splits.find((split) => this.says(split)) : undefined) ?? this.read(managed);
  }

  get unmanaged(): KubeObject & VirtualService {
    const others = this.mapRules((rule) => [
      this.weighted.includes(rule)
        ? { ...rule, route: this.destinations.othersIn(rule.route) }
        : rule,
    ]);
    return { ...this.object, spec: { ...this.object.spec, ...others } };
  }

  get needsRewrite(): boolean {
    const { splits = [] } = this.context;
    return splits.some(
      (split) => this.experimentSubsets?.areAsIn(split) === false && this.says(split),
    );
  }

  says(split: Split): boolean {
    return same(this.object.spec, { ...this.object.spec, ...this.rulesFor(split) });
  }

  async write(split: Split, epoch: number): Promise<void> {
    const { kube, id } = this.context;
    const annotations = { ...this.others.annotation, ...stamp(id, epoch, partOn(this.object, id)) };
    const patch = { metadata: { annotations }, spec: this.rulesFor(split) };
    await patchAsSeen(kube, 'VirtualService', this.object, patch);
    await this.experimentSubsets?.write(split);
  }

  whyLeftOut(split: Split): string | undefined {
    return this.whyNoHeaders(split) ?? this.whyNoMirrors(split);
  }

  excludes(route: HeaderRoute): boolean {
    return this.weightedHttp.every((rule) => headerMatches(rule, route).length === 0);
  }

  mirrors(route: MirrorRoute): boolean {
    return this.weightedHttp.some((rule) => mirrorMatches(rule, route).length > 0);
  }

  private get weightedHttp(): Rule[] {
    return this.rules.http.filter((rule) => this.weighted.includes(rule));
  }

  private get whyMerged(): string | undefined {
    const other = this.merged && routeName('VirtualService', this.merged.metadata, this.context.id);
    return other && `${other} has the same host on a gateway, and could lose requests to it`;
  }

  private whyNoHeaders({ headers }: Split): string | undefined {
    const matches = headers?.routes.flatMap((route) =>
      this.weightedHttp.map((rule) => headerMatches(rule, route)),
    );
    const why = matches && (matches.find((each) => typeof each === 'string') ?? this.whyMerged);
    return why && `${this.name} cannot have a header route: ${why}`;
  }

  private whyNoMirrors({ mirrors }: Split): string | undefined {
    for (const route of mirrors?.routes ?? []) {
      const matches = this.weightedHttp.map((rule) => mirrorMatches(rule, route));
      const why =
        matches.find((each) => typeof each === 'string') ??
        (this.mirrors(route) ? this.whyMerged : undefined);
      if (why) return `${this.name} cannot have the mirror route ${route.name}: ${why}`;
    }
    return undefined;
  }

  /** A mirror route has both lanes, like the weighted route that it copies. A header route has one. */
  private read(managed: readonly Rule[]): Split | undefined {
    const mirroring = managed.filter(({ route }) => this.destinations.split(route));
    const seen = this.destinations.seen(
      [...this.weighted, ...mirroring].map(({ route = [] }) => route),
      managed
        .filter((rule) => !mirroring.includes(rule))
        // A lone destination takes everything, whatever its weight.
        .flatMap(({ route = [] }) =>
          route.map((entry) => (route.length === 1 ? { ...entry, weight: 1 } : entry)),
        ),
    );
    return seen && { ...seen, mirrors: this.destinations.mirrored(mirroring.flatMap(mirrorsOf)) };
  }

  private rulesFor(split: Split): Partial<Record<Protocol, Rule[]>> {
    const headers = this.whyNoHeaders(split) ? undefined : split.headers;
    const mirrors = this.whyNoMirrors(split) ? undefined : split.mirrors;
    return this.mapRules((rule, protocol) => {
      if (!this.weighted.includes(rule)) return [rule];
      const own = { ...rule, route: this.reweighted(rule, routeWeights(split, false)) };
      if (protocol !== 'http') return [own];
      // Header routes come first whatever `managedRoutes` says, or a mirror route would change where their requests go.
      return [...this.headerRules(rule, headers), ...this.mirrorRules(own, mirrors), own];
    });
  }

  private reweighted(rule: Rule, weights: RouteWeights): Entry[] {
    const { route = [] } = rule;
    const room = this.roomIn(rule);
    if (!room)
      return this.destinations.reweighted(
        route,
        weights,
        this.others.beside(weights.total, this.weighted.indexOf(rule)),
      );
    return this.destinations.reweighted(
      route,
      fitted(weights, room),
      this.destinations.proportionIn(route).others,
    );
  }

  private roomIn({ route }: Rule): number | undefined {
    return roomBeside(this.destinations.othersIn(route), this.router.additionalSubsets);
  }

  /** Copies of a weighted route, so that they take only its requests and treat them as it does. */
  private headerRules(rule: Rule, headers: Split['headers']): Rule[] {
    const entry = headers && this.destinations.to(headers.lane, rule.route);
    if (!entry) return [];
    return headers.routes.flatMap((wanted) => {
      const match = headerMatches(rule, wanted);
      if (typeof match === 'string' || match.length === 0) return [];
      return {
        ...rule,
        name: this.namePrefix + wanted.name,
        match,
        route: [{ ...entry, weight: 100 }],
      };
    });
  }

  private mirrorRules(rule: Rule, mirrors: Split['mirrors']): Rule[] {
    const target = mirrors && this.destinations.to(mirrors.lane, rule.route)?.destination;
    if (!target) return [];
    return mirrors.routes.flatMap((route) => {
      const match = mirrorMatches(rule, route);
      if (typeof match === 'string' || match.length === 0) return [];
      const copy = { ...rule, name: this.namePrefix + route.name, match };
      return [withMirror(copy, target, route.percentage)];
    });
  }

  /** Another rollout on this VirtualService may use the same name for a route of its own. */
  private isManaged({ name, route }: Rule): boolean {
    return (
      this.context.wiring.managedRoutes.some((each) => this.namePrefix + each === name) &&
      LANES.some((lane) => this.destinations.to(lane, route))
    );
  }

  private mapRules(
    change: (rule: Rule, protocol: Protocol) => Rule[],
  ): Partial<Record<Protocol, Rule[]>> {
    const present = PROTOCOLS.filter((protocol) => this.object.spec[protocol]);
    return Object.fromEntries(
      present.map((each) => [each, this.rules[each].flatMap((rule) => change(rule, each))]),
    );
  }
}

import { LANES, routeWeights, same, type Split } from '@sluice/domain';
import {
  EDIT,
  epochOf,
  everywhere,
  patchAsSeen,
  stamp,
  WATCH,
  whereListed,
  type KubeObject,
} from '@sluice/kubernetes';
import { getCustom } from '../custom-object';
import { betweenLanes, type Destinations } from '../destinations';
import { OtherBackends } from '../other-backends';
import { routeName } from '../other-namespace';
import { foundUnder, servicesNamed } from '../references';
import { Unfit, type Adapter, type Context, type Route } from '../route';
import { headerRule, headerRuleName, leftByArgo, tiesWithCopy } from './header-rules';
import type { ApisixRouter } from './manifest';
import { apisixRoute, type ApisixRoute, type Entry, type Rule } from './objects';

const UNSTATED_WEIGHT = 100;
const MAX_WEIGHT = 2 ** 31 - 1;

/** An ApisixRoute. The rules that the Rollout names carry the weights. */
export const apisix: Adapter<ApisixRouter> = {
  kind: 'apisix',
  watches: ['ApisixRoute'],
  references: {
    ApisixRoute: (route) =>
      servicesNamed(foundUnder(route, ['backend', 'backends']).map((each) => each['serviceName'])),
  },
  permissions: [
    everywhere('ApisixRoute', WATCH, 'notice changes to routes'),
    whereListed('ApisixRoute', EDIT, 'shift traffic on APISIX'),
    whereListed('ApisixRoute', ['delete'], 'remove a header route that Argo has left'),
  ],
  async open(router, context) {
    const [object, leftovers, all] = await Promise.all([
      getCustom(context, 'ApisixRoute', router.route, apisixRoute),
      leftByArgo(context),
      context.splits?.some(({ headers }) => headers)
        ? context.kube.list('ApisixRoute', undefined)
        : [],
    ]);
    const others = leftovers.filter(({ metadata }) => metadata.name !== router.route);
    const own = [object, ...others].map(({ metadata }) => metadata.uid);
    const neighbours = all.filter(({ metadata }) => !own.includes(metadata.uid));
    return new WeightedRules(router, context, object, others, neighbours);
  },
};

class WeightedRules implements Route {
  readonly stickyMs = 0;
  readonly name: string;
  readonly epoch: number;
  readonly seen: Split | undefined;
  readonly needsRewrite: boolean;
  private readonly destinations: Destinations<Entry>;
  private readonly others: OtherBackends;
  /** Without the header rules. */
  private readonly rules: readonly Rule[];
  private readonly weighted: readonly Rule[];

  constructor(
    router: ApisixRouter,
    private readonly context: Context,
    private readonly object: KubeObject & ApisixRoute,
    private readonly leftovers: readonly KubeObject[],
    /** The cluster's other ApisixRoutes, while there is a header route. */
    private readonly neighbours: readonly KubeObject[],
  ) {
    const { id, lanes, wiring } = context;
    this.name = `ApisixRoute ${router.route}`;
    this.epoch = epochOf(object, id);
    this.needsRewrite = leftovers.length > 0;
    this.destinations = betweenLanes<Entry>(lanes, (each) => each.serviceName, UNSTATED_WEIGHT);
    const own = router.rules.flatMap((rule) =>
      wiring.managedRoutes.map((route) => headerRuleName(rule, route)),
    );
    // A rule of the user's that happens to have such a name is not one of these.
    const byHeader = object.spec.http.filter(
      ({ name, match, backends = [] }) =>
        own.includes(name) &&
        match?.exprs &&
        backends.length === 1 &&
        LANES.some((lane) => this.destinations.to(lane, backends)),
    );
    this.rules = object.spec.http.filter((rule) => !byHeader.includes(rule));
    this.weighted = router.rules.map((wanted) => {
      const rule = this.rules.find(({ name }) => name === wanted);
      if (rule && this.destinations.split(rule.backends)) return rule;
      throw new Unfit(
        `${this.name} has no rule named ${wanted} with both ${lanes.a} and ${lanes.b} in its backends`,
      );
    });
    const found = this.weighted.map((rule) => this.destinations.proportionIn(entriesOf(rule)));
    this.others = new OtherBackends(object, id, found, MAX_WEIGHT);
    this.seen = this.destinations.seen(
      this.weighted.map(entriesOf),
      // A lone backend takes everything, whatever its weight.
      byHeader.flatMap(entriesOf).map((entry) => ({ ...entry, weight: 1 })),
    );
  }

  get unmanaged(): KubeObject & ApisixRoute {
    const http = this.rules.filter((rule) => !this.weighted.includes(rule));
    return { ...this.object, spec: { ...this.object.spec, http } };
  }

  says(split: Split): boolean {
    return same(this.object.spec.http, this.rulesFor(split));
  }

  async write(split: Split, epoch: number): Promise<void> {
    const { kube, id } = this.context;
    await patchAsSeen(kube, 'ApisixRoute', this.object, {
      metadata: { annotations: { ...this.others.annotation, ...stamp(id, epoch) } },
      spec: { http: this.rulesFor(split) },
    });
    for (const { name, uid } of this.leftovers.map(({ metadata }) => metadata))
      await kube.delete('ApisixRoute', id.namespace, name, { preconditions: { uid } });
  }

  whyLeftOut({ headers }: Split): string | undefined {
    if (!headers) return undefined;
    for (const route of [this.object, ...this.neighbours]) {
      const rules =
        route === this.object
          ? this.unmanaged.spec.http
          : apisixRoute.safeParse(route).data?.spec.http;
      const rival = rules?.find((other) => this.weighted.some((rule) => tiesWithCopy(rule, other)));
      if (rival)
        return `${this.name} cannot have a header route: it could take requests from the rule ${rival.name} of ${routeName('ApisixRoute', route.metadata, this.context.id)}, whose priority has to be higher by two`;
    }
    return undefined;
  }

  private rulesFor(split: Split): Rule[] {
    const weights = routeWeights(split, false);
    const own = this.rules.map((rule) => {
      if (!this.weighted.includes(rule)) return rule;
      const others = this.others.beside(weights.total, this.weighted.indexOf(rule));
      const backends = this.destinations.reweighted(entriesOf(rule), weights, others);
      const upstreams = backends.splice(rule.backends?.length ?? 0);
      return { ...rule, backends, ...(rule.upstreams && { upstreams }) };
    });
    const headers = this.whyLeftOut(split) ? undefined : split.headers;
    const byHeader = this.weighted.flatMap((rule) => {
      const backend = headers && this.destinations.to(headers.lane, rule.backends);
      return backend ? headers.routes.map((route) => headerRule(rule, route, backend)) : [];
    });
    // Last, because the controller names a rule's upstreams by its index.
    return [...own, ...byHeader];
  }
}

function entriesOf({ backends = [], upstreams = [] }: Rule): Entry[] {
  return [...backends, ...upstreams];
}

import { seenSplit } from '../seen-split';
import {
  filterRecord,
  headerWeights,
  LANES,
  routeWeights,
  type RouteWeights,
  same,
  type HeaderRoute,
  type Split,
  type Weights,
} from '@sluice/domain';
import { epochOf, patchAsSeen, stamp, type Ingress, type IngressRule } from '@sluice/kubernetes';
import { boundFor, isForGroup } from '../bindings';
import { INGRESS_PERMISSIONS, servicesOfIngress } from '../ingress';
import { MAX_WEIGHT, OtherBackends } from '../other-backends';
import { missing, Unfit, type Adapter, type AlbRules, type Context, type Route } from '../route';
import { formatForward, type Forward, forwardedTo, parseForward, type Target } from './action';
import { withoutArgoClaims } from './argo-claims';
import { conditionsFor, whyTooLarge } from './header-conditions';
import type { AlbRouter } from './manifest';
import { actionOf, placesOf, withHeaderPaths, withoutActions } from './paths';

/** Of the annotations that the controller looks up by a backend's name. */
type Family = 'actions' | 'conditions' | 'transforms';

/** An Ingress of the AWS Load Balancer Controller, whose weights are in an action annotation. */
export const alb: Adapter<AlbRouter> = {
  kind: 'alb',
  watches: ['Ingress'],
  references: { Ingress: (ingress) => [...forwardedTo(ingress), ...servicesOfIngress(ingress)] },
  permissions: INGRESS_PERMISSIONS,
  needsElbv2: true,
  async open(router, context) {
    const ingress = await context.kube.get('Ingress', context.id.namespace, router.ingress);
    if (!ingress) throw missing('Ingress', router.ingress, context.id);
    if (placesOf(ingress.spec, router.action).length === 0) {
      throw new Unfit(
        `Ingress ${router.ingress} has no backend ${router.action} with the port name use-annotation`,
      );
    }
    const forward = parseForward(
      ingress.metadata.annotations?.[`${router.annotationPrefix}/actions.${router.action}`],
    );
    const absent = await absentServices(context, forward);
    const hasDefault = actionOf(ingress.spec.defaultBackend ?? {}) === router.action;
    const isGroupDefault =
      hasDefault &&
      context.wiring.managedRoutes.length > 0 &&
      (await isInGroup(router, context, ingress));
    return new AlbRoute(router, context, ingress, forward, { absent, isGroupDefault });
  },
};

function ownServices({ lanes, experiment }: Context): readonly string[] {
  return [lanes.a, lanes.b, ...Object.keys(experiment?.weights ?? {})];
}

function weightOf({ targets }: Forward, service: string): number {
  return targets.reduce((sum, each) => sum + (each.serviceName === service ? each.weight : 0), 0);
}

/** Those of Sluice's own Services and the action's that do not exist. */
async function absentServices(
  context: Context,
  forward: Forward | undefined,
): Promise<readonly string[]> {
  const { kube, id } = context;
  const named = forward?.targets.flatMap(({ serviceName }) => serviceName ?? []) ?? [];
  const names = [...new Set([...ownServices(context), ...named])];
  const found = await Promise.all(names.map((name) => kube.get('Service', id.namespace, name)));
  return names.filter((_name, index) => !found[index]);
}

/** An IngressClass can set the group too, which only the bindings show. */
async function isInGroup(
  { annotationPrefix }: AlbRouter,
  { neighbours, id, lanes }: Context,
  ingress: Ingress,
): Promise<boolean> {
  if (ingress.metadata.annotations?.[`${annotationPrefix}/group.name`]) return true;
  const bindings = (await neighbours.bindings(id.namespace, [lanes.a])).filter(
    ({ spec }) => spec.serviceRef.name === lanes.a,
  );
  return boundFor(ingress, bindings).some(isForGroup);
}

class AlbRoute implements Route {
  readonly name: string;
  readonly epoch: number;
  readonly seen: Split | undefined;
  readonly stickyMs: number;
  /** The action's entries that are no lane. */
  private readonly otherTargets: readonly Target[];
  private readonly others: OtherBackends;

  constructor(
    private readonly router: AlbRouter,
    private readonly context: Context,
    private readonly ingress: Ingress,
    forward: Forward | undefined,
    private readonly around: {
      readonly absent: readonly string[];
      readonly isGroupDefault: boolean;
    },
  ) {
    this.name = `Ingress ${router.ingress}`;
    this.epoch = epochOf(ingress, context.id);
    this.seen = forward && {
      ...seenSplit(this.weightsIn(forward), context.experiment, (service) =>
        weightOf(forward, service),
      ),
      headers: this.seenHeaders(),
    };
    this.stickyMs = Math.max(router.stickinessSeconds, forward?.stickySeconds ?? 0) * 1000;
    this.otherTargets = (forward?.targets ?? []).filter(
      ({ serviceName = '' }) => !ownServices(context).includes(serviceName),
    );
    const { a = 0, b = 0 } = this.seen?.weights ?? {};
    const found = { lanes: a + b, others: this.otherTargets.map(({ weight }) => weight) };
    this.others = new OtherBackends(ingress, context.id, [found], MAX_WEIGHT.alb);
  }

  get alb(): AlbRules {
    const { rules = [] } = this.ingress.spec;
    return {
      insertsHeaderRules: placesOf({ rules }, this.router.action).length > 0,
      listsHeaderRules: (split) => !this.changedRules(split),
      testsFor: (route) => {
        const refusal = this.refusalOf(route);
        return refusal
          ? { refusal }
          : route.matches.map(({ header: name, value }) => ({ name, value }));
      },
    };
  }

  get unmanaged(): Ingress {
    const { metadata, spec } = this.ingress;
    const actions = [this.router.action, ...this.context.wiring.managedRoutes];
    const keys = actions.map((name) => this.key('actions', name));
    const annotations = filterRecord(metadata.annotations ?? {}, (key) => !keys.includes(key));
    const rules = withoutActions(spec.rules ?? [], actions);
    return { ...this.ingress, metadata: { ...metadata, annotations }, spec: { ...spec, rules } };
  }

  says(split: Split): boolean {
    const { annotations = {} } = this.ingress.metadata;
    const isThere = ([key, value]: [string, string | null]): boolean =>
      (annotations[key] ?? null) === value;
    return Object.entries(this.annotationsFor(split)).every(isThere) && !this.changedRules(split);
  }

  write(split: Split, epoch: number): Promise<void> {
    const { id } = this.context;
    const claims = withoutArgoClaims(this.ingress.metadata.annotations, id.name);
    const annotations = {
      ...this.annotationsFor(split),
      ...claims,
      ...this.others.annotation,
      ...stamp(id, epoch),
    };
    const rules = this.changedRules(split);
    const patch = { metadata: { annotations }, ...(rules && { spec: { rules } }) };
    return patchAsSeen(this.context.kube, 'Ingress', this.ingress, patch);
  }

  private annotationsFor(split: Split): Record<string, string | null> {
    const { action, stickinessSeconds } = this.router;
    const { lanes, experiment, total } = routeWeights(split, true);
    const own = this.targetsFor(lanes, experiment);
    // An ALB may renew its cookie with each request, and follows it to a group that has no weight.
    const hasIdleGroup = total > 0 && own.some(({ weight }) => weight === 0);
    const stickySeconds = hasIdleGroup ? 0 : stickinessSeconds;
    // An entry that is taken out loses its target group at once, so another's stays even at 0.
    const shares = this.others.beside(total, 0);
    const others = this.otherTargets.map((each, at) => ({ ...each, weight: shares[at] ?? 0 }));
    const targets = this.deployable([...own, ...others]);
    const annotations: Record<string, string | null> = {
      [this.key('actions', action)]: formatForward(
        { targets, stickySeconds },
        this.annotation('actions', action),
      ),
    };
    const headerAction = {
      targets: this.deployable(this.targetsFor(headerWeights(split.headers?.lane ?? 'b'))),
      stickySeconds: 0,
    };
    for (const name of this.context.wiring.managedRoutes) {
      const route = this.headerRoutes(split).find((each) => each.name === name);
      annotations[this.key('actions', name)] = route
        ? formatForward(headerAction, this.annotation('actions', name))
        : null;
      annotations[this.key('conditions', name)] = route
        ? conditionsFor(route, this.annotation('conditions', action))
        : null;
      annotations[this.key('transforms', name)] =
        (route && this.annotation('transforms', action)) ?? null;
    }
    return annotations;
  }

  /**
   * The controller deploys nothing while an action names a Service that is missing, so not even the
   * abort that would take its weight away.
   */
  private deployable(targets: readonly Target[]): readonly Target[] {
    const kept = targets.filter(
      ({ serviceName = '', weight }) => weight > 0 || !this.around.absent.includes(serviceName),
    );
    return kept.length > 0 ? kept : targets;
  }

  /** Both lanes are named, so that each keeps its target group and its registered pods. */
  private targetsFor(
    weights: Weights,
    experiment: RouteWeights['experiment'] = {},
  ): Forward['targets'] {
    const servicePort = String(this.router.servicePort);
    const { a, b } = this.context.lanes;
    const inArgosOrder = [[b, weights.b], ...Object.entries(experiment), [a, weights.a]] as const;
    return inArgosOrder.map(([serviceName, weight]) => ({
      serviceName,
      weight,
      entry: { ServiceName: serviceName, ServicePort: servicePort },
    }));
  }

  private headerRoutes({ headers }: Split): readonly HeaderRoute[] {
    return headers?.routes.filter((route) => !this.refusalOf(route)) ?? [];
  }

  private refusalOf(route: HeaderRoute): string | undefined {
    const { spec } = this.ingress;
    const { action } = this.router;
    if (this.around.isGroupDefault)
      return "would take other members' requests, since it is for an IngressGroup's default backend";
    return whyTooLarge(route, this.annotation('conditions', action), placesOf(spec, action));
  }

  private changedRules(split: Split): readonly IngressRule[] | undefined {
    const { rules = [], defaultBackend } = this.ingress.spec;
    const { managedRoutes } = this.context.wiring;
    if (managedRoutes.length === 0) return undefined;
    const own = { rules: withoutActions(rules, managedRoutes), defaultBackend };
    const names = this.headerRoutes(split).map(({ name }) => name);
    const wanted = withHeaderPaths(own, this.router.action, names);
    return same(rules, wanted) ? undefined : wanted;
  }

  private weightsIn(forward: Forward): Weights {
    const { a, b } = this.context.lanes;
    return { a: weightOf(forward, a), b: weightOf(forward, b) };
  }

  /** Only the lane matters of a header route that is found: that is where requests can go. */
  private seenHeaders(): Split['headers'] {
    const forwards = this.context.wiring.managedRoutes.flatMap(
      (name) => parseForward(this.annotation('actions', name)) ?? [],
    );
    const lane = LANES.findLast((each) =>
      forwards.some((forward) => this.weightsIn(forward)[each] > 0),
    );
    return lane && { lane, routes: [] };
  }

  private key(family: Family, name: string): string {
    return `${this.router.annotationPrefix}/${family}.${name}`;
  }

  private annotation(family: Family, name: string): string | undefined {
    return this.ingress.metadata.annotations?.[this.key(family, name)];
  }
}

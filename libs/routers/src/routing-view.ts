import {
  LANES,
  type AlbResources,
  type Backend,
  type Evidence,
  type Lane,
  type Reading,
  type RoutingEffect,
  type RoutingFacts,
  type RulesReading,
  type Split,
  type TargetGroupReading,
} from '@sluice/domain';
import { refused, type TargetGroupBinding } from '@sluice/kubernetes';
import type { RoutingView } from '@sluice/saga';
import { gateOf } from './bindings';
import type { Elbv2Reader } from './elbv2/reader';
import { readResources } from './elbv2/resources';
import { readRules } from './elbv2/rules';
import { readTargets } from './elbv2/targets';
import { destinationsOf, type Reach } from './reach';
import type { HeaderTest, Route, Subset } from './route';

export interface Opened {
  readonly route: Route;
  readonly lanes: Readonly<Record<Lane, Backend>>;
}

export interface Found extends Reach {
  readonly opened: readonly Opened[];
  /** The Services of an experiment that the routes may list. */
  readonly experiment: readonly Backend[];
  readonly bindings: readonly TargetGroupBinding[];
  /** Services on an ALB that have no binding. */
  readonly unbound: readonly Backend[];
  readonly hasHeaderRoutes: boolean;
  readonly problems: readonly string[];
  confirm(): Promise<void>;
}

/** Several routes, and the load balancers behind them, as one. */
export class RoutesView implements RoutingView {
  private readonly routes: readonly Route[];
  private readonly onAlb: readonly Opened[];
  private readonly subsets: ReadonlyMap<Backend, Subset>;
  private readonly facts: Omit<RoutingFacts, 'routes'>;

  constructor(
    private readonly reader: Elbv2Reader,
    private readonly found: Found,
  ) {
    const { opened, bindings, reached, unnamed, unbound, problems } = found;
    this.routes = opened.map(({ route }) => route);
    this.onAlb = opened.filter(({ route }) => route.alb);
    this.subsets = new Map(this.routes.flatMap(({ subsets = {} }) => Object.entries(subsets)));
    const gates = bindings.map((each) => [gateOf(each), each.spec.serviceRef.name] as const);
    this.facts = {
      selectors: Object.fromEntries(
        [...this.subsets].map(([backend, { fact }]) => [backend, fact]),
      ),
      reached,
      unnamed,
      balanced: [
        ...gates.map(([, service]) => service),
        ...unbound,
        ...this.onAlb.flatMap(({ lanes }) => [lanes.a, lanes.b, ...found.experiment]),
      ],
      onlyWeighted: this.onAlb
        .flatMap(({ lanes }) => [lanes.a, lanes.b])
        .filter((backend) => this.isOnlyWeighted(backend)),
      gates: Object.fromEntries(gates),
      problems,
    };
  }

  factsFor(intended: Split | undefined): RoutingFacts {
    const routes = this.routes.map((route) => {
      const { name, epoch, seen, stickyMs, alb, status } = route;
      const isOrdered = this.found.hasHeaderRoutes && alb?.insertsHeaderRules;
      const isListed = isOrdered && intended && alb.listsHeaderRules(intended);
      const matches = intended !== undefined && route.says(intended);
      return {
        name,
        epoch,
        seen,
        stickyMs,
        renewsCookies: route.renewsCookies ?? (alb !== undefined && stickyMs > 0),
        failsWithEitherLane: route.failsWithEitherLane,
        headerRules: isOrdered ? (isListed ? 'as intended' : 'disturbed') : undefined,
        matches,
        needsRewrite: matches && route.needsRewrite,
        readBack: alb !== undefined || status !== undefined,
        isDeselected: route.release && true,
      } as const;
    });
    const whyNoExperiment = this.routes.map((route) => route.whyNoExperiment).find(Boolean);
    return {
      ...this.facts,
      routes,
      refusal: intended && this.whyLeftOut(intended),
      whyNoExperiment,
    };
  }

  confirm(): Promise<void> {
    return this.found.confirm();
  }

  async apply(effect: RoutingEffect): Promise<void> {
    const writing = this.write(effect);
    if (!writing) throw new Error('the plan writes to a route that was not observed');
    await writing.catch(refused);
  }

  async readRules(split: Split, since: number): Promise<Reading<RulesReading>> {
    const evidence: Evidence[] = [];
    for (const { status } of this.routes) {
      if (status && !status.applied) return { known: true, value: status };
      evidence.push(...(status?.evidence ?? []));
    }
    const refusal = this.refusalOf(split);
    if (refusal) return { known: true, value: refusal };
    const lanePairs = new Map(this.onAlb.map(({ lanes }) => [lanes.a, lanes]));
    for (const lanes of lanePairs.values()) {
      const reading = await this.readRulesBetween(lanes, split, since);
      if (!reading.known || !reading.value.applied) return reading;
      evidence.push(...reading.value.evidence);
    }
    return { known: true, value: { applied: true, evidence } };
  }

  readTargets(backend: Backend): Promise<Reading<readonly TargetGroupReading[]>> {
    return this.reader.reading(async () => {
      const groups = await readTargets(this.reader, this.bindingsOf(backend));
      const expected = this.routesTo(backend) || Number(this.found.unbound.includes(backend));
      if (groups.length >= expected) return { known: true, value: groups };
      const reason = `the load balancer has no target group for ${backend} yet, by its TargetGroupBindings`;
      return { known: false, reason };
    });
  }

  readAlbResources(ingress: string): Promise<Reading<AlbResources>> {
    return this.reader.reading(async () => {
      const { route, lanes } =
        this.onAlb.find((each) => each.route.name === `Ingress ${ingress}`) ?? {};
      const bindings = lanes && { a: this.bindingsOf(lanes.a), b: this.bindingsOf(lanes.b) };
      const value =
        route && bindings && (await readResources(this.reader, route.unmanaged, bindings));
      if (value) return { known: true, value };
      return { known: false, reason: `no load balancer has a rule for Ingress ${ingress} yet` };
    });
  }

  private write(effect: RoutingEffect): Promise<void> | undefined {
    if (effect.kind === 'writeSubset') return this.subsets.get(effect.backend)?.write(effect);
    const route = this.routes.find(({ name }) => name === effect.route);
    return effect.kind === 'writeRoute'
      ? route?.write(effect.split, effect.epoch)
      : route?.release?.();
  }

  /** A route that takes nothing would let testers or an analysis pass a canary that has seen no request. */
  private whyLeftOut(split: Split): string | undefined {
    const { routes } = this;
    const refusal = routes.map((route) => route.whyLeftOut?.(split)).find(Boolean);
    const header = split.headers?.routes.find((each) =>
      routes.every((route) => route.excludes?.(each)),
    );
    const mirror = split.mirrors?.routes.find(
      (each) => !routes.some((route) => route.mirrors?.(each)),
    );
    const idle = header ? `header route ${header.name}` : mirror && `mirror route ${mirror.name}`;
    return refusal ?? (idle && `no request of a weighted rule can match the ${idle}`);
  }

  private readRulesBetween(
    lanes: Opened['lanes'],
    split: Split,
    since: number,
  ): Promise<Reading<RulesReading>> {
    const arnsOf = (lane: Lane): string[] =>
      this.bindingsOf(lanes[lane]).map(({ spec }) => spec.targetGroupARN);
    const expected = {
      split,
      since,
      groups: { a: arnsOf('a'), b: arnsOf('b') },
      routes: this.routesTo(lanes.a),
      reached: LANES.filter((lane) => this.found.reached.includes(lanes[lane])),
      headerTests: this.found.hasHeaderRoutes ? this.headerTests(split, lanes) : undefined,
    };
    return this.reader.reading(async () => ({
      known: true,
      value: await readRules(this.reader, expected),
    }));
  }

  /** A header route that AWS would refuse is not written, and its step waits for a better one. */
  private refusalOf(split: Split): RulesReading | undefined {
    const { headers } = split;
    for (const { route } of this.onAlb) {
      const why = route.whyLeftOut?.({ ...split, mirrors: undefined });
      if (why)
        return {
          applied: false,
          where: 'the load balancer',
          shows: `lacks a header rule: ${why}`,
          lacksHeaderRule: true,
        };
      for (const wanted of headers?.routes ?? []) {
        const tests = route.alb?.testsFor(wanted) ?? [];
        if (!('refusal' in tests)) continue;
        const where = `the header route ${wanted.name} of ${route.name}`;
        return { applied: false, where, shows: tests.refusal, lacksHeaderRule: true };
      }
    }
    return undefined;
  }

  private headerTests({ headers }: Split, lanes: Opened['lanes']): HeaderTest[] {
    return this.onAlb
      .filter((each) => each.lanes.a === lanes.a)
      .flatMap(({ route }) =>
        (headers?.routes ?? []).map((each) => route.alb?.testsFor(each) ?? []),
      )
      .flatMap((tests) => ('refusal' in tests ? [] : tests));
  }

  /** Any other route has a target group of its own. Another rule of a managed route may share one. */
  private isOnlyWeighted(backend: Backend): boolean {
    const isNamed = this.onAlb.some(({ route: { unmanaged } }) =>
      destinationsOf(unmanaged).some(({ service }) => service === backend),
    );
    const { length } = this.bindingsOf(backend);
    return !isNamed && length === this.routesTo(backend) && !this.found.unbound.includes(backend);
  }

  private bindingsOf(service: Backend): readonly TargetGroupBinding[] {
    return this.found.bindings.filter(({ spec }) => spec.serviceRef.name === service);
  }

  private routesTo(backend: Backend): number {
    if (this.found.experiment.includes(backend)) return this.onAlb.length;
    return this.onAlb.filter(({ lanes }) => lanes.a === backend || lanes.b === backend).length;
  }
}

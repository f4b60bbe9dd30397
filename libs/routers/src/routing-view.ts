import { LANES } from '@sluice/domain';
import type { Backend, Evidence, Lane, Reading, RoutingEffect, RoutingFacts } from '@sluice/domain';
import type { AlbResources, RulesReading, Split, TargetGroupReading } from '@sluice/domain';
import { refused, type TargetGroupBinding } from '@sluice/kubernetes';
import type { RoutingView } from '@sluice/saga';
import type { Elbv2Reader } from './elbv2/reader';
import { readResources } from './elbv2/resources';
import { readRules } from './elbv2/rules';
import { readTargets } from './elbv2/targets';
import type { Reach } from './reach';
import type { Route, Subset } from './route';

const GATE_PREFIX = 'target-health.elbv2.k8s.aws/';

export interface Opened {
  readonly route: Route;
  readonly lanes: Readonly<Record<Lane, Backend>>;
}

export interface Found extends Reach {
  readonly opened: readonly Opened[];
  readonly bindings: readonly TargetGroupBinding[];
  readonly problems: readonly string[];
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
    const { opened, bindings, reached, unnamed, problems } = found;
    this.routes = opened.map(({ route }) => route);
    this.onAlb = opened.filter(({ route }) => route.onAlb);
    this.subsets = new Map(this.routes.flatMap(({ subsets = {} }) => Object.entries(subsets)));
    const gates = bindings.map(
      ({ metadata, spec }) => [GATE_PREFIX + metadata.name, spec.serviceRef.name] as const,
    );
    this.facts = {
      selectors: Object.fromEntries(
        [...this.subsets].map(([backend, { fact }]) => [backend, fact]),
      ),
      reached,
      unnamed,
      balanced: [
        ...gates.map(([, service]) => service),
        ...this.onAlb.flatMap(({ lanes }) => [lanes.a, lanes.b]),
      ],
      gates: Object.fromEntries(gates),
      problems,
    };
  }

  factsFor(intended: Split | undefined): RoutingFacts {
    const routes = this.routes.map((route) => {
      const { name, epoch, seen, stickyMs, onAlb, status } = route;
      const matches = intended !== undefined && route.says(intended);
      return {
        name,
        epoch,
        seen,
        stickyMs,
        matches,
        readBack: onAlb === true || status !== undefined,
      };
    });
    return { ...this.facts, routes };
  }

  async apply(effect: RoutingEffect): Promise<void> {
    const writing =
      effect.kind === 'writeRoute'
        ? this.routes.find(({ name }) => name === effect.route)?.write(effect.split, effect.epoch)
        : this.subsets.get(effect.backend)?.write(effect);
    if (!writing) throw new Error('the plan writes to a route that was not observed');
    await writing.catch(refused);
  }

  async readRules(split: Split, since: number): Promise<Reading<RulesReading>> {
    const evidence: Evidence[] = [];
    for (const { status } of this.routes) {
      if (status && !status.applied) return { known: true, value: status };
      evidence.push(...(status?.evidence ?? []));
    }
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
      if (groups.length >= this.routesTo(backend)) return { known: true, value: groups };
      return { known: false, reason: `the load balancer has no target group for ${backend} yet` };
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
    };
    return this.reader.reading(async () => ({
      known: true,
      value: await readRules(this.reader, expected),
    }));
  }

  private bindingsOf(service: Backend): readonly TargetGroupBinding[] {
    return this.found.bindings.filter(({ spec }) => spec.serviceRef.name === service);
  }

  private routesTo(backend: Backend): number {
    return this.onAlb.filter(({ lanes }) => lanes.a === backend || lanes.b === backend).length;
  }
}

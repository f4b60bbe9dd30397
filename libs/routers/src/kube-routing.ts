import { formatRolloutId, layoutOf, type RoutedWiring } from '@sluice/domain';
import { epochOf, unavailable, WakeUps, type KubeClient } from '@sluice/kubernetes';
import type { NamespaceScope, Routing, RoutingView, Scope, Wake } from '@sluice/saga';
import { ROUTE_KINDS } from './adapters';
import { unboundServices } from './alb/ingress-class';
import { Elbv2Reader, type Elbv2Access } from './elbv2/reader';
import { openRoutes } from './open-routes';
import { findReach, NO_REACH } from './reach';
import { Unfit } from './route';
import { RouteNeighbours } from './route-neighbours';
import { RoutesView, type Found, type Opened } from './routing-view';
import { UnusedKinds } from './unused-kinds';
import { LineWatcher } from './elbv2/line-watcher';
import { SharedBudget } from './elbv2/shared-budget';

/** Every router behind the saga's one port. */
export class KubeRouting implements Routing {
  private readonly wakeUps: WakeUps;
  private readonly neighbours: RouteNeighbours;
  private readonly unusedKinds: UnusedKinds;
  private readonly budget: SharedBudget;
  private readonly line: LineWatcher;

  constructor(
    private readonly kube: KubeClient,
    private readonly elbv2: Elbv2Access,
  ) {
    this.wakeUps = new WakeUps(kube);
    this.neighbours = new RouteNeighbours(kube);
    this.unusedKinds = new UnusedKinds(kube, this.wakeUps);
    this.budget = new SharedBudget(elbv2.cache, elbv2.budget);
    this.line = new LineWatcher((ms) => elbv2.sleep(ms));
  }

  async observe(scope: Scope): Promise<RoutingView> {
    const { id, urgent = false, isEmergency } = scope;
    const asker = { stream: formatRolloutId(id), urgent, isEmergency };
    // Any other look is no pass, and will not join the line again.
    if (scope.isProvisional || isEmergency) this.line.forget(asker.stream);
    const reader = new Elbv2Reader(this.elbv2, asker, this.budget, this.line);
    return new RoutesView(reader, await this.find(scope).catch(unavailable));
  }

  watch(shard: NamespaceScope, wake: Wake): () => void {
    const stops = [
      this.neighbours.watch(),
      this.line.start(wake),
      this.wakeUps.watch(ROUTE_KINDS, shard, wake),
    ];
    return () => stops.forEach((stop) => stop());
  }

  private async find(scope: Scope): Promise<Found> {
    const { id, wiring } = scope;
    const experiment = Object.keys(scope.experimentOnRoutes?.weights ?? {});
    const backends = layoutOf(wiring).members.map(({ backend }) => backend);
    const [ingresses, bindings, results] = await Promise.all([
      this.neighbours.ingresses(id.namespace, { isNeeded: (each) => epochOf(each, id) > 0 }),
      this.neighbours.bindings(id.namespace, [...backends, ...experiment]),
      wiring.kind === 'routed' ? this.open(scope, wiring) : [],
    ]);
    const problems = results.flatMap((result) => (result instanceof Unfit ? result.message : []));
    const opened = results.flatMap((result) => (result instanceof Unfit ? [] : result));
    const routes = opened.map(({ route }) => route);
    for (const { copiedFrom } of routes)
      if (copiedFrom) this.wakeUps.follow(id, copiedFrom.kind, copiedFrom.name);
    const matters =
      scope.needsAllRoutes ||
      (wiring.kind === 'routed' && wiring.pingPong) ||
      routes.some(({ alb }) => alb);
    const lists = this.unusedKinds.lists(scope.isProvisional ?? false);
    const reach = matters
      ? await findReach(this.kube, scope, routes, { ingresses, bindings, lists })
      : NO_REACH;
    const unbound = await unboundServices(this.kube, ingresses, bindings);
    const hasHeaderRoutes = wiring.kind === 'routed' && wiring.managedRoutes.length > 0;
    const confirm = (): Promise<void> => lists.confirm().catch(unavailable);
    return { opened, experiment, bindings, unbound, hasHeaderRoutes, problems, confirm, ...reach };
  }

  private open(scope: Scope, wiring: RoutedWiring): Promise<(Opened | Unfit)[]> {
    const { id, owner, experimentOnRoutes: experiment, splits, namespaces } = scope;
    const { kube, wakeUps, neighbours } = this;
    return openRoutes({
      kube,
      wakeUps,
      neighbours,
      id,
      owner,
      wiring,
      experiment,
      splits,
      namespaces,
    });
  }
}

// What the user has asked for, as far as it bears on how many pods a share needs.
import { previewService, smallestCanary, type RolloutObject } from '../support/rollout-object';

export interface Demand {
  readonly replicas: number;
  /** The fewest pods that any `setCanaryScale` has asked for. */
  readonly smallestCanary: number;
  /** How many pods that cannot start a version may go without. */
  readonly shortfall: number;
  /** How many pods a release with no router may take away before others have come. */
  readonly unavailable: number;
  /** With ping-pong and dynamic scale, a canary at 100% may be the only version with pods. */
  readonly mayRunAlone: boolean;
  /** Services whose own routes are for previews, and carry no part of the load. */
  readonly previews: readonly string[];
}

/** For a judge that only has the replicas to go by. */
export function plainDemand(replicas: number): Demand {
  return {
    replicas,
    smallestCanary: Infinity,
    shortfall: 0,
    unavailable: 0,
    mayRunAlone: false,
    previews: [],
  };
}

interface Budgets {
  readonly dynamicStableScale?: boolean;
  readonly maxSurge?: number | string;
  readonly maxUnavailable?: number | string;
  readonly replicaProgressThreshold?: { readonly type: string; readonly value: number };
  readonly pingPong?: { readonly pingService?: string; readonly pongService?: string };
}

/** An edit takes a while to be followed, so the most lenient of all that were applied counts. */
export function demandOf(
  applied: readonly RolloutObject[],
  replicas: number,
  mostReplicas: number,
): Demand {
  const most = (amount: (rollout: RolloutObject) => number): number =>
    Math.max(0, ...applied.map(amount));
  return {
    replicas,
    smallestCanary: Math.min(
      ...applied.map((each) => smallestCanary(each, replicas, mostReplicas)),
    ),
    // Sluice may already be going by more replicas than the judge holds it to.
    shortfall: most((each) => shortfallOf(budgetsOf(each), mostReplicas)),
    unavailable: most((each) =>
      isByPodCount(each) ? rollingBudget(budgetsOf(each), replicas) : 0,
    ),
    mayRunAlone: applied.map(budgetsOf).some((each) => each.pingPong && each.dynamicStableScale),
    previews: applied.flatMap((each) => {
      const { pingService, pongService } = budgetsOf(each).pingPong ?? {};
      return [previewService(each), pingService, pongService].filter((name) => name !== undefined);
    }),
  };
}

function budgetsOf({ spec: { strategy } }: RolloutObject): Budgets {
  return (strategy.canary ?? strategy.blueGreen ?? {}) as Budgets;
}

function isByPodCount({ spec: { strategy } }: RolloutObject): boolean {
  return strategy.canary !== undefined && !strategy.canary.trafficRouting;
}

function podsOf(amount: number | string = '25%', replicas: number): number {
  return typeof amount === 'number' ? amount : (parseFloat(amount) * replicas) / 100;
}

function shortfallOf(budgets: Budgets, replicas: number): number {
  const { type, value = replicas } = budgets.replicaProgressThreshold ?? {};
  const enough = Math.ceil(type === 'Percent' ? (value * replicas) / 100 : value);
  return Math.max(Math.floor(podsOf(budgets.maxUnavailable, replicas)), replicas - enough);
}

/** As in a Deployment, budgets that both come to 0 let one pod go. */
function rollingBudget({ maxSurge, maxUnavailable }: Budgets, replicas: number): number {
  return Math.floor(podsOf(maxUnavailable, replicas)) || Number(podsOf(maxSurge, replicas) === 0);
}

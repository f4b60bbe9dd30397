// How long a rollback takes with default settings and everyday lags.
import type { Site } from '@sluice/lab-simulation';
import { sleep, trafficOf } from '@sluice/lab-world';
import { againstFloor, inEverydayWorld, LAGS, routed } from '../everyday-world';
import type { Figure } from '../measure';

const { settle, podStart, healthy, deregistration, routeChange, ruleChange } = LAGS;

interface Case {
  readonly site: Site;
  /** The old revision still has its pods, as it does for 30 s after a promotion. */
  readonly isWarm?: true;
  readonly floor: readonly number[];
}

const pingPong = { ...routed('alb'), pingPong: true };

const CASES: Readonly<Record<string, Case>> = {
  'ALB, ping-pong, old pods still there': { site: pingPong, isWarm: true, floor: [ruleChange] },
  'ALB, ping-pong': { site: pingPong, floor: [podStart, healthy, settle, ruleChange] },
  'ALB, just after the promotion': { site: routed('alb'), isWarm: true, floor: [ruleChange] },
  ALB: { site: routed('alb'), floor: [podStart, healthy, settle, ruleChange] },
  nginx: { site: routed('nginx'), floor: [podStart, settle, routeChange] },
  Istio: { site: routed('istio'), floor: [podStart, settle, routeChange] },
  // Every proxy has to know a pod's new label before a subset selects by it.
  'Istio subsets': { site: routed('istio-subsets'), floor: [settle, settle, routeChange] },
  'Gateway API': { site: routed('gateway'), floor: [podStart, settle, routeChange] },
  'blue-green on an ALB, old pods still there': {
    site: { strategy: 'blueGreen', stableIngress: 'alb' },
    isWarm: true,
    floor: [healthy, settle, deregistration],
  },
  'blue-green on an ALB': {
    site: { strategy: 'blueGreen', stableIngress: 'alb' },
    floor: [podStart, healthy, settle, deregistration],
  },
  // The default maxSurge and maxUnavailable replace four pods two at a time.
  'no router, behind an ALB': {
    site: { strategy: 'basic' },
    floor: [2 * (podStart + healthy + settle), deregistration],
  },
};

/** From the command until no request reaches the bad version. */
export async function rollback(): Promise<Figure[]> {
  const figures = [];
  for (const [name, each] of Object.entries(CASES))
    figures.push(againstFloor(name, await timeOf(each), each.floor));
  return figures;
}

function timeOf({ site, isWarm }: Case): Promise<number> {
  return inEverydayWorld(site, {}, async ({ world, sluice, until, isStable, timed }) => {
    await sluice.direct({ type: 'setImage', container: '*', image: 'shop:v2' });
    await sluice.direct({ type: 'promoteFull' });
    await until(() => isStable('v2'));
    await sleep(world.clock, isWarm ? 10_000 : 600_000);
    return timed(async () => {
      await sluice.direct({ type: 'rollback' });
      await until(() => trafficOf(world, 'shop-canary').every((shares) => !shares.get('v2')));
    });
  });
}

// How long a release and a supersession take with default settings and everyday lags.
import { loadScenario, openModelStage, rehearse } from '@sluice/lab-rehearsal';
import type { Site } from '@sluice/lab-simulation';
import { type JsonObject, percent, sleep, trafficOf } from '@sluice/lab-world';
import { join } from 'node:path';
import { againstFloor, inEverydayWorld, LAGS, routed } from '../everyday-world';
import { atMost, type Figure } from '../measure';
import { weights } from '../shop';

const { settle, podStart, targetChange, healthy, routeChange, ruleShown, ruleChange } = LAGS;
const SCENARIO = 'everyday-release.yaml';
const STEPS = weights(20, 50, 80);
/** The promotion moves the traffic once more. */
const SHIFTS = STEPS.length + 1;

interface Case {
  readonly site: Site;
  readonly floor: readonly number[];
}

// The pods of later steps start beside the first step's wait, so only one start is in a chain.
const onAlb = [podStart, healthy, settle, SHIFTS * ruleShown, settle];
/** The stable Service takes the new pods in, lets go of the old ones, and gets the traffic back. */
const handBackOnAlb = [healthy, settle, targetChange, settle, ruleShown];
/** With no read-back, a shift takes the settle time. So do the two moves of the stable Service and the last shift. */
const blind = [podStart, settle, SHIFTS * settle, 3 * settle];

const RELEASES: Readonly<Record<string, Case>> = {
  'ALB, ping-pong': { site: { ...routed('alb'), pingPong: true }, floor: onAlb },
  ALB: { site: routed('alb'), floor: [...onAlb, ...handBackOnAlb] },
  nginx: { site: routed('nginx'), floor: blind },
  Istio: { site: routed('istio'), floor: blind },
  // Every proxy has to know a pod's new label before a subset selects by it. The first pod can start meanwhile.
  'Istio subsets': { site: routed('istio-subsets'), floor: [...blind, settle - podStart, settle] },
  'Gateway API': { site: routed('gateway'), floor: [podStart, settle, settle, 2 * settle] },
  'blue-green on an ALB': {
    site: { strategy: 'blueGreen', stableIngress: 'alb' },
    floor: [podStart, healthy, settle],
  },
  'no router, behind an ALB': {
    site: { strategy: 'basic' },
    floor: [2 * (podStart + healthy + settle)],
  },
};

const SUPERSESSIONS: Readonly<Record<string, Case>> = {
  'ALB, ping-pong': {
    site: { ...routed('alb'), pingPong: true },
    floor: [ruleShown, settle, podStart, healthy, settle, ruleChange],
  },
  nginx: { site: routed('nginx'), floor: [settle, podStart, settle, routeChange] },
};

export async function everyday(): Promise<Figure[]> {
  const figures = await playScenario();
  for (const [name, { site, floor }] of Object.entries(RELEASES))
    figures.push(againstFloor(name, await timeRelease(site), floor));
  for (const [name, { site, floor }] of Object.entries(SUPERSESSIONS))
    figures.push(againstFloor(`a supersession, ${name}`, await timeSupersession(site), floor));
  return figures;
}

/** The scenario is in a checkout, beside the folder of the build. */
async function playScenario(): Promise<Figure[]> {
  const scenario = await loadScenario(join(import.meta.dirname, '../scenarios', SCENARIO));
  const { failures, seconds, awsCalls } = await rehearse(scenario, openModelStage);
  if (failures[0]) throw new Error(failures[0]);
  return [atMost(240, SCENARIO, seconds, 's'), atMost(60, 'its AWS calls', awsCalls)];
}

const withSteps = (site: Site, steps: readonly JsonObject[]): JsonObject =>
  site.strategy === 'routed' ? { strategy: { canary: { steps } } } : {};

/** From the command until the rollout is Healthy on the new version. */
function timeRelease(site: Site): Promise<number> {
  return inEverydayWorld(site, withSteps(site, STEPS), ({ sluice, until, isStable, timed }) =>
    timed(async () => {
      await sluice.direct({ type: 'setImage', container: '*', image: 'shop:v2' });
      await until(
        async () => (await isStable('v2')) && (await sluice.status())?.phase === 'Healthy',
      );
    }),
  );
}

/** From the command, while v2 is paused at 20%, until v3 has that share. */
function timeSupersession(site: Site): Promise<number> {
  const spec = withSteps(site, [...weights(20), { pause: {} }]);
  return inEverydayWorld(site, spec, async ({ world, sluice, until, timed }) => {
    const release = async (tag: string): Promise<void> => {
      await sluice.direct({ type: 'setImage', container: '*', image: `shop:${tag}` });
      await until(() => trafficOf(world).some((shares) => percent(shares.get(tag) ?? 0) === 20));
    };
    await release('v2');
    await sleep(world.clock, 300_000);
    return timed(() => release('v3'));
  });
}

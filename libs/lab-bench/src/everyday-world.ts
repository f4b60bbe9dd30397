// One rollout with default settings and everyday lags, on the model's virtual clock. What is measured in it
// is Sluice's waits and polls, and not its processor time.
import { buildModel, createObjects, ModelSluice } from '@sluice/lab-rehearsal';
import { objectsOf, rolloutOf, type Site } from '@sluice/lab-simulation';
import {
  DEFAULT_SETTINGS,
  type JsonObject,
  Judge,
  plainDemand,
  sleep,
  type World,
} from '@sluice/lab-world';
import { atMost, type Figure } from './measure';

const WORLD = { ...DEFAULT_SETTINGS, podStart: 20_000, ruleLag: 5000, healthCheck: 15_000 };
const REPLICAS = 4;
const STEP_MS = 50;

/** What a floor is made of, in milliseconds. */
export const LAGS = {
  settle: 30_000,
  podStart: WORLD.podStart,
  /** From a change of endpoints until the target group lists it, and then until it is healthy there. */
  targetChange: WORLD.targetLag,
  healthy: WORLD.targetLag + WORLD.healthCheck,
  deregistration: WORLD.targetLag + WORLD.targetPropagation,
  /** From a write until requests follow it. On an ALB, every listener shows it a little sooner. */
  routeChange: WORLD.weightPropagation,
  ruleShown: WORLD.ruleLag + WORLD.listenerSkew,
  ruleChange: WORLD.ruleLag + WORLD.listenerSkew + WORLD.weightPropagation,
};

export const routed = (router: NonNullable<Site['routers']>[number]): Site => ({
  strategy: 'routed',
  routers: [router],
});

export interface Everyday {
  readonly world: World;
  readonly sluice: ModelSluice;
  until(holds: () => boolean | Promise<boolean>): Promise<void>;
  isStable(tag: string): Promise<boolean>;
  /** In milliseconds on the virtual clock. */
  timed(work: () => Promise<unknown>): Promise<number>;
}

/** `play` begins with v1 at rest. It fails if a request could have been dropped. */
export async function inEverydayWorld<Result>(
  site: Site,
  spec: JsonObject,
  play: (everyday: Everyday) => Promise<Result>,
): Promise<Result> {
  const { clock, world } = buildModel();
  const [sluice, judge] = [new ModelSluice(world, clock), new Judge(world)];
  const everyday: Everyday = {
    world,
    sluice,
    async until(holds) {
      for (const deadline = clock.now() + 3_600_000; !(await holds()); await sleep(clock, STEP_MS))
        if (clock.now() > deadline)
          throw new Error(`it is stuck: ${(await sluice.status())?.message}`);
    },
    async isStable(tag) {
      const { revisions = [] } = (await sluice.status()) ?? {};
      return revisions.some(({ role, images }) => role === 'stable' && images[0] === `shop:${tag}`);
    },
    async timed(work) {
      const start = clock.now();
      await work();
      return clock.now() - start;
    },
  };
  async function story(): Promise<Result> {
    world.configure(WORLD);
    await createObjects(world, objectsOf(site));
    const metadata = { namespace: world.namespace, annotations: null };
    const rollout = { metadata, spec: { replicas: REPLICAS, ...spec } };
    await sluice.apply(rolloutOf({ site, rollout, world: WORLD }));
    await everyday.until(() => everyday.isStable('v1'));
    await sleep(clock, 300_000);
    judge.starvation.demand = plainDemand(site.strategy === 'basic' ? REPLICAS - 1 : REPLICAS);
    judge.begin();
    return play(everyday);
  }
  const result = await clock.run(story()).finally(() => world.stop());
  if (judge.violations[0]) throw new Error(judge.violations[0].message);
  return result;
}

/** `chain` is the longest chain of lags and settle times that the rules call for. */
export function againstFloor(name: string, ms: number, chain: readonly number[]): Figure {
  const floor = chain.reduce((a, b) => a + b);
  const about = `${name}: ${(ms / 1000).toFixed(1)} s, against its floor of ${floor / 1000} s`;
  return atMost(1.1, about, ms / floor, 'x');
}

import { DEFAULT_SETTINGS } from '@sluice/lab-world';
import { realCluster } from '../bench-cluster';
import { atMost, figure, timed, type Figure } from '../measure';
import { timePodStart } from '../pod-start';
import { Testbed, type BenchOptions, type ControllerUnderTest } from '../testbed';
import { weights, type Shop } from '../shop';

const SETTLE_MS = 2000;
const STEPS = [20, 40, 60, 80];

const { podStart, targetLag, healthCheck, ruleLag, listenerSkew, weightPropagation } =
  DEFAULT_SETTINGS;
const POD_START_MS = podStart + targetLag + healthCheck;
const RULES_MS = ruleLag + listenerSkew;

/**
 * The floor is one pod start and these: the world's lags and the settle times, one after another. The pods
 * of later steps start during the first step's waits.
 */
const PATHS = {
  release: SETTLE_MS + (STEPS.length + 1) * RULES_MS + weightPropagation,
  supersession: 2 * (RULES_MS + SETTLE_MS) + weightPropagation,
};

type Times = Record<keyof typeof PATHS, { readonly ms: number; readonly podStartMs: number }>;

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

/** From the command until the new version has its traffic on every listener. */
export async function release({ controller }: BenchOptions): Promise<Figure[]> {
  const own = await Testbed.on(realCluster, async (testbed) =>
    timesOf(testbed, await testbed.sluice()),
  );
  const peer =
    controller &&
    (await Testbed.on(realCluster, async (testbed) =>
      timesOf(testbed, await testbed.peer(controller)),
    ));
  return (['release', 'supersession'] as const).flatMap((what) => {
    const [{ ms, podStartMs }, restMs] = [own[what], PATHS[what]];
    const [floor, ideal] = [restMs + podStartMs, restMs + POD_START_MS];
    const rivals = peer ? [peer[what].ms] : [];
    return [
      figure(what, ms / 1000, 's'),
      atMost(1.1, `${what}, against its floor of ${seconds(floor)}`, ms / floor, 'x'),
      figure(`${what}, against ${seconds(ideal)} if Kubernetes took no time`, ms / ideal, 'x'),
      ...rivals.map((rival) =>
        atMost(1, `${what}, against the peer's ${seconds(rival)}`, ms / rival, 'x'),
      ),
    ];
  });
}

async function timesOf(testbed: Testbed, underTest: ControllerUnderTest): Promise<Times> {
  const plans = [weights(...STEPS), [...weights(20), { pause: {} }]];
  const [plain, paused] = await testbed.shops(underTest, 2, (n) => ({
    alb: `alb-${n}`,
    replicas: 10,
    settleMs: SETTLE_MS,
    steps: plans[n] ?? [],
  }));
  if (!plain || !paused) throw new Error('two shops were asked for');
  await paused.serves(await paused.deploy(), 20);
  await paused.is('Paused');
  await underTest.rests();
  const supersession = await timeUntil(paused, 20);
  await paused.is('Paused');
  await underTest.rests();
  return { supersession, release: await timeUntil(plain, 100) };
}

async function timeUntil(shop: Shop, percent: number): Promise<Times['release']> {
  const podStartMs = timePodStart(shop.world, shop.nextTag);
  const ms = await timed(async () => shop.serves(await shop.deploy(), percent));
  return { ms, podStartMs: podStartMs() };
}

import { DEFAULT_SETTINGS } from '../../stand-ins/settings';
import { realGround } from '../ground';
import { atMost, figure, timed, type Figure } from '../measure';
import { Rig, type BenchOptions, type Keeper } from '../rig';
import { weights } from '../shop';

const SETTLE_MS = 2000;
const STEPS = [20, 40, 60, 80];

// The floor: what the world takes, and the settle times that the rules ask for, one after another.
const { podStart, targetLag, healthCheck, ruleLag, listenerSkew, weightPropagation } =
  DEFAULT_SETTINGS;
const PODS_MS = podStart + targetLag + healthCheck;
const RULES_MS = ruleLag + listenerSkew;
const FLOORS = {
  release: SETTLE_MS + (STEPS.length + 1) * (PODS_MS + RULES_MS) + weightPropagation,
  supersession: RULES_MS + SETTLE_MS + PODS_MS + SETTLE_MS + RULES_MS + weightPropagation,
};

type Times = Record<keyof typeof FLOORS, number>;

/** From the command until the new version has its traffic on every listener. */
export async function release({ controller }: BenchOptions): Promise<Figure[]> {
  const own = await Rig.on(realGround, async (rig) => timesOf(rig, await rig.sluice()));
  const peer =
    controller &&
    (await Rig.on(realGround, async (rig) => timesOf(rig, await rig.peer(controller))));
  return (['release', 'supersession'] as const).flatMap((what) => [
    figure(what, own[what] / 1000, 's'),
    atMost(
      1.1,
      `${what}, against its floor of ${FLOORS[what] / 1000} s`,
      own[what] / FLOORS[what],
      'x',
    ),
    ...(peer
      ? [
          atMost(
            1,
            `${what}, against the peer's ${(peer[what] / 1000).toFixed(1)} s`,
            own[what] / peer[what],
            'x',
          ),
        ]
      : []),
  ]);
}

async function timesOf(rig: Rig, keeper: Keeper): Promise<Times> {
  const plans = [weights(...STEPS), [...weights(20), { pause: {} }]];
  const [plain, paused] = await rig.shops(keeper, 2, (n) => ({
    ...{ alb: `alb-${n}`, replicas: 10, settleMs: SETTLE_MS },
    steps: plans[n] ?? [],
  }));
  if (!plain || !paused) throw new Error('two shops were asked for');
  await paused.serves(await paused.deploy(), 20);
  await paused.is('Paused');
  await keeper.rests();
  const supersession = await timed(async () => paused.serves(await paused.deploy(), 20));
  await paused.is('Paused');
  await keeper.rests();
  return {
    supersession,
    release: await timed(async () => plain.serves(await plain.deploy(), 100)),
  };
}

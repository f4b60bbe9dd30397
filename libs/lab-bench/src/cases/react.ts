import { realCluster } from '../bench-cluster';
import { atMost, figure, percentile, timed, type Figure } from '../measure';
import { Testbed, scaled, type BenchOptions } from '../testbed';
import { INSTANT, weights, type Shop, type ShopPlan } from '../shop';

const ACTION = 'alb.ingress.kubernetes.io/actions.root';
const WARM_UP = 5;

export const PROBE: ShopPlan = {
  alb: 'probe',
  replicas: 4,
  world: INSTANT,
  steps: [...weights(25), { pause: {} }],
};

export function react(options: BenchOptions): Promise<Figure[]> {
  return Testbed.on(realCluster, async (testbed) => {
    const shop = await testbed.shop(await testbed.sluice(), PROBE);
    const tag = await shop.deploy();
    const samples = [];
    while (samples.length < WARM_UP + scaled(100, options)) {
      samples.push(await timeAbort(shop, tag));
      await shop.handle.direct({ type: 'retry' });
    }
    samples.splice(0, WARM_UP);
    return [
      figure('median', percentile(samples, 50), 'ms'),
      atMost(100, `p99 of ${samples.length} aborts`, percentile(samples, 99), 'ms'),
    ];
  });
}

export async function timeAbort(shop: Shop, tag: string): Promise<number> {
  await reachPause(shop, tag);
  return timeAbortNow(shop);
}

export async function reachPause(shop: Shop, tag: string): Promise<void> {
  await shop.serves(tag, 25);
  await shop.is('Paused');
}

/** From sending an abort at a pause, until a watch shows the Ingress with no weight for the canary. */
export async function timeAbortNow(shop: Shop): Promise<number> {
  const action = (): string | undefined =>
    shop.world.mirror.get('Ingress', 'alb')?.metadata.annotations?.[ACTION];
  const isTakenBack = (): boolean => /"Weight":0\b/.test(action() ?? '');
  const written = (): Promise<void> => shop.sees('the canary has no weight', isTakenBack);
  const ms = await timed(() => Promise.all([shop.handle.direct({ type: 'abort' }), written()]));
  await shop.serves('v1', 100);
  return ms;
}

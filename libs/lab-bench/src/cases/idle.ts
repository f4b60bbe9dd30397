import { setTimeout as sleep } from 'node:timers/promises';
import { modelCluster } from '../bench-cluster';
import { atMost, cpuMs, figure, familyMb, timed, type Figure } from '../measure';
import { Testbed, scaled, type BenchOptions } from '../testbed';
import { INSTANT, type ShopPlan } from '../shop';

/** One in a hundred is on an ALB. More would only make the first releases wait for the AWS budget. */
export const planOf = (n: number): ShopPlan => ({
  replicas: 1,
  steps: [],
  world: INSTANT,
  alb: n % 100 === 99 ? `shared-${n % 7}` : undefined,
});

export function idle(options: BenchOptions): Promise<Figure[]> {
  const { progress } = options;
  const count = scaled(10_000, options);
  return Testbed.on(modelCluster, async (testbed) => {
    const sluice = await testbed.sluice();
    const shops = await testbed.shops(sluice, count, planOf);
    progress(`${count} rollouts serve`);
    const [shop] = shops;
    const restart = await timed(async () => {
      await sluice.crash();
      await shop?.release();
    });
    // A new worker looks at every rollout once.
    const passes = (): Promise<number> =>
      sluice.number('SELECT sum(lease_token) FROM sluice.streams');
    for (
      let [before, now] = [-Infinity, await passes()];
      now - before > 20;
      [before, now] = [now, await passes()]
    )
      await sleep(10_000);
    progress('at rest');

    const spent = async (): Promise<number[]> => [
      cpuMs(sluice.pid),
      cpuMs(sluice.postgresPid),
      testbed.account.calls.length,
      (testbed.cluster.writes?.() ?? NaN) + (await sluice.eventCount()),
    ];
    const [before, windowMs] = [await spent(), scaled(120_000, options)];
    await sleep(windowMs);
    const [server = NaN, postgres = NaN, calls = NaN, writes = NaN] = (await spent()).map(
      (now, n) => now - (before[n] ?? NaN),
    );
    return [
      atMost(1024, `memory with ${count} rollouts`, familyMb(sluice.pid), 'MiB'),
      atMost(2, 'processor', (100 * server) / windowMs, '% of a core'),
      figure("Postgres's processor", (100 * postgres) / windowMs, '% of a core'),
      atMost(0, 'events, and writes to the cluster', writes),
      atMost(0, 'AWS calls', calls),
      atMost(10, 'from SIGKILL to the end of a new release', restart / 1000, 's'),
    ];
  });
}

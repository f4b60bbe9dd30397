import { DataPlane } from '@sluice/lab-real';
import { setTimeout as sleep } from 'node:timers/promises';
import { modelCluster, realCluster } from '../bench-cluster';
import { atLeast, atMost, cpuMs, figure, percentile, timed, type Figure } from '../measure';
import {
  Testbed,
  scaled,
  printSoFar,
  type BenchOptions,
  type ControllerUnderTest,
} from '../testbed';
import { weights, type Shop, type ShopPlan } from '../shop';
import { PROBE, timeAbort } from './react';

const STEPS = weights(20, 40, 60, 80);
const ALBS = 10;
const WORKER_LOST_AT_MS = 60_000;
const BETWEEN_ABORTS_MS = 10_000;
/** A peer that is throttled may never finish, so it is credited with each part of a release. */
const PEER_PATIENCE_MS = 600_000;

export const planOf = (n: number): ShopPlan => ({
  alb: `shared-${n % ALBS}`,
  replicas: 2,
  steps: STEPS,
  settleMs: 5000,
  world: { rate: 1 },
});

/** Every third is superseded once it has traffic. */
export async function releaseOne(shop: Shop, n: number): Promise<void> {
  if (n % 3 === 2) await shop.serves(await shop.deploy(), 20);
  await shop.release();
}

/** Three workers share the fleet and one AWS budget, and one of them is killed on the way. */
export async function fleet(options: BenchOptions): Promise<Figure[]> {
  const { controller } = options;
  const count = scaled(200, options);
  const { run, aborts } = await Testbed.on(realCluster, async (testbed) => {
    const sluice = await testbed.sluice();
    const [, doomed] = [1, 2].map(() => sluice.startServer({ SLUICE_ROLES: 'worker' }));
    const probes = await testbed.shops(sluice, scaled(20, options), (n) => ({
      ...PROBE,
      alb: `probe-${n}`,
    }));
    const tags = await Promise.all(probes.map((probe) => probe.deploy()));
    await Promise.all(probes.map((probe) => probe.is('Paused')));
    const samples: number[] = [];
    const disturb = async (): Promise<void> => {
      const loss = sleep(scaled(WORKER_LOST_AT_MS, options)).then(() => doomed?.stop('SIGKILL'));
      for (const [n, probe] of probes.entries()) {
        await sleep(scaled(BETWEEN_ABORTS_MS, options));
        samples.push(await timeAbort(probe, tags[n] ?? ''));
      }
      await loss;
      options.progress(`aborts took ${samples.map(Math.round).join(', ')} ms`);
    };
    return { run: await runFleet(testbed, sluice, count, options, disturb), aborts: samples };
  });
  const figures = [
    atLeast(
      24,
      `releases a minute, over ${Math.round(run.ms / 1000)} s`,
      (count * 60_000) / run.ms,
    ),
    atMost(0, `dropped, of ${run.requests} requests`, run.dropped),
    atMost(0, 'rollouts in which a request could have failed', run.unsafe),
    atMost(0, 'throttled calls', run.throttled),
    atMost(5, 'AWS calls in the busiest second', run.busiest),
    figure('AWS calls for each release', callsForEach(run)),
    atMost(1000, `slowest of ${aborts.length} aborts`, percentile(aborts, 100), 'ms'),
  ];
  if (!controller) return figures;
  printSoFar(figures, options);
  const patienceMs = scaled(PEER_PATIENCE_MS, options);
  const peer = await Testbed.on(realCluster, async (testbed) =>
    runFleet(testbed, await testbed.peer(controller), count, options, undefined, patienceMs),
  );
  if (peer.moved === 0) throw new Error('the peer moved no traffic, so it cannot be compared');
  return [
    ...figures,
    figure(`the peer: releases finished in ${Math.round(peer.ms / 1000)} s`, peer.finished),
    figure(`the peer: dropped, of ${peer.requests} requests`, peer.dropped),
    figure(`the peer: throttled, of ${peer.calls} calls`, peer.throttled),
    figure("the peer: releases' worth of traffic moved", peer.moved),
    figure('the peer: AWS calls for each release', callsForEach(peer)),
    atMost(0.08, "AWS calls, against the peer's", callsForEach(run) / callsForEach(peer), 'x'),
  ];
}

type Run = Record<
  | 'ms'
  | 'finished'
  | 'moved'
  | 'requests'
  | 'dropped'
  | 'unsafe'
  | 'calls'
  | 'throttled'
  | 'busiest',
  number
>;

const callsForEach = ({ calls, moved }: Run): number => calls / moved;

async function runFleet(
  testbed: Testbed,
  underTest: ControllerUnderTest,
  count: number,
  { progress }: BenchOptions,
  disturb?: () => Promise<void>,
  patienceMs?: number,
): Promise<Run> {
  const shops = await testbed.shops(underTest, count, planOf);
  await sleep(10_000);
  progress(`${count} rollouts serve`);
  const judges = shops.map((shop) => {
    const [judge, dataPlane] = [shop.judge(), new DataPlane(shop.world)];
    testbed.defer(() => dataPlane.close());
    judge.load.start((call) => dataPlane.send(call));
    return judge;
  });
  const { account } = testbed;
  const [callsBefore, throttledBefore] = [account.calls.length, account.throttled];
  let finished = 0;
  const all = shops.map((shop, n) => releaseOne(shop, n).then(() => finished++));
  const patience = patienceMs ? [sleep(patienceMs, undefined, { ref: false })] : [];
  const [ms, disturbedMs] = await Promise.all([
    timed(() => Promise.race([Promise.all(all), ...patience])),
    disturb ? timed(disturb) : 0,
  ]);
  if (disturbedMs > ms) throw new Error('the releases ended before the last abort or the kill');
  await Promise.all(judges.map(({ load }) => load.stop()));
  const calls = account.calls.slice(callsBefore);
  const sum = (field: 'requests' | 'dropped'): number =>
    judges.reduce((total, { load }) => total + load.counts[field], 0);
  return {
    ms,
    finished,
    requests: sum('requests'),
    dropped: sum('dropped'),
    calls: calls.length,
    moved: shops.reduce((total, shop) => total + 1 - shop.shareOf('v1') / 100, 0),
    unsafe: judges.filter(({ violations }) => violations.length > 0).length,
    throttled: account.throttled - throttledBefore,
    busiest: busiestSecond(calls),
  };
}

/** Any second, not only one that begins on the clock's. */
export function busiestSecond(times: readonly number[]): number {
  let [first, most] = [0, 0];
  for (const [last, at] of times.entries()) {
    while ((times[first] ?? at) <= at - 1000) first++;
    most = Math.max(most, last - first + 1);
  }
  return most;
}

/** Behind nginx, since on ALBs the AWS budget would set the pace. Cost is processor time. */
export async function fleetModel(options: BenchOptions): Promise<Figure[]> {
  const costAt = (count: number): Promise<number> =>
    Testbed.on(modelCluster, async (testbed) => {
      const sluice = await testbed.sluice();
      const shops = await testbed.shops(sluice, count, () => ({ replicas: 2, steps: STEPS }));
      await sluice.rests();
      options.progress(`${count} rollouts serve`);
      const judges = shops.map((shop) => shop.judge());
      const spent = (): number => cpuMs(sluice.pid) + cpuMs(sluice.postgresPid);
      const before = spent();
      await Promise.all(shops.map(releaseOne));
      const [violation] = judges.flatMap(({ violations }) => violations);
      if (violation) throw new Error(violation.message);
      return (spent() - before) / count;
    });
  const [few, many] = [scaled(200, options), scaled(2000, options)];
  const [small, large] = [await costAt(few), await costAt(many)];
  return [
    figure(`cost of a release, ${few} at once`, small, 'ms'),
    figure(`cost of a release, ${many} at once`, large, 'ms'),
    atMost(1.2, 'the second against the first', large / small, 'x'),
  ];
}

import type { SluiceServer } from '@sluice/lab-real';
import { setTimeout as sleep } from 'node:timers/promises';
import { modelCluster } from '../bench-cluster';
import { copyRollout } from '../idle-copies';
import { atMost, figure, peakMb, percentile, range, until, type Figure } from '../measure';
import { INSTANT } from '../shop';
import { Testbed, scaled, type BenchOptions, type InstalledSluice } from '../testbed';
import { PROBE, reachPause, timeAbortNow } from './react';

const WORKERS = 4;
const COPIES_AT_ONCE = 1000;
/** In seconds from when the last worker listens. They span the lists, and the looks that follow. */
const ABORTS_AT = [0, 1, 2, 4, 8, 15, 30, 45, 60, 90];
const LOOK_WITHIN_MS = 3 * 3_600_000;
const LOOKED_AT =
  "SELECT count(*) FROM sluice.streams WHERE name LIKE 'idle-%' AND lease_token > 0";
const PASSES = "SELECT sum(lease_token) FROM sluice.streams WHERE name LIKE 'idle-%'";
const EVENTS = "SELECT sum(version) FROM sluice.streams WHERE name LIKE 'idle-%'";

/** Four workers start at once on a fleet at rest, beside a process with the api role. */
export function largeFleet(options: BenchOptions): Promise<Figure[]> {
  const { progress } = options;
  const count = scaled(100_000, options);
  return Testbed.on(modelCluster, async (testbed) => {
    const sluice = await testbed.sluice();
    const probes = await testbed.shops(sluice, ABORTS_AT.length + 1, (n) => ({
      ...PROBE,
      alb: `probe-${n}`,
    }));
    await Promise.all(probes.map(async (probe) => reachPause(probe, await probe.deploy())));
    await fill(testbed, sluice, count);
    const eventsBefore = await sluice.number(EVENTS);
    progress(`${count} rollouts serve`);

    const workers = range(WORKERS).map(() => sluice.startServer({ SLUICE_ROLES: 'worker' }));
    await Promise.all(workers.map(({ url }) => url));
    const [startedAt, aborts] = [performance.now(), [] as number[]];
    const [last, ...early] = probes;
    for (const [n, probe] of early.entries()) {
      await sleep(startedAt + scaled(1000, options) * (ABORTS_AT[n] ?? 0) - performance.now());
      aborts.push(await timeAbortNow(probe));
    }
    progress(`aborts took ${aborts.map(Math.round).join(', ')} ms`);

    await until(
      'each rollout has been looked at',
      async () => {
        await sleep(Math.max(5000, scaled(30_000, options)));
        const done = await sluice.number(LOOKED_AT);
        progress(`${done} looked at; at most ${peaksOf(workers).map(Math.round).join(', ')} MiB`);
        return done === count;
      },
      LOOK_WITHIN_MS,
    );
    const lookedMs = performance.now() - startedAt;
    return [
      atMost(512, `peak memory of a worker, with ${count}`, Math.max(...peaksOf(workers)), 'MiB'),
      atMost(
        1000,
        `slowest of ${aborts.length} aborts after a start`,
        percentile(aborts, 100),
        'ms',
      ),
      atMost(1000, 'an abort after that', last ? await timeAbortNow(last) : NaN, 'ms'),
      figure('until each had been looked at', lookedMs / 1000, 's'),
      figure('passes for each', (await sluice.number(PASSES)) / count),
      atMost(0, 'events of the idle rollouts', (await sluice.number(EVENTS)) - eventsBefore),
    ];
  });
}

const peaksOf = (workers: readonly SluiceServer[]): number[] =>
  workers.map(({ pid }) => peakMb(pid ?? NaN));

/** Leaves the log as its workers would have, and the server with the api role alone. */
async function fill(testbed: Testbed, sluice: InstalledSluice, count: number): Promise<void> {
  const { api } = testbed.cluster;
  if (!api) throw new Error('only the model can hold so many objects');
  const { world } = await testbed.shop(sluice, { replicas: 1, steps: [], world: INSTANT });
  await sluice.rests();
  await sluice.server.stop('SIGTERM');
  sluice.server = sluice.startServer({ SLUICE_ROLES: 'api' });
  const namespaces = range(count).map((n) => `idle-${n}`);
  while (namespaces.length > 0)
    await copyRollout({ sluice, api }, world.namespace, namespaces.splice(0, COPIES_AT_ONCE));
  await sluice.value(
    'UPDATE sluice.cursors SET position = (SELECT max(position) FROM sluice.events)',
  );
  await sluice.projected();
}

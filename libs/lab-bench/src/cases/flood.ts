import { setTimeout as sleep } from 'node:timers/promises';
import { FLOODS } from '../flood/inputs';
import { Prober } from '../flood/prober';
import { modelCluster } from '../bench-cluster';
import { atMost, familyMb, figure, range, timed, type Figure } from '../measure';
import { Testbed, scaled, type BenchOptions } from '../testbed';
import { PROBE, reachPause, timeAbortNow } from './react';

const SETTINGS = {
  NODE_OPTIONS: '--max-old-space-size=512',
  SLUICE_RATE_LIMIT: '200',
  GHCR_WEBHOOK_SECRET: 'bench',
};
/** So that the abort meets the flood, and does not get in ahead of it. */
const HEAD_START_MS = 100;

/** One process is both API and worker, so a stall would hold up the abort's effect as well. */
export function flood(options: BenchOptions): Promise<Figure[]> {
  return Testbed.on(modelCluster, async (testbed) => {
    const sluice = await testbed.sluice(SETTINGS);
    const shop = await testbed.shop(sluice, PROBE);
    const [url, client, tag] = [
      await sluice.server.url,
      await sluice.client(),
      await shop.deploy(),
    ];
    const tokenFor = async (role: 'view' | 'admin'): Promise<string> =>
      (await client.issueToken({ name: role, grants: [{ role, namespace: '*' }] })).secret;
    const rollout = `/v1/namespaces/${shop.world.namespace}/rollouts/shop`;
    const prober = new Prober(url);
    testbed.defer(() => prober.stop());
    let peakMb = 0;
    const sampling = setInterval(() => (peakMb = Math.max(peakMb, familyMb(sluice.pid))), 250);
    testbed.defer(() => clearInterval(sampling));

    const figures: Figure[] = [];
    let failures = 0;
    const during = async (name: string, load: () => Promise<string[]>): Promise<void> => {
      await reachPause(shop, tag);
      await prober.slowestMs();
      let outcomes: string[] = [];
      const [ms, abortMs] = await Promise.all([
        timed(async () => (outcomes = await load())),
        sleep(HEAD_START_MS).then(() => timeAbortNow(shop)),
      ]);
      options.progress(`${name}: ${tally(outcomes)} in ${(ms / 1000).toFixed(1)} s`);
      figures.push(
        atMost(250, `${name}: the slowest /healthz`, await prober.slowestMs(), 'ms'),
        figure(`${name}: an abort, to the route written`, abortMs, 'ms'),
      );
      failures += outcomes.filter((each) => ['500', '4500', 'unanswered'].includes(each)).length;
      await shop.handle.direct({ type: 'retry' });
    };

    await during('no flood', () => sleep(scaled(5000, options), []));
    for (const { name, count, prepare } of FLOODS) {
      // New tokens each time, so that no flood is refused for the rate of the one before.
      const [view, admin] = [await tokenFor('view'), await tokenFor('admin')];
      const [send, times] = [prepare({ url, rollout, view, admin }), scaled(count, options)];
      await during(`${times} x ${name}`, () => Promise.all(range(times).map(send)));
    }
    return [
      ...figures,
      atMost(0, 'requests that were neither refused nor served', failures),
      atMost(1024, 'peak memory, with subprocesses', peakMb, 'MiB'),
    ];
  });
}

function tally(outcomes: readonly string[]): string {
  const counts = [...new Set(outcomes)].map(
    (kind) => `${kind} (${outcomes.filter((each) => each === kind).length})`,
  );
  return counts.join(', ') || 'nothing';
}

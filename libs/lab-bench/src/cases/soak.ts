import { setTimeout as sleep } from 'node:timers/promises';
import { modelCluster } from '../bench-cluster';
import { atMost, figure, percentile, residentMb, type Figure } from '../measure';
import { Testbed, scaled, type BenchOptions } from '../testbed';
import { weights } from '../shop';

const SAMPLES = 240;
const CONNECTIONS = `SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'sluice%'`;
/** Rows, in every table of BullMQ's and in the shared cache. */
const QUEUE_ROWS = `
  SELECT sum((xpath('//count/text()', query_to_xml(
    format('SELECT count(*) FROM %I.%I', schemaname, tablename), false, false, ''
  )))[1]::text::integer) FROM pg_tables WHERE schemaname = 'bullmq' OR tablename = 'board'`;
const QUEUE_MB = `
  SELECT sum(pg_total_relation_size(format('%I.%I', schemaname, tablename))) / 1048576.0
  FROM pg_tables WHERE schemaname = 'bullmq' OR tablename IN ('board', 'streams')`;

/** Flat means that the last quarter's median is within a fifth of the second's. */
export function soak(options: BenchOptions): Promise<Figure[]> {
  return Testbed.on(modelCluster, async (testbed) => {
    const sluice = await testbed.sluice();
    const shops = await testbed.shops(sluice, 20, (n) => ({
      replicas: 2,
      steps: weights(20, 50),
      alb: n % 4 === 0 ? 'shared' : undefined,
    }));
    const judges = shops.map((shop) => shop.judge());
    let [releases, isOver] = [0, false];
    const releasing = shops.map(async (shop) => {
      for (; !isOver; releases++) await shop.release();
    });
    const gauges = [
      ['memory', 'MiB', async (): Promise<number> => residentMb(sluice.pid)],
      ['connections', '', (): Promise<number> => sluice.number(CONNECTIONS)],
      ['rows in the queue', '', (): Promise<number> => sluice.number(QUEUE_ROWS)],
      ['size of the queue and the schedule', 'MiB', (): Promise<number> => sluice.number(QUEUE_MB)],
    ] as const;
    const samples: number[][] = [];
    while (samples.length < SAMPLES) {
      await sleep(scaled(1_200_000, options) / SAMPLES);
      samples.push(await Promise.all(gauges.map(([, , read]) => read())));
    }
    isOver = true;
    await Promise.all(releasing);
    const quarter = (which: number, gauge: number): number =>
      percentile(
        samples
          .slice(((which - 1) * SAMPLES) / 4, (which * SAMPLES) / 4)
          .map((sample) => sample[gauge] ?? NaN),
        50,
      );
    return [
      figure('releases', releases),
      atMost(0, 'violations', judges.flatMap(({ violations }) => violations).length),
      ...gauges.flatMap(([name, unit], n) => [
        figure(`${name} at the end`, quarter(4, n), unit),
        atMost(1.2, `${name}, against the second quarter`, quarter(4, n) / quarter(2, n), 'x'),
      ]),
    ];
  });
}

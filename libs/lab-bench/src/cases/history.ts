import type { AuditFilter } from '@sluice/client';
import { modelCluster } from '../bench-cluster';
import { copyLong, copyWhole, recordOriginal, VERSION } from '../copies';
import {
  atLeast,
  atMost,
  figure,
  medianMs,
  range,
  residentMb,
  timed,
  type Figure,
} from '../measure';
import { Testbed, scaled, type BenchOptions, type InstalledSluice } from '../testbed';

const SEARCHES: Record<string, AuditFilter> = {
  'the newest events': {},
  'one namespace': { namespace: 'copy-1' },
  'one type': { type: 'ReleasePromoted' },
  'a rare actor': { actor: 'nobody' },
  'a rare image': { image: 'copy-1/shop:v2' },
};

/** The log is filled with copies of one real rollout's events, and served by the api role alone. */
export function history(options: BenchOptions): Promise<Figure[]> {
  return Testbed.on(modelCluster, async (testbed) => {
    const original = await recordOriginal(testbed);
    const { sluice, end } = original;
    let copies = 0;
    const searchAt = async (events: number): Promise<number[]> => {
      for (let have = await sluice.eventCount(); have < events;) {
        const targets = range(Math.min(100, Math.ceil((events - have) / end))).map(
          () => `copy-${++copies}/shop`,
        );
        have += await copyWhole(original, targets);
      }
      options.progress(`${events} events are in the log`);
      return timeSearches(sluice);
    };
    const [few, many] = [scaled(100_000, options), scaled(1_000_000, options)];
    const [small, large] = [await searchAt(few), await searchAt(many)];
    const figures = [
      ...Object.keys(SEARCHES).map((name, n) => {
        const [before = NaN, after = NaN] = [small[n], large[n]];
        return atMost(
          2,
          `search for ${name}, ${after.toFixed(1)} ms, against ${few} events`,
          after / before,
          'x',
        );
      }),
      ...(await timeWholeLog(sluice)),
    ];
    await copyLong(original, 'long/shop', few);
    return [...figures, ...(await timeCommands(sluice))];
  });
}

async function timeSearches(sluice: InstalledSluice): Promise<number[]> {
  const client = await sluice.client();
  await sluice.projected();
  const times = [];
  for (const filter of Object.values(SEARCHES))
    times.push(await medianMs(31, () => client.audit({ ...filter, limit: 100 })));
  return times;
}

async function timeWholeLog(sluice: InstalledSluice): Promise<Figure[]> {
  const client = await sluice.client();
  const events = await sluice.eventCount();
  await sluice.number('TRUNCATE sluice.audit');
  const rebuildMs = await timed(() => client.rebuildAudit());
  await sluice.server.stop();
  sluice.server = sluice.startServer({ SLUICE_ROLES: 'api' });
  const { body } = await (await sluice.client()).exportAudit({ format: 'jsonl' });
  const memory: number[] = [];
  const sampler = setInterval(() => memory.push(residentMb(sluice.pid)), 20);
  await body?.pipeTo(new WritableStream()).finally(() => clearInterval(sampler));
  const [early, whole] = [
    Math.max(...memory.slice(0, Math.ceil(memory.length / 4))),
    Math.max(...memory),
  ];
  return [
    atLeast(
      20_000,
      'projection rebuilt from nothing',
      (1000 * events) / rebuildMs,
      'events a second',
    ),
    atMost(
      1.2,
      `export's peak memory, ${Math.round(whole)} MiB, against its first quarter`,
      whole / early,
      'x',
    ),
  ];
}

async function timeCommands(sluice: InstalledSluice): Promise<Figure[]> {
  const client = await sluice.client();
  let sent = 0;
  const scale = (namespace: string) => (): Promise<unknown> =>
    client.command({ namespace, name: 'shop' }, 'scale', { replicas: 5 + (sent++ % 2) });
  const events = await sluice.number(VERSION, ['long/shop']);
  const first = await timed(scale('long'));
  await medianMs(200, scale('copy-2'));
  const [long, fresh] = [await medianMs(200, scale('long')), await medianMs(200, scale('copy-1'))];
  return [
    atMost(
      2,
      `command on ${events} events, ${long.toFixed(1)} ms, against a short stream`,
      long / fresh,
      'x',
    ),
    figure('the first such command after a start', first, 'ms'),
  ];
}

// What five things cost at ten times the size. Each is measured on the built server, at both sizes in one run.
import { createObjects } from '@sluice/lab-rehearsal';
import { rolloutOf } from '@sluice/lab-simulation';
import { declare, siteIngress } from '@sluice/lab-world';
import { modelCluster } from '../bench-cluster';
import { copyAtRest, copyLong, type Original, recordOriginal, VERSION } from '../copies';
import { atMost, type Figure, inParallel, percentile, range, timed, until } from '../measure';
import { INSTANT, weights } from '../shop';
import { type BenchOptions, type InstalledSluice, scaled, Testbed } from '../testbed';

const SAMPLES = 9;
const SECRET = 'bench';

export async function growth(options: BenchOptions): Promise<Figure[]> {
  const sizes = (few: number): [number, number] => [
    scaled(few, options),
    scaled(10 * few, options),
  ];
  const ratio = (
    limit: number,
    what: string,
    unit: string,
    [small = NaN, large = NaN]: readonly number[],
  ): Figure =>
    atMost(
      limit,
      `${what}: ${large.toFixed(1)} ${unit} against ${small.toFixed(1)}`,
      large / small,
      'x',
    );
  const atBoth = async (
    few: number,
    cost: (size: number) => Promise<number>,
  ): Promise<number[]> => {
    const [small, large] = sizes(few);
    return [await cost(small), await cost(large)];
  };
  const figures = [
    ratio(12, 'read at a start, by rollouts in a namespace', 'kB', await atBoth(50, readAtStart)),
    ratio(1.5, 'read for an ALB release, by neighbours', 'kB', await atBoth(50, readForRelease)),
  ];
  return Testbed.on(modelCluster, async (testbed) => {
    const original = await recordOriginal(testbed);
    const { commands, pages } = await timeLongStreams(original, sizes(1000));
    let copies = 0;
    const webhooks = await atBoth(200, async (count) => {
      await copyAtRest(
        original,
        range(count - copies).map(() => `copy-${++copies}/shop`),
      );
      return timeWebhooks(original.sluice, count);
    });
    return [
      ...figures,
      ratio(1.5, 'the first command after a restart, by events', 'ms', commands),
      ratio(1.5, 'the last page of a history, by events', 'ms', pages),
      ratio(1.5, 'a webhook, by rollouts', 'ms', webhooks),
    ];
  });
}

const serviceFor = (app: string): ReturnType<typeof declare> =>
  declare('Service', app, { selector: { app }, ports: [{ port: 80, targetPort: 8080 }] });

/** Until a new server has looked at each of `count` rollouts, which have no router and a Service each. */
function readAtStart(count: number): Promise<number> {
  return Testbed.on(modelCluster, async (testbed) => {
    const sluice = await testbed.sluice();
    const world = await testbed.cluster.openWorld(testbed.account);
    world.configure(INSTANT);
    const names = range(count).map((n) => `app-${n}`);
    await createObjects(world, names.map(serviceFor));
    await inParallel(8, names, (name) => {
      const labels = { app: name };
      const rollout = {
        metadata: { name, namespace: world.namespace },
        spec: {
          replicas: 1,
          selector: { matchLabels: labels },
          template: { metadata: { labels } },
          strategy: { canary: { stableService: null, canaryService: null } },
        },
      };
      const site = { strategy: 'basic' } as const;
      return sluice.handleFor().apply(rolloutOf({ site, rollout, world: world.settings }));
    });
    const healthy = `SELECT count(*) FROM sluice.streams WHERE report LIKE '%"phase":"Healthy"%'`;
    await until('all are Healthy', async () => (await sluice.number(healthy)) === count);
    await sluice.rests();
    await sluice.server.stop();
    await sluice.number('UPDATE sluice.streams SET report = NULL');
    return kilobytesOf(testbed, async () => {
      sluice.server = sluice.startServer();
      await until('each has been looked at', async () => (await sluice.number(healthy)) === count);
    });
  });
}

/** Each neighbour is an Ingress on an ALB, with its Service and its TargetGroupBinding. */
function readForRelease(neighbours: number): Promise<number> {
  return Testbed.on(modelCluster, async (testbed) => {
    const sluice = await testbed.sluice();
    const plan = { alb: 'own', replicas: 2, steps: weights(20, 50), world: INSTANT };
    const shop = await testbed.shop(sluice, plan);
    const objects = range(neighbours).flatMap((n) => [
      serviceFor(`other-${n}`),
      siteIngress({}, 'alb', `other-${n}`, { name: `other-${n}`, port: { number: 80 } }),
    ]);
    await createObjects(shop.world, objects);
    const bound = (): number => shop.world.mirror.all('TargetGroupBinding').length;
    await until('each has its binding', async () => bound() > neighbours);
    // The watches tell of the neighbours once, which is no cost of a release.
    await shop.release();
    await sluice.rests();
    return kilobytesOf(testbed, () => shop.release());
  });
}

async function kilobytesOf({ cluster }: Testbed, work: () => Promise<void>): Promise<number> {
  const before = cluster.bytesRead?.() ?? NaN;
  await work();
  return ((cluster.bytesRead?.() ?? NaN) - before) / 1000;
}

/** Medians over several histories of each length, since a stream has only one first command. */
async function timeLongStreams(
  original: Original,
  lengths: readonly number[],
): Promise<Record<'commands' | 'pages', number[]>> {
  const { sluice } = original;
  const idOf = (length: number, n: number): { namespace: string; name: string } => ({
    namespace: `long-${length}-${n}`,
    name: 'shop',
  });
  for (const length of lengths) {
    for (const n of range(SAMPLES)) {
      const id = idOf(length, n);
      // Each ends at another distance from its last snapshot.
      await copyLong(original, `${id.namespace}/shop`, length + 28 * n);
      // The copies were made in SQL. A history that a server has written has been folded on the way.
      await (await sluice.client()).status(id);
    }
  }
  await copyLong(original, 'warm/shop', 1);
  await restart(sluice);
  const client = await sluice.client();
  const warm = { namespace: 'warm', name: 'shop' };
  for (const n of range(50)) await client.command(warm, 'scale', { replicas: 5 + (n % 2) });
  const samples = lengths.map(() => ({ commands: [] as number[], pages: [] as number[] }));
  for (const n of range(SAMPLES)) {
    for (const [index, length] of lengths.entries()) {
      const id = idOf(length, n);
      const after = Math.max(0, (await sluice.number(VERSION, [`${id.namespace}/shop`])) - 100);
      samples[index]?.commands.push(
        await timed(() => client.command(id, 'scale', { replicas: 5 })),
      );
      samples[index]?.pages.push(await timed(() => client.history(id, after).next()));
    }
  }
  return {
    commands: samples.map(({ commands }) => percentile(commands, 50)),
    pages: samples.map(({ pages }) => percentile(pages, 50)),
  };
}

/** Every rollout follows a repository of its own, and each push is for one of them. */
async function timeWebhooks(sluice: InstalledSluice, count: number): Promise<number> {
  await sluice.number('ANALYZE');
  await restart(sluice);
  const url = `${await sluice.server.url}/webhook?type=docker.io&secret=${SECRET}`;
  const times = [];
  for (const n of range(5 * SAMPLES)) {
    const body = JSON.stringify({
      repository: { repo_name: `copy-${count - (n % count)}/shop` },
      push_data: { tag: `${count + n}.0.0` },
    });
    const headers = { 'content-type': 'application/json' };
    times.push(
      await timed(async () => {
        const reply = await (await fetch(url, { method: 'POST', headers, body })).text();
        if (!reply.includes('copy-')) throw new Error(`no rollout has matched: ${reply}`);
      }),
    );
  }
  return percentile(times, 50);
}

async function restart(sluice: InstalledSluice): Promise<void> {
  await sluice.server.stop('SIGTERM');
  sluice.server = sluice.startServer({ SLUICE_ROLES: 'api', DOCKER_WEBHOOK_SECRET: SECRET });
}

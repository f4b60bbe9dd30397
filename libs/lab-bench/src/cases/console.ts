import { inBatches } from '@sluice/application';
import type { SluiceClient } from '@sluice/client';
import { Database } from '@sluice/event-store';
import { ADMIN_TOKEN, CHROMIUM_NAMES, chromiumOnPath, launchChromium } from '@sluice/lab-real';
import { ShadowStore } from '@sluice/shadow';
import { releaseRecord } from '@sluice/shadow/testing';
import type { Page } from 'playwright-core';
import { modelCluster } from '../bench-cluster';
import { copyAtRest, copyLong, recordOriginal, VERSION, type Original } from '../copies';
import { atMost, cpuMs, type Figure, percentile, range, timed } from '../measure';
import { scaled, Testbed, type BenchOptions } from '../testbed';

interface View {
  readonly fragment: string;
  /** It is usable once the page has all of these. */
  readonly selectors: readonly string[];
}

const TARGET_MS = 2000;
const TRIES = 3;
const BATCH = 500;
const TRAINS = 50;
const PATIENCE_MS = 300_000;
const ROWS = ['tbody tr'];
const ROLLOUT = ['.revisions li', '.plot svg', '.release', '.track input'];

/** Each view in Chromium, from loading its address until it has all its data. */
export async function consoleViews(options: BenchOptions): Promise<Figure[]> {
  const chromium = chromiumOnPath();
  if (!chromium) throw new Error(`it needs one of ${CHROMIUM_NAMES.join(', ')} on PATH`);
  return Testbed.on(modelCluster, async (testbed) => {
    const original = await recordOriginal(testbed);
    const { sluice } = original;
    const rollouts = scaled(10_000, options);
    const events = await fill(original, rollouts, scaled(10_000, options));
    options.progress(`${rollouts} rollouts, and one with ${events} events, are in the log`);
    const browser = await launchChromium(chromium);
    testbed.defer(() => browser.close());
    const page = await browser.newPage();
    await sluice.server.stop('SIGTERM');
    sluice.server = sluice.startServer({ SLUICE_ROLES: 'api' });
    const url = await sluice.server.url;

    const fleet = { fragment: '/?', selectors: ROWS };
    const views: Record<string, View> = {
      [`fleet of ${rollouts}`]: fleet,
      'fleet, its last page': { fragment: `/?page=${Math.ceil(rollouts / 50)}`, selectors: ROWS },
      'fleet, searched': { fragment: `/?search=copy-${rollouts}`, selectors: ROWS },
      audit: { fragment: '/audit?', selectors: ROWS },
      'audit of one rollout': { fragment: '/audit?namespace=long&name=shop', selectors: ROWS },
      [`rollout with ${events} events`]: {
        fragment: '/rollouts/long/shop?',
        selectors: [...ROLLOUT, '.figures'],
      },
      'replay of its middle': {
        fragment: `/rollouts/long/shop?at=${Math.round(events / 2)}`,
        selectors: ROLLOUT,
      },
      [`${TRAINS} trains`]: { fragment: '/trains?', selectors: ROWS },
      'a train of 100': {
        fragment: '/trains/train-1?',
        selectors: ['[aria-label^="Stage "] a', '.track input'],
      },
      'shadow report': { fragment: '/shadow?', selectors: ROWS },
      clusters: { fragment: '/clusters?', selectors: ['.badge:not(.plain)', '.delivered'] },
      'gates, with none closed': { fragment: '/gates?', selectors: ['.empty'] },
    };
    const first = await open(page, url, fleet);
    const figures = [
      atMost(
        TARGET_MS,
        `the first fleet after a start, with ${first.cpu} ms of processor`,
        first.ms,
        'ms',
      ),
    ];
    for (const [name, view] of Object.entries(views)) {
      const tries = [];
      while (tries.length < TRIES) tries.push(await open(page, url, view));
      const [ms, cpu] = [tries.map((each) => each.ms), tries.map((each) => each.cpu)];
      figures.push(
        atMost(
          TARGET_MS,
          `${name}, with ${percentile(cpu, 50)} ms of processor`,
          percentile(ms, 50),
          'ms',
        ),
      );
    }
    return figures;
  });
}

/** Resolves to the length of the long history. */
async function fill(original: Original, rollouts: number, events: number): Promise<number> {
  const names = range(rollouts).map((n) => `copy-${n + 1}/shop`);
  const { sluice } = original;
  for (let done = 0; done < rollouts; done += BATCH)
    await copyAtRest(original, names.slice(done, done + BATCH));
  await copyLong(original, 'long/shop', events);
  await fillShadow(sluice.postgres.url, names);
  await fillTrains(await sluice.client(), names);
  // A server that had seen these events come would have projected them by now.
  await (await (await sluice.client()).exportAudit({ format: 'jsonl', actor: 'nobody' })).text();
  await sluice.number('VACUUM ANALYZE');
  return sluice.number(VERSION, ['long/shop']);
}

/** Each has ten stages of ten, and a run. */
async function fillTrains(client: SluiceClient, rollouts: readonly string[]): Promise<void> {
  for (const [n, members] of inBatches(rollouts, 100).slice(0, TRAINS).entries()) {
    const name = `train-${n + 1}`;
    const stages = inBatches(members, 10).map((each, at) => ({
      name: `stage-${at + 1}`,
      rollouts: each,
    }));
    const train = { apiVersion: 'sluice/v1', kind: 'Train', metadata: { name }, spec: { stages } };
    await client.apply({ manifests: [{ file: 'train.json', text: JSON.stringify(train) }] });
    await client.runTrain(name, { images: [`${members[0]}:v2`] });
  }
}

async function fillShadow(databaseUrl: string, rollouts: readonly string[]): Promise<void> {
  const database = new Database(databaseUrl);
  const store = new ShadowStore(database);
  await store.acquire('bench');
  for (let done = 0; done < rollouts.length; done += BATCH) {
    const releases = rollouts
      .slice(done, done + BATCH)
      .map((name, n) => releaseRecord(name, n % 30));
    await store.save('bench', { releases, gaps: [], judgedUntil: Date.now() });
  }
  await database.close();
}

/** The processor time is that of the browser, the server and Postgres together, which other work inflates less. */
async function open(
  page: Page,
  url: string,
  { fragment, selectors }: View,
): Promise<{ ms: number; cpu: number }> {
  // Another document of the same origin, so that the console loads afresh in a tab that is already there.
  await page.goto(`${url}/console/icon.svg`);
  const before = cpuMs(process.pid);
  const ms = await timed(async () => {
    await page.goto(`${url}/#${fragment}&token=${ADMIN_TOKEN}`);
    for (const selector of selectors)
      await page.locator(selector).first().waitFor({ timeout: PATIENCE_MS });
  });
  return { ms, cpu: cpuMs(process.pid) - before };
}

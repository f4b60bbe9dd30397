import { Database } from '@sluice/event-store';
import { ADMIN_TOKEN, CHROMIUM_NAMES, chromiumOnPath, launchChromium } from '@sluice/lab-real';
import { ShadowStore } from '@sluice/shadow';
import { releaseRecord } from '@sluice/shadow/testing';
import type { Browser } from 'playwright-core';
import { modelCluster } from '../bench-cluster';
import { COPY, recordOriginal, VERSION, type Original } from '../copies';
import { atMost, figure, percentile, range, timed, type Figure } from '../measure';
import { scaled, Testbed, type BenchOptions } from '../testbed';

interface View {
  readonly fragment: string;
  /** It is usable once the page has all of these. */
  readonly selectors: readonly string[];
}

const TARGET_MS = 2000;
const TRIES = 3;
const BATCH = 500;
const PATIENCE_MS = 300_000;
const ROWS = ['tbody tr'];
const ROLLOUT = ['.revisions li', '.plot svg', '.release', '.track input'];

/** Each view in a new tab of Chromium, from its address until it has all its data. */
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
      'shadow report': { fragment: '/shadow?', selectors: ROWS },
      clusters: { fragment: '/clusters?', selectors: ['.badge:not(.plain)', '.delivered'] },
      'gates, with none closed': { fragment: '/gates?', selectors: ['.empty'] },
    };
    const figures = [
      figure(
        'the first fleet after a start, which folds every rollout',
        await open(browser, url, fleet),
        'ms',
      ),
    ];
    for (const [name, view] of Object.entries(views)) {
      const times = [];
      while (times.length < TRIES) times.push(await open(browser, url, view));
      figures.push(atMost(TARGET_MS, name, percentile(times, 50), 'ms'));
    }
    return figures;
  });
}

/** Resolves to the length of the long history. */
async function fill(
  { sluice, source, first, start, end }: Original,
  rollouts: number,
  events: number,
): Promise<number> {
  const names = range(rollouts).map((n) => `copy-${n + 1}/shop`);
  for (let done = 0; done < rollouts; done += BATCH)
    await sluice.number(COPY, [source, 1, first, names.slice(done, done + BATCH), 1]);
  await sluice.number(COPY, [source, 1, end, ['long/shop'], 1]);
  await sluice.number(COPY, [
    source,
    start + 1,
    end,
    ['long/shop'],
    Math.max(1, Math.ceil((events - end) / (end - start))),
  ]);
  await fillShadow(sluice.postgres.url, names);
  // A server that had seen these events come would have projected them by now.
  await (await (await sluice.client()).exportAudit({ format: 'jsonl', actor: 'nobody' })).text();
  await sluice.number('VACUUM ANALYZE');
  return sluice.number(VERSION, ['long/shop']);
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

async function open(browser: Browser, url: string, { fragment, selectors }: View): Promise<number> {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  return timed(async () => {
    await page.goto(`${url}/#${fragment}&token=${ADMIN_TOKEN}`);
    await page.waitForFunction(
      `${JSON.stringify(selectors)}.every((each) => document.querySelector(each))`,
    );
  }).finally(() => page.close());
}

import { readFileSync } from 'node:fs';
import { expect, it, vi } from 'vitest';
import { Meters } from './meters';
import { Scraper } from './scraper';

vi.mock('./census', () => ({
  takeCensus: async () => ({ queues: [], waits: [], awsWaiting: 0 }),
}));

const { panels } = JSON.parse(readFileSync('deploy/grafana-dashboard.json', 'utf8'));
const text = await new Scraper(new Meters({}).registry, {}).scrape();
const exported = new Set(text.match(/^\w+/gm));

/** What is left of a query without its labels, ranges, functions and operators. */
const metricsIn = (query) =>
  query
    .replace(/\{.*?\}|\[.*?\]|\b(by|on) \(.*?\)/g, '')
    .replace(/\w+ *\(|\band\b/g, '')
    .match(/\b[a-z_]\w*/g);

it.each(panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)))(
  'the dashboard asks only for metrics that exist: %s',
  (query) => expect(metricsIn(query).filter((name) => !exported.has(name))).toEqual([]),
);

it('a metric would be found wherever it stands', () => {
  const query = 'sum by (le, by) (rate(a_b{c="d"}[$__rate_interval])) and on (job) e';
  expect(metricsIn(query)).toEqual(['a_b', 'e']);
});

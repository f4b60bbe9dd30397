import { openStageOn, RealCluster } from '@sluice/lab-real';
import { loadScenario, rehearse } from '@sluice/lab-rehearsal';
import { recklessController } from '@sluice/lab-rehearsal/testing';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, it, vi } from 'vitest';

vi.setConfig({ maxConcurrency: 6 });

const folder = join(import.meta.dirname, '../../../scenarios');
const files = readdirSync(folder).filter((name) => name.endsWith('.yaml'));
const examples = ['bad', 'good'].map((which) => `../examples/prometheus/${which}-version.yaml`);
const loaded = await Promise.all(
  [...examples, ...files].map((name) => loadScenario(join(folder, name))),
);
// The model runs every scenario. These have each strategy and the main kinds of fault, longest first.
const VIA_API = `experiment-is-superseded supersede-late-rule bad-version subsets-supersede
  no-hook-no-router blue-green-on-alb`;
// Between them they edit the spec, patch the status and lose the database.
const VIA_OBJECT = 'crash-during-drain outage-abort';
const named = (names, via) =>
  names.split(/\s+/).map((name) => ({ ...loaded.find((each) => each.name === name), name, via }));
const scenarios = [...named(VIA_OBJECT, 'object'), ...named(VIA_API, 'api')];

let cluster;
beforeAll(async () => void (cluster = await RealCluster.start()));
afterAll(() => cluster?.stop());
const open = (options) => openStageOn(cluster, options);
const tally = ({ requests, dropped }) => `${requests} requests, ${dropped} dropped`;

describe.concurrent('on a real control plane', () => {
  it.for(scenarios)('$name via $via', async (scenario, { expect, annotate }) => {
    const verdict = await rehearse(scenario, open, { transcript: true, via: scenario.via });
    await annotate(tally(verdict));
    expect(verdict.failures, verdict.transcript?.join('\n')).toEqual([]);
    if (scenario.name === 'bad-version')
      expect(verdict.transcript.join()).toMatch(/error-rate failed 2 of/);
    expect(verdict.requests).toBeGreaterThan(400);
  });

  it('a controller that supersedes a canary all at once drops requests', async ({
    expect,
    annotate,
  }) => {
    const scenario = await loadScenario(join(folder, 'supersede-burst.yaml'));
    // Up to the first newer image. The rest waits for what this controller never does.
    const served = { line: 0, step: { until: { phase: 'Paused', traffic: { v3: 25 } } } };
    const script = [...scenario.script.slice(0, 3), served];
    const options = { controller: recklessController };
    const verdict = await rehearse({ ...scenario, script }, open, options);
    await annotate(tally(verdict));
    expect(verdict.dropped).toBeGreaterThan(20);
    expect(verdict.failures[0]).toMatch(/were dropped; the first, at .* got 50[23]/);
  });
});

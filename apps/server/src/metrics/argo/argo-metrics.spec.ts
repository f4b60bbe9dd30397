import { Masks } from '@sluice/audit';
import { loadScenario } from '@sluice/lab-rehearsal';
import { story } from '@sluice/lab-rehearsal/testing';
import { analysisObjects } from '@sluice/lab-simulation';
import { RolloutRepository } from '@sluice/saga';
import { expect, it, vi } from 'vitest';
import { RolloutHistogram, sample } from './exposition';
import { FleetGauges } from './fleet-gauges';
import { timesOf } from './release-times';
import { RolloutScraper } from './rollout-scraper';

function gaugesIn({ store }) {
  const repository = new RolloutRepository(store);
  const gauges = new FleetGauges(store, repository, new Masks(store, store));
  const lines = async (pattern) =>
    (await gauges.text()).split('\n').filter((line) => RegExp(`^${pattern}`).test(line));
  return { lines, loads: vi.spyOn(repository, 'loadMany') };
}

it("a rollout's gauges say what its object's status does", () =>
  story(async ({ sluice, release, direct, edit, wait, object }) => {
    const { lines, loads } = gaugesIn(sluice);
    const expectPhase = async (phase) => {
      const { replicas, availableReplicas, updatedReplicas } = object().status;
      const shop = 'namespace="lab",name="shop"';
      expect(await lines('rollout_info')).toEqual([
        `rollout_info{${shop},strategy="canary",traffic_router="ALB",phase="${phase}"} 1`,
        `rollout_info_replicas_available{${shop}} ${availableReplicas}`,
        `rollout_info_replicas_unavailable{${shop}} ${replicas - availableReplicas}`,
        `rollout_info_replicas_desired{${shop}} 4`,
        `rollout_info_replicas_updated{${shop}} ${updatedReplicas}`,
      ]);
    };
    await expectPhase('Completed');
    await expectPhase('Completed');
    expect(loads).toHaveBeenCalledOnce();
    await release('v2', 1);
    await expectPhase('Progressing');
    await wait();
    await expectPhase('Paused');
    await direct({ type: 'abort' });
    await expectPhase('Abort');
    edit({ spec: { strategy: { canary: { steps: [{ setWeight: 150 }] } } } });
    await wait();
    await expectPhase('InvalidSpec');
  }));

it('a failed analysis shows in its run and in its metric', async () => {
  const from = await loadScenario('scenarios/crash-during-drain.yaml');
  const args = [{ name: 'hash', valueFrom: { podTemplateHashValue: 'Latest' } }];
  const steps = [{ analysis: { templates: [{ templateName: 'once' }], args } }];
  await story(
    async ({ sluice, release }) => {
      sluice.fleet.metrics = async () => ({ status: 200, body: '{"errors":100}' });
      await release('v2');
      expect(await gaugesIn(sluice).lines('analysis.* 1$')).toEqual(
        [
          /^analysis_run_info{namespace="lab",name="shop-\w+-2-[\w-]+",phase="Failed"}/,
          /^analysis_run_phase{.*phase="Failed"}/,
          /^analysis_run_metric_type{.*metric="\w+",type="Web"}/,
          /^analysis_run_metric_phase{.*dry_run="false",phase="Failed"}/,
        ].map((pattern) => expect.stringMatching(pattern)),
      );
    },
    {
      from: { ...from, objects: [...from.objects, ...analysisObjects()] },
      patch: { spec: { strategy: { canary: { steps } } } },
    },
  );
});

it('an experiment has gauges for as long as it has pods', () => {
  const steps = [{ experiment: { templates: [{ name: 'new', specRef: 'canary' }] } }];
  return story(
    async ({ sluice, release, direct }) => {
      const { lines } = gaugesIn(sluice);
      await release('v2');
      expect(await lines('experiment.* 1$')).toEqual([
        expect.stringMatching(
          /^experiment_info{namespace="lab",name="shop-[\w-]+",phase="Running"}/,
        ),
        expect.stringMatching(/^experiment_phase{.*phase="Running"}/),
      ]);
      await direct({ type: 'abort' }, 300);
      expect(await lines('experiment')).toEqual([]);
    },
    { patch: { spec: { strategy: { canary: { steps } } } } },
  );
});

it('one worker exports the gauges, and another once that one has stopped', async () => {
  let holder;
  const cursors = {
    async claim(_, asking, leaseMs) {
      if ((holder ?? asking) !== asking) return undefined;
      holder = leaseMs > 0 ? asking : undefined;
      return 0;
    },
  };
  const [meters, gauges] = ['counters', 'gauges '].map((text) => ({ text: async () => text }));
  const [first, second] = [1, 2].map(() => new RolloutScraper(meters, gauges, cursors, vi.fn()));
  expect(`${await first.scrape()}, ${await second.scrape()}`).toBe('gauges counters, counters');
  await first.close();
  expect(`${await second.scrape()}`).toBe('gauges counters');
  cursors.claim = () => Promise.reject(new Error('the database is away'));
  expect(`${await second.scrape()}`).toBe('counters');
  await second.close();
});

it("a label's value stays one value, and a histogram's buckets add up", () => {
  expect(sample('m', { a: 'x"} 1\n\\' }, 2)).toBe('m{a="x\\"} 1\\n\\\\"} 2\n');
  const histogram = new RolloutHistogram('h', '');
  for (const seconds of [0.25, 3]) histogram.observe({ namespace: 'n', name: 'a' }, seconds);
  expect(
    histogram
      .text()
      .match(/(?<=} ).*/g)
      .join(),
  ).toBe('0,0,1,1,1,2,3.25,2');
});

it('only a wait for a person is a manual pause', () => {
  const steps = [{ kind: 'pause', durationMs: 10 }, { kind: 'pause' }, { kind: 'setWeight' }];
  const events = [
    { at: 5, type: 'ReleaseStarted' },
    { at: 15, type: 'StepCompleted', index: 0 },
    { at: 115, type: 'StepCompleted', index: 1 },
    { at: 120, type: 'RolloutPaused' },
    { at: 127, type: 'RolloutResumed' },
    { at: 200, type: 'ReleasePromoted' },
  ];
  const times = { status: 'Promoted', totalMs: 200, pausedMs: 107 };
  expect(timesOf({ steps, requestedAt: 0 }, events)).toEqual(times);
});

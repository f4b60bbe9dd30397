import { mergePatch } from '@sluice/lab-world';
import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { openModelTrainStage } from '../model/model-train-stage';
import { loadTrainScenario } from './load';
import { rehearseTrain } from './rehearse';

const folder = 'examples/train';
const files = readdirSync(folder).filter((name) => name.endsWith('.scenario.yaml'));

describe("a train's scenarios on the model", () => {
  it.each(files)('%s', async (name) => {
    const verdict = await rehearseTrain(
      await loadTrainScenario(`${folder}/${name}`),
      openModelTrainStage,
    );
    expect(verdict.failures).toEqual([]);
    // All six members get 10 a second.
    expect(verdict.requests / verdict.seconds).toBeCloseTo(60, -1);
  });

  async function failuresOf(steps) {
    const example = await loadTrainScenario(`${folder}/abort.scenario.yaml`);
    const members = example.members.slice(0, 2);
    const train = mergePatch(example.train, {
      spec: { stages: example.train.spec.stages.slice(0, 2) },
    });
    const script = [example.script[0], ...steps.map((step) => ({ step, line: 1 }))];
    return (await rehearseTrain({ ...example, members, train, script }, openModelTrainStage))
      .failures;
  }

  it('sees the order of promotions in the world', async () => {
    const until = { within: 0, promoted: ['staging/web', 'staging/api'] };
    expect(await failuresOf([{ until: { run: 'Promoted' } }, { until }])).toEqual([
      expect.stringContaining('staging/api started before staging/web was promoted'),
    ]);
  });

  it('sees rollbacks that overlap', async () => {
    const until = { within: 20_000, rolledBack: ['staging/api', 'staging/web'] };
    const steps = [{ until: { run: 'Promoted' } }, { in: '*', do: 'rollback' }, { until }];
    expect(await failuresOf(steps)).toEqual([
      expect.stringMatching(/began to go back while staging\/\w+ still sent requests to v2/),
    ]);
  });

  it('names the member that drops requests', async () => {
    // Far longer than the settle time, so v1's pods go while they still get requests.
    const steps = [
      { in: 'staging/web', do: { world: { weightPropagation: 30_000 } } },
      { until: { run: 'Promoted', in: { '*': { traffic: { v2: 100 } } } } },
    ];
    expect(await failuresOf(steps)).toContainEqual(
      expect.stringMatching(/^in staging\/web, \d+ of \d+ requests were dropped/),
    );
  });
});

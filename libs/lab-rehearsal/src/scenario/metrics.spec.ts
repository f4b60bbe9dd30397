import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { openModelStage } from '../model/model-stage';
import { loadScenario } from './load';
import { needsPrometheus } from './metrics';
import { rehearse } from './rehearse';

const root = join(import.meta.dirname, '../../../..');
const folder = mkdtempSync(join(tmpdir(), 'sluice-metrics-'));
afterAll(() => rmSync(folder, { recursive: true }));

const metric = (name: string) => ({
  name,
  successCondition: 'result[0] < 0.01',
  provider: { prometheus: { address: 'http://prometheus.example', query: 'up' } },
});

function scenario(fields: object) {
  const template = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AnalysisTemplate',
    metadata: { name: 'health' },
    spec: { metrics: [metric('errors'), metric('p99 latency')] },
  };
  const steps = [{ setWeight: 25 }, { analysis: { templates: [{ templateName: 'health' }] } }];
  const written = {
    manifests: [join(root, 'scenarios/manifests/nginx.yaml'), 'health.yaml'],
    rollout: { spec: { strategy: { canary: { steps } } } },
    world: { rate: 2 },
    ...fields,
  };
  writeFileSync(join(folder, 'health.yaml'), stringify(template));
  writeFileSync(join(folder, 'story.yaml'), stringify(written));
  return loadScenario(join(folder, 'story.yaml'));
}

describe('scripted metrics', () => {
  it.each([
    [undefined, 'Healthy', 'v2', /every metric has passed/],
    [{ 'p99 latency': 'fail' }, 'Degraded', 'v1', /p99 latency failed 1 of 1/],
    [{ '*': 'error', errors: 'pass' }, 'Degraded', 'v1', /p99 latency could not be measured/],
    [{ errors: 'inconclusive' }, 'Paused', undefined, /errors passed 0 of 1/],
  ])('%j leave a release %s', async (metrics, phase, serving, told) => {
    const traffic = serving ? { [serving]: 100 } : { v2: 25 };
    const script = [{ deploy: 'v2' }, { until: { phase, traffic } }];
    const verdict = await rehearse(await scenario({ metrics, script }), openModelStage, {
      transcript: true,
    });
    expect(verdict.failures).toEqual([]);
    expect(verdict.transcript.join('\n')).toMatch(told);
  });

  it.each(['api', 'object'])('go by version, and change at a step, via %s', async (via) => {
    const script = [
      { deploy: 'v2' },
      { until: { phase: 'Degraded' } },
      { deploy: 'v3' },
      { until: { phase: 'Healthy', traffic: { v3: 100 } } },
      { metrics: { errors: 'pass' } },
      { deploy: 'v2' },
      { until: { phase: 'Healthy', traffic: { v2: 100 } } },
    ];
    const story = await scenario({ metrics: { errors: { v2: 'fail' } }, script });
    expect((await rehearse(story, openModelStage, { via })).failures).toEqual([]);
  });

  it('must be of the manifests, and have an outcome', async () => {
    await expect(scenario({ script: [{ metrics: { erors: 'fail' } }] })).rejects.toThrow(
      /story\.yaml:\d+:\d+: error: script\[0\]\.metrics\.erors: .* which have errors, p99 latency/,
    );
    await expect(scenario({ metrics: { errors: 'bad' }, script: ['abort'] })).rejects.toThrow(
      'metrics.errors: must be pass, fail, inconclusive, error',
    );
  });

  it('leave a Prometheus metric with no address to a real Prometheus', async () => {
    const example = await loadScenario(join(root, 'examples/prometheus/bad-version.yaml'));
    expect(needsPrometheus(example)).toBe(true);
    expect(needsPrometheus({ ...example, metrics: { '*': 'pass' } })).toBe(false);
  });
});

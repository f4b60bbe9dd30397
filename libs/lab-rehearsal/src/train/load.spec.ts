import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { loadTrainScenario } from './load';

const folder = mkdtempSync(join(tmpdir(), 'sluice-train-'));
cpSync('examples/train', folder, { recursive: true });
afterAll(() => rmSync(folder, { recursive: true }));

const read = (name) => readFileSync(join(folder, name), 'utf8');
const save = (name, text) => (writeFileSync(join(folder, name), text), name);
const gated = (after) =>
  read('web.yaml').replace(
    'sluice/settle: 30s',
    `sluice/gates: "[{name: api, after: '${after}'}]"`,
  );

function load(fields) {
  const manifests = ['api.yaml', 'web.yaml', 'analysis.yaml'];
  const written = { train: 'train.yaml', manifests, script: ['abort'], ...fields };
  return loadTrainScenario(join(folder, save('story.yaml', stringify(written))));
}

it('gives each member a namespace, with its own objects and those that are shared', async () => {
  const manifests = ['api.yaml', save('gated.yaml', gated('*/api')), 'analysis.yaml'];
  const { members, train } = await load({ manifests });
  const { name, id, scenario } = members[1];
  expect([name, id]).toEqual(['staging/web', { namespace: 'staging-2', name: 'web' }]);
  expect(scenario.objects.map(({ metadata }) => metadata.name)).toEqual([
    'web-ping',
    'web-pong',
    'web',
    'error-rate',
  ]);
  expect(scenario.rollout.metadata.annotations['sluice/gates']).toContain('"staging-1/api"');
  expect(train.spec.stages[2]).toMatchObject({
    rollouts: ['shop-3/api', 'eu:shop-4/api'],
    gates: [{ after: 'staging-1/api' }, { after: 'staging-2/web' }, { approvals: 1 }],
  });
});

it.each([
  [{ approve: 'prod' }, /story.yaml:7:\d+: error: script\[0\].approve: is no stage of the train/],
  [
    { apiServer: { us: 'down' } },
    /apiServer.us: is no cluster of the train, which has default, eu/,
  ],
  [{ until: { in: { 'eu/web': { phase: 'Healthy' } } } }, /in.eu\/web: is no member or stage/],
  [{ hold: { for: '1s', rolledBack: ['web'] } }, /rolledBack\[0\]: is no member or stage/],
  [{ until: { in: { '*': {} } } }, /needs a check/],
  [{ until: { within: '1s' } }, /needs a check: run, held/],
  [{ in: '*' }, /needs in and do together/],
  [{ in: '*', do: 'crash' }, /is not about one rollout/],
  [{ in: '*', do: { metrics: { errors: 'fail' } } }, /do.metrics.errors: is no metric/],
  [{ in: '*', do: { patch: { spec: { replicas: -1 } } } }, /do.patch.spec.replicas: /],
  [{ approve: 'staging-api', run: ['a:1'] }, /must do one thing/],
  ['promote', /must be one of abort, crash, killWorker/],
])('refuses the step %j', async (step, problem) => {
  await expect(load({ script: [step] })).rejects.toThrow(problem);
});

it.each([
  [{ train: 'api.yaml' }, /train: must hold one Train, not 0/],
  [{ manifests: ['api.yaml'] }, /must hold one Rollout for staging\/web, not 0/],
  [
    { manifests: [save('both.yaml', `${read('api.yaml')}---\n${read('web.yaml')}`)] },
    /has several Rollouts/,
  ],
  [{ manifests: ['api.yaml', save('stray.yaml', gated('db/main'))] }, /a gate waits for db\/main/],
])('refuses %j', async (fields, problem) => {
  await expect(load(fields)).rejects.toThrow(problem);
});

// One server over two real control planes, with requests flowing in both. The tests follow each other.
import { ADMIN_TOKEN, builtFile, NO_REAL_AWS, RealClusters, trainStageOn } from '@sluice/lab-real';
import { loadScenario, loadTrainScenario, rehearseTrain } from '@sluice/lab-rehearsal';
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';

const train = await loadTrainScenario('apps/server-e2e/src/support/short-train.scenario.yaml');

let lab, home, eu;
beforeAll(async () => {
  lab = await RealClusters.start(
    ['eu'],
    {},
    train.members.map(({ id }) => id),
  );
  const shop = await loadScenario('scenarios/crash-during-drain.yaml');
  [home, eu] = await Promise.all(lab.all.map(({ name }) => lab.begin(name, shop)));
});
afterAll(() => lab?.stop());

async function sluice(words, changes = {}) {
  const server = { SLUICE_SERVER: await lab.sluice.server.url, SLUICE_TOKEN: ADMIN_TOKEN };
  const env = { ...NO_REAL_AWS, ...lab.sluice.settings, ...server, ...changes };
  const args = [builtFile('cli.js'), ...words.split(' '), '-n', lab.cluster().world.namespace];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { env }).catch(
    (error) => error,
  );
  return stdout || stderr;
}
const pausedAt = (version) => ({ until: { phase: 'Paused', traffic: { [version]: 25 } } });

it('releases in one cluster while the API server of the other is stopped, and survives a kill', async () => {
  const { plane } = lab.cluster();
  await plane.stopApiServer();
  await home.play({ deploy: 'v2' });
  await eu.play({ deploy: 'v3' });
  await lab.sluice.crash();
  await eu.play(pausedAt('v3'));
  expect(await sluice('get rollouts --cluster *')).toMatch(
    /eu:lab-1 +shop +Paused.*\nlab-1 +shop .*cannot reach Kubernetes/,
  );
  await plane.startApiServer();
  await Promise.all([home.play(pausedAt('v2')), eu.play('resync')]);

  const metrics = await (await fetch(`${lab.sluice.server.metricsUrl}/metrics`)).text();
  expect(metrics.match(/^rollout_info_replicas_desired.*/gm)).toEqual([
    'rollout_info_replicas_desired{cluster="eu",namespace="lab-1",name="shop"} 4',
    'rollout_info_replicas_desired{namespace="lab-1",name="shop"} 4',
  ]);
});

it('aborts offline in the cluster that is named, and in no other', async () => {
  const { kubeconfig } = lab.cluster('eu').account;
  expect(await sluice(`abort shop --kubeconfig ${kubeconfig}`)).toContain(
    'part of the cluster eu, and not default',
  );
  expect(await sluice('--cluster eu abort shop --offline')).toContain('all traffic is routed to');
  await eu.play({ until: { phase: 'Degraded', traffic: { v1: 100 } } });
  await home.play(pausedAt('v2'));
});

it('has dropped no request in either', async ({ annotate }) => {
  expect(await lab.findings()).toEqual([]);
  const requests = lab.all.map(({ judge }) => judge.load.counts.requests);
  expect(Math.min(...requests)).toBeGreaterThan(1000);
  await annotate(`${requests.join(' and ')} requests`);
});

it('has doctor check each cluster, and find one that is listed twice', async () => {
  const { SLUICE_CONFIG } = lab.sluice.settings;
  const [entry] = JSON.parse(readFileSync(SLUICE_CONFIG, 'utf8')).clusters;
  const twice = `${SLUICE_CONFIG}.twice`;
  writeFileSync(twice, JSON.stringify({ clusters: [entry, { ...entry, name: 'twin' }] }));
  const { checks } = JSON.parse(await sluice('doctor --json', { SLUICE_CONFIG: twice }));
  const subjects = (wanted) =>
    checks.filter(({ result }) => result === wanted).map(({ subject }) => subject);
  expect(subjects('ok')).toEqual(
    expect.arrayContaining(['cluster', 'cluster eu', 'aws eu', 'eu:lab-1/shop']),
  );
  expect(checks.filter(({ result }) => result === 'failure')).toMatchObject([
    { subject: 'cluster twin', message: expect.stringContaining('eu and twin are one cluster') },
  ]);
});

it('takes a train through both, and back in order when its last stage fails', async ({
  annotate,
}) => {
  const { failures, requests, seconds } = await rehearseTrain(train, () =>
    trainStageOn(lab, train),
  );
  expect(failures).toEqual([]);
  expect(requests).toBeGreaterThan(1000);
  await annotate(`${requests} requests in ${seconds} s`);
});

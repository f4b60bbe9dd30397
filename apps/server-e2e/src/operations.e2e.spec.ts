// One installation, handled as the README and the runbook say. Each test goes on from the last.
import { SluiceClient } from '@sluice/client';
import { ADMIN_TOKEN, openServiceAccount, RealCluster, serveElbv2 } from '@sluice/lab-real';
import { createObjects } from '@sluice/lab-rehearsal';
import { scriptUnder } from '@sluice/lab-rehearsal/testing';
import { Entrances, mergePatch, podsOn, versionsOf } from '@sluice/lab-world';
import { visitLocalPostgres } from '@sluice/local-postgres';
import { Elbv2Error, PERMISSIONS } from '@sluice/routers';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { OperatorShell } from './support/operator-shell';

const RUNBOOK = 'docs/runbook.md';
const patience = { timeout: 90_000, interval: 100 };
const QUICK = {
  podStart: 100,
  ruleLag: 400,
  listenerSkew: 50,
  targetLag: 50,
  healthCheck: 100,
  weightPropagation: 100,
  targetPropagation: 100,
};
const QUICKLY = { metadata: { annotations: { 'sluice/settle': '500ms' } } };
const SECRET = 'hunter2';

const objectsIn = (file) =>
  parseAllDocuments(readFileSync(file, 'utf8')).map((each) => each.toJS());
const toHalf = [{ setWeight: 50 }, { pause: {} }];
const toTesters = objectsIn('examples/istio.yaml')[0].spec.strategy.canary.steps[1];
/** The examples that the runbook names beside `shop`, and what brings each to where it is needed. */
const EXAMPLES = {
  blog: ['nginx', { canary: { steps: toHalf } }],
  search: ['gateway', { canary: { steps: toHalf } }],
  cart: ['istio', { canary: { steps: toHalf.toSpliced(1, 0, toTesters) } }],
  admin: ['blue-green', { blueGreen: { autoPromotionEnabled: true, scaleDownDelaySeconds: 1 } }],
};
const ROUTED = ['shop', 'blog', 'search', 'cart'];

let cluster, world, elbv2, shell, server, client, callsBefore;
const id = (name) => ({ namespace: world.namespace, name });
const phaseOf = async (name) => (await client.status(id(name))).phase;
const until = (name, phase) => expect.poll(() => phaseOf(name), patience).toBe(phase);
const apply = (rollout) =>
  client.apply({
    namespace: world.namespace,
    manifests: [{ file: '-', text: JSON.stringify(rollout) }],
  });

beforeAll(async () => {
  cluster = await RealCluster.start({ databases: false });
  world = await cluster.openWorld();
  world.configure(QUICK);
  elbv2 = await serveElbv2(world.elbv2);
  const KUBECONFIG = cluster.plane.kubeconfigFor(world.namespace);
  shell = await OperatorShell.open(world.namespace, { KUBECONFIG, AWS_ENDPOINT_URL: elbv2.url });
});
afterAll(async () => {
  await shell?.close();
  await elbv2?.close();
  await cluster?.stop();
});

/** Runs a line that starts a server, whose log is kept whole. */
async function serve(line) {
  writeFileSync(join(shell.home.path, 'log'), '');
  server = shell.start(`${line.replace(/&.*/, '')} > log`);
  const listening = () => logged().find(({ msg }) => msg === 'listening');
  await server.ready(async () => listening() !== undefined);
  shell.env.SLUICE_SERVER = listening().url;
  client = new SluiceClient({ server: listening().url, token: ADMIN_TOKEN });
}

function logged() {
  const lines = readFileSync(join(shell.home.path, 'log'), 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line));
}

async function scrape() {
  const text = await (await fetch(`${shell.env.SLUICE_SERVER}/metrics`)).text();
  expect(text).not.toContain(world.namespace);
  return Object.fromEntries([...text.matchAll(/^(\w\S+) (.+)/gm)].map(([, name, n]) => [name, +n]));
}

async function doctor(changes) {
  const { code, out, err } = await shell.attempt('sluice doctor --json', changes);
  expect(out, err).not.toBe('');
  expect(out + err).not.toContain(SECRET);
  const { checks } = JSON.parse(out);
  const troubles = checks.filter(({ result }) => result !== 'ok');
  for (const { mend } of troubles) expect(mend).toBeTruthy();
  const told = (each) => `${each.result} ${each.subject.split('/').at(-1)}: ${each.message}`;
  return { code, all: checks.map(told), troubles: troubles.map(told) };
}
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

/** For each host, the versions that any request can reach. */
function reached(isCounted = () => true) {
  const entrances = new Entrances(world.routers).all().filter(isCounted);
  const podsOf = (name) =>
    entrances
      .filter(({ call }) => call.host.startsWith(name))
      .flatMap(({ route }) => route.legs.filter(({ weight }) => weight > 0))
      .flatMap(({ lane }) => podsOn(world, lane));
  return Object.fromEntries(ROUTED.map((name) => [name, versionsOf(podsOf(name))]));
}
const ON_STABLE = { shop: ['1.28'], blog: ['1.28'], search: ['1.28'], cart: ['1.28'] };

async function releaseExample([name, [file, strategy]]) {
  const [rollout, ...others] = objectsIn(`examples/${file}.yaml`);
  await createObjects(world, others);
  await apply(mergePatch(rollout, { ...QUICKLY, spec: { strategy } }));
  await until(name, 'Healthy');
  await client.command(id(name), 'set-image', { container: 'web', image: 'nginx:1.29' });
  await until(name, name === 'admin' ? 'Healthy' : 'Paused');
}

it("the README's first release works", async () => {
  const [rollout, ...others] = objectsIn('examples/alb.yaml');
  rollout.spec.template.spec.containers[0].env = [{ name: 'PASSWORD', value: SECRET }];
  const write = (name, value) => writeFileSync(join(shell.home.path, name), JSON.stringify(value));
  write('rollout.yaml', mergePatch(rollout, QUICKLY));
  write('services-and-ingress.yaml', { apiVersion: 'v1', kind: 'List', items: others });
  const gateways = objectsIn('scenarios/manifests/gateway.yaml');
  await createObjects(
    world,
    gateways.filter(({ kind }) => kind.startsWith('Gateway')),
  );

  let examples;
  for (const line of (await scriptUnder('README.md', 'A first release')).split('\n')) {
    if (line.includes('sluice serve')) {
      await serve(line);
      examples = Promise.all(Object.entries(EXAMPLES).map(releaseExample));
    } else if (line.includes('--watch')) {
      const watch = shell.start(line);
      await watch.ready(async () => watch.logTail(100).includes('Paused'));
      await watch.stop();
    } else await shell.run(line);
  }
  await examples;
  await expect
    .poll(() => client.status(id('shop')), patience)
    .toMatchObject({
      phase: 'Paused',
      revisions: [{ traffic: { verified: 50 } }, { role: 'stable' }],
    });
});

it('the log tells each decision with its rollout and release, and no secret', () => {
  const lines = logged().filter(({ rollout }) => rollout === `${world.namespace}/shop`);
  expect(lines.map(({ release, msg }) => `${release}: ${msg}`)).toEqual(
    expect.arrayContaining([
      '1: 1.28 promoted to stable',
      '2: release of 1.29 started, with 4 steps',
      '2: step 1 (setWeight 25) done',
      expect.stringMatching(/^2: wait ended: /),
    ]),
  );
  expect(lines.filter(({ level }) => level !== 'info')).toEqual([]);
  expect(JSON.stringify(logged())).not.toContain(SECRET);
});

it("the runbook's command aborts with only a kubeconfig, and the log has it afterwards", async () => {
  await server.stop('SIGTERM');
  for (const name of ROUTED) expect(reached()[name]).toContain('1.29');

  const [abort, scale] = (await scriptUnder(RUNBOOK, 'With no server or no database')).split('\n');
  const NO_AWS = { AWS_ENDPOINT_URL: 'http://127.0.0.1:9' };
  for (const name of ROUTED)
    expect(await shell.run(abort.replace('shop', name), NO_AWS)).toContain('routed to nginx:1.28');
  // nginx's header is the manifest's own, and leads to the canary Service until that has moved.
  const live = () => reached(({ plain, call }) => plain || !call.host.startsWith('blog'));
  await expect.poll(live, patience).toEqual(ON_STABLE);
  await shell.run(scale);
  const sets = await world.kube.list('ReplicaSet', world.namespace, { 'sluice/rollout': 'shop' });
  expect(sets.map(({ spec }) => spec.replicas)).toContain(6);
  const promoted = await shell.attempt(abort.replace('shop', 'admin'));
  expect(promoted).toMatchObject({ code: 1, err: expect.stringContaining('nginx:1.29 is stable') });
  const typo = await shell.attempt(abort.replace('shop', 'shpo'));
  expect(typo).toMatchObject({
    code: 1,
    err: expect.stringContaining('no ReplicaSet has a checkpoint'),
  });

  const { code, all } = await doctor();
  expect(code).toBe(0);
  expect(all).toEqual(expect.arrayContaining(like(/shop: .*:1.28 is stable.* behind shop-ping$/)));
  expect(all.filter((each) => each.includes('elasticloadbalancing:'))).toHaveLength(4);

  const strays = new Set();
  const stop = world.onChange(() => {
    for (const name of ROUTED) if (live()[name].includes('1.29')) strays.add(name);
  });
  const backAt = Date.now();
  callsBefore = world.elbv2.calls;
  world.configure({ awsThrottled: true });
  await serve('sluice serve');
  await expect.poll(() => world.elbv2.calls, patience).toBeGreaterThan(callsBefore);
  world.configure({ awsThrottled: false });
  const drained = () => logged().filter(({ msg }) => msg.endsWith(' drained')).length;
  await expect.poll(drained, patience).toBe(4);
  stop();
  expect([...strays]).toEqual([]);
  const entries = [];
  for await (const entry of client.history(id('shop'))) entries.push(entry);
  const aborted = entries.find(({ type }) => type === 'ReleaseAborted');
  expect(aborted.source).toBe('checkpoint');
  expect(Date.parse(aborted.at)).toBeLessThan(backAt);
  await shell.run('sluice audit export > export.jsonl; sluice audit verify -f export.jsonl');
});

it('the metrics agree with the history and with AWS, and have all that the alerts name', async () => {
  const sum = (samples, pattern) =>
    Object.entries(samples).reduce((all, [name, n]) => all + (pattern.test(name) ? n : 0), 0);
  /** The seconds from the last event of one type to the last of another. */
  const between = async (name, from, to) => {
    const times = {};
    for await (const { type, at } of client.history(id(name))) times[type] = Date.parse(at);
    return (times[to] - times[from]) / 1000;
  };
  const lagOf = (name) => between(name, 'TrafficWritten', 'TrafficVerified');
  const drains = await Promise.all(
    ROUTED.map((name) => between(name, 'TrafficShifted', 'TrafficSettled')),
  );
  await expect.poll(scrape, patience).toMatchObject({
    sluice_database_up: 1,
    sluice_queue_depth: 0,
    'sluice_drain_seconds_count{by="weight"}': 4,
    'sluice_drain_seconds_sum{by="weight"}': expect.closeTo(
      drains.reduce((a, b) => a + b),
      3,
    ),
    'sluice_verification_lag_seconds_count{evidence="time"}': 2,
    'sluice_verification_lag_seconds_sum{evidence="elbv2-rules"}': await lagOf('shop'),
    'sluice_verification_lag_seconds_sum{evidence="route-status"}': await lagOf('search'),
  });
  await expect
    .poll(async () => sum(await scrape(), /^sluice_aws_calls_total/) - world.elbv2.calls, patience)
    .toBe(-callsBefore);
  const samples = await scrape();
  expect(sum(samples, /result="throttled"/)).toBe(world.elbv2.account.throttled);

  const rules = readFileSync('deploy/helm/sluice/files/alerts.yaml', 'utf8');
  for (const [, metric, label, values = ''] of rules.matchAll(
    /(sluice_\w+)(?:{(\w+)[!=~]+"(.+?)"})?/g,
  )) {
    for (const value of values.split('|')) {
      const series = label ? `^${metric}{.*${label}="${value}"` : `^${metric}\\b`;
      expect(Object.keys(samples)).toContainEqual(expect.stringMatching(series));
    }
  }
  const documented = readFileSync('docs/operations.md', 'utf8').match(/(?<=`)sluice_\w+/g);
  const exposed = Object.keys(samples).flatMap(
    (name) => /^sluice_\w+?(?=(_bucket|_sum|_count)?\b)/.exec(name)?.[0] ?? [],
  );
  expect(new Set(exposed)).toEqual(new Set(documented));
});

/** A rollout that does without a preStop hook, on an Ingress that no controller serves, with two analyses. */
async function applyRash() {
  const text = readFileSync('examples/alb.yaml', 'utf8').replaceAll('shop', 'rash');
  const [rollout, ...others] = parseAllDocuments(text).map((each) => each.toJS());
  delete rollout.spec.template.spec.containers[0].lifecycle;
  rollout.metadata.annotations = {
    ...rollout.metadata.annotations,
    'sluice/pod-defaults': 'false',
  };
  others.at(-1).spec.ingressClassName = 'another';
  const provider = {
    cloudWatch: { metricDataQueries: [{ id: 'one', expression: 'TIME_SERIES(1)' }] },
  };
  const spec = { metrics: [{ name: 'one', successCondition: 'true', provider }] };
  for (const name of ['kept', 'gone']) {
    others.push({ kind: 'AnalysisTemplate', metadata: { name }, spec });
    rollout.spec.strategy.canary.steps.push({ analysis: { templates: [{ templateName: name }] } });
  }
  await createObjects(world, others);
  await apply(rollout);
  const isAdopted = ({ rollout, event }) => rollout?.endsWith('/rash') && event === 'WiringAdopted';
  await expect.poll(() => logged().some(isAdopted), patience).toBe(true);
}

it("the runbook's backup restores, and doctor names each fault that is then made", async () => {
  const { namespace } = world;
  const { url } = await visitLocalPostgres(join(shell.home.path, '.local/share/sluice'));
  const [dump, ...restore] = (await scriptUnder(RUNBOOK, 'Backup and restore')).split('\n');
  await shell.run(`${dump}; psql -c 'CREATE DATABASE copy' "$DATABASE_URL"`, { DATABASE_URL: url });
  const DATABASE_URL = url.replace('/postgres?', '/copy?');
  const restored = await shell.run(restore.join('\n'), { DATABASE_URL });
  expect(restored.match(/wired/g)).toHaveLength(5);

  await applyRash();
  await shell.run(
    `psql "$DATABASE_URL" -c 'ALTER DATABASE postgres SET synchronous_commit = off' \
    -c "UPDATE sluice.streams SET hash = 'x' WHERE name LIKE '%/admin'"`,
    { DATABASE_URL: url },
  );
  await server.stop('SIGTERM');

  await shell.run('kubectl delete service/blog-canary gateway/edge analysistemplate/gone');
  const { kubeconfig, record } = await openServiceAccount(cluster.plane, namespace, [namespace]);
  world.elbv2.describeRules = () =>
    Promise.reject(new Elbv2Error('AccessDenied', 'not authorized'));
  const { code, troubles } = await doctor({
    KUBECONFIG: kubeconfig,
    SLUICE_RECORD: record,
    SLUICE_NAMESPACES: `${namespace},closed`,
  });
  const local = PERMISSIONS.filter(({ scope }) => scope === 'namespace');
  expect(troubles).toEqual(
    like(
      '^failure database: synchronous_commit is off',
      ...local.map(
        ({ resource, isOptional }) =>
          `^${isOptional ? 'warning' : 'failure'} cluster: .* may not .*${resource}.* in namespace closed,`,
      ),
      '^warning record: there is no record in ConfigMap',
      '^failure admin: .* is corrupt',
      '^failure blog: Service blog-canary does not exist',
      '^failure rash: Service rash-pong has no TargetGroupBinding',
      '^failure rash: Service rash-ping has no TargetGroupBinding',
      '^failure rash: AnalysisTemplate gone does not exist',
      '^warning rash: there is no preStop hook',
      '^failure search: Gateway edge does not exist',
      '^failure aws: ELBv2 DescribeRules failed .AccessDenied.',
      '^failure aws: CloudWatch failed',
    ),
  );
  expect(code).toBe(1);
});

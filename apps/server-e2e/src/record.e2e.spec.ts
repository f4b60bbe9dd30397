// The record, on a real API server with the chart's rights, and restores of a real Postgres.
import { TestApi } from '@sluice/api/testing';
import { SluiceClient } from '@sluice/client';
import { connectKubernetes, KubeError, RecordConfigMap } from '@sluice/kubernetes';
import { ADMIN_TOKEN, openServiceAccount, SluiceServer, startControlPlane } from '@sluice/lab-real';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { archive } from '../../server/src/archive';
import { checkRecord } from '../../server/src/doctor/check-record';

const place = { namespace: 'default', name: 'sluice-record' };
const grants = [{ role: 'view', namespace: '*' }];
const LACKS =
  /^the log lacks the event of .* at position \d+, which ConfigMap default\/sluice-record/;

let plane, account, kube, api, empty;
beforeAll(async () => {
  [plane, api] = await Promise.all([startControlPlane({ kinds: [] }), TestApi.start()]);
  account = await openServiceAccount(plane, 'default', ['default']);
  kube = connectKubernetes(account.kubeconfig);
  await api.database.check();
  empty = await dump();
});
afterAll(() => Promise.all([api?.stop(), plane?.stop()]));

async function run(program, args, input = '') {
  const running = promisify(execFile)(program, [...args, api.databaseUrl]);
  running.child.stdin.end(input);
  return (await running).stdout;
}
const dump = () => run('pg_dump', ['--schema', 'sluice']);
const psql = (sql) =>
  run('psql', ['-q', '--single-transaction', '-v', 'ON_ERROR_STOP=1', '-f', '-'], sql);
const restore = (backup) => psql(`DROP SCHEMA sluice CASCADE; ${backup}`);
const stored = async () =>
  (await plane.kube.get('ConfigMap', place.namespace, place.name))?.data['record.json'];

async function reset() {
  await restore(empty);
  if (await stored()) await plane.kube.delete('ConfigMap', place.namespace, place.name);
}

/** A replica whose calls to the cluster are counted, and fail with `cluster.failure`. */
async function replica(of = api) {
  const cluster = { calls: [], failure: undefined };
  const through =
    (verb) =>
    async (...args) => {
      cluster.calls.push(verb);
      if (cluster.failure) throw cluster.failure;
      return kube[verb](...args);
    };
  const calls = { get: through('get'), create: through('create'), patch: through('patch') };
  const { url, record: keeper } = await of.replica({
    configMap: new RecordConfigMap(calls, place),
  });
  const statusOf = ({ secret }) =>
    of
      .client(secret, url)
      .whoami()
      .then(
        () => 200,
        ({ problem }) => problem.status,
      );
  const admin = of.client(undefined, url);
  const issue = (name) => admin.issueToken({ name, grants });
  return { cluster, admin, issue, statusOf, update: keeper.update };
}

const writesOf = (...replicas) =>
  replicas.flatMap(({ cluster }) => cluster.calls).filter((verb) => verb !== 'get');
const AWAY = new KubeError(0, 'cannot reach Kubernetes');
const FORBIDDEN = new KubeError(403, 'configmaps is forbidden');

it('a revocation outlasts a restore, on a replica that runs through it and on one that starts', async () => {
  await reset();
  const [one, other] = [await replica(), await replica()];
  const [leaked, good] = [await one.issue('leaked'), await one.issue('good')];
  expect(await other.statusOf(leaked)).toBe(200);
  const backup = await dump();
  expect(await one.admin.revokeToken(leaked.id)).toMatchObject({ recorded: true });
  expect(await stored()).not.toMatch(RegExp(`${leaked.secret.slice(-43)}|leaked`));

  for (const first of [other, await replica()]) {
    await restore(backup);
    expect([await first.statusOf(leaked), await first.statusOf(good)]).toEqual([401, 200]);
    expect((await one.admin.audit({ type: 'TokenRevoked' })).items).toMatchObject([
      { actor: 'sluice', source: 'record', stream: `@token/${leaked.id}` },
    ]);
  }
});

it('tokens need the cluster only once after a restore, and only those from before it', async () => {
  await reset();
  const one = await replica();
  const old = await one.issue('old');
  await one.update();
  const late = await replica();
  late.cluster.failure = AWAY;
  expect([await late.statusOf(old), late.cluster.calls]).toEqual([200, []]);

  await restore(await dump());
  const forged = { secret: old.secret.replace(/.{43}$/, 'x'.repeat(43)) };
  expect([await late.statusOf(forged), late.cluster.calls]).toEqual([401, []]);
  for (late.cluster.failure of [AWAY, FORBIDDEN]) expect(await late.statusOf(old)).toBe(503);
  expect(await late.statusOf(await late.issue('new'))).toBe(200);
  await one.update();
  expect(await late.statusOf(old)).toBe(200);
});

it('a revocation holds while the cluster is away, and is recorded when it is back', async () => {
  await reset();
  const one = await replica();
  const leaked = await one.issue('leaked');
  one.cluster.failure = AWAY;
  expect(await one.admin.revokeToken(leaked.id)).toMatchObject({ revoked: true, recorded: false });
  expect(await one.statusOf(leaked)).toBe(401);
  await expect(one.admin.verifyAudit()).rejects.toThrow('the record on the cluster cannot be read');
  expect(await one.admin.verifyAudit('0:')).toMatchObject({ intact: true });
  await (await replica()).update();
  expect(await stored()).toContain(leaked.id);
});

it('an installation that has never had the right to a record keeps its tokens', async () => {
  await reset();
  const one = await replica();
  one.cluster.failure = FORBIDDEN;
  const token = await one.issue('old');
  await restore(await dump());
  expect(await one.statusOf(token)).toBe(200);
  expect(await one.admin.verifyAudit()).toMatchObject({
    intact: true,
    notes: [expect.stringContaining('not compared with a record')],
  });
});

/** All of it is valid, as Sluice's own function has hashed it. */
const RECOMPUTE = `CREATE TEMP TABLE old AS TABLE sluice.events;
  SET LOCAL session_replication_role = replica; TRUNCATE sluice.events, sluice.streams RESTART IDENTITY;
  SELECT sluice.append(stream, version - 1, ARRAY[replace(body, 'second', 'forged')], NULL, NULL)
  FROM (SELECT * FROM old ORDER BY position) ordered`;

it.for([
  ['cut short', (backup) => restore(backup)],
  ['wiped', () => restore(empty)],
  ['recomputed', () => psql(RECOMPUTE)],
])(
  'a log that is %s is found, however it grows, until an admin acknowledges it',
  async ([, spoil]) => {
    await reset();
    const one = await replica();
    await one.issue('first');
    const backup = await dump();
    await one.issue('second');
    await one.update();
    const [evidence, { head, intact }] = [await stored(), await one.admin.verifyAudit()];
    expect(intact).toBe(true);
    expect(await one.admin.acknowledgeRestore({ reason: 'none' })).toEqual({ result: 'unchanged' });

    await spoil(backup);
    const found = { intact: false, faults: [expect.stringMatching(LACKS)] };
    expect(await one.admin.verifyAudit()).toMatchObject(found);
    const forged = { type: 'RestoreAcknowledged', schemaVersion: 1, data: { lostHead: head } };
    const origin = { actor: 'admin', source: 'cli' };
    await api.log.append({ stream: '@record', expectedVersion: 0, events: [forged], origin });
    for (const name of ['third', 'fourth']) await one.issue(name).then(one.update);
    expect([await stored(), await one.admin.verifyAudit()]).toMatchObject([evidence, found]);
    expect(await checkRecord(kube, api.database, { recordPlace: place })).toMatchObject({
      result: 'warning',
      message: expect.stringMatching(LACKS),
    });

    const reply = await one.admin.acknowledgeRestore({ reason: 'the disk failed' });
    expect(reply).toEqual({ result: 'accepted', lostHead: head });
    expect((await one.admin.audit({ limit: 1 })).items).toMatchObject([
      {
        type: 'RestoreAcknowledged',
        actor: 'admin',
        reason: 'the disk failed',
        data: { lostHead: head },
      },
    ]);
    await one.issue('fifth').then(one.update);
    const after = await one.admin.verifyAudit();
    expect(after.intact).toBe(true);
    expect(after.notes).toEqual([
      expect.stringContaining(`up to position ${parseInt(after.head)}`),
      expect.stringMatching(`admin acknowledged the loss .* ${head}`),
    ]);
  },
);

it("replicas lose none of each other's revocations, and two installations do not fight", async () => {
  await reset();
  const second = await TestApi.start();
  onTestFinished(() => second.stop());
  const all = [await replica(), await replica(), await replica(second)];
  const [one, , rival] = all;
  await one.issue('first').then(one.update);
  const tokens = await Promise.all(all.map(({ issue }) => issue('leaked')));
  await Promise.all(all.map(({ admin }, n) => admin.revokeToken(tokens[n].id)));
  const round = () => Promise.all(all.map(({ update }) => update()));
  await round();
  expect(Object.keys(JSON.parse(await stored()).revoked).sort()).toEqual(
    tokens.map(({ id }) => id).sort(),
  );

  const writes = writesOf(...all).length;
  for (let n = 0; n < 5; n++) await rival.issue('more').then(round);
  expect(writesOf(...all)).toHaveLength(writes);
  expect([
    (await one.admin.verifyAudit()).intact,
    (await rival.admin.verifyAudit()).intact,
  ]).toEqual([true, false]);
});

it('a record that cannot be understood is not overwritten', async () => {
  await reset();
  await plane.kube.create('ConfigMap', {
    metadata: place,
    data: { 'record.json': '{"format":2}' },
  });
  const one = await replica();
  await one.issue('any');
  await expect(one.update()).rejects.toThrow('is not a record that this Sluice can read');
  expect(writesOf(one)).toEqual([]);
});

it('archiving stays behind the record, and needs it to confirm the log', async () => {
  await reset();
  const folder = mkdtempSync(join(tmpdir(), 'sluice-archive-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const settings = {
    DATABASE_URL: api.databaseUrl,
    SLUICE_RECORD: account.record,
    KUBECONFIG: account.kubeconfig,
    AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  };
  const archiveAll = (more?) =>
    archive({ ...settings, ...more }, { before: 2 ** 52, folder, onProgress() {} });
  const { url, record } = await api.replica({ configMap: new RecordConfigMap(kube, place) });
  const id = await api.serving('old');
  const scale = (replicas) => api.record(id, { type: 'ReplicasSet', replicas });
  const backup = await dump();
  for (const replicas of [1, 2]) await scale(replicas);
  await record.update();
  for (const replicas of [3, 4]) await scale(replicas);

  await expect(archiveAll({ KUBECONFIG: '/dev/null' })).rejects.toThrow(
    'record on the cluster cannot be read',
  );
  await archiveAll();
  expect((await api.log.read('old/shop', 0)).events.map(({ data }) => data.replicas)).toEqual([
    1, 2, 3, 4,
  ]);
  expect(await api.client(undefined, url).verifyAudit()).toMatchObject({ faults: [] });
  await restore(backup);
  await expect(archiveAll()).rejects.toThrow('nothing is archived, since the log lacks the event');
});

it('the server upgrades a released database, and its first answer after that is restored is a refusal', async () => {
  await reset();
  const { id, secret } = await api.client().issueToken({ name: 'leaked', grants });
  await psql('DROP TABLE sluice.record_check; DELETE FROM sluice.schema_version WHERE version > 6');
  const backup = await dump();
  async function serve(token) {
    const server = new SluiceServer({
      DATABASE_URL: api.databaseUrl,
      SLUICE_ROLES: 'api',
      SLUICE_RECORD: account.record,
      KUBECONFIG: account.kubeconfig,
      AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
    });
    onTestFinished(() => server.stop());
    return { server, client: new SluiceClient({ server: await server.url, token }) };
  }
  const before = await serve(ADMIN_TOKEN);
  await expect.poll(stored, { timeout: 60_000 }).toBeDefined();
  expect(await before.client.revokeToken(id)).toMatchObject({ recorded: true });
  await before.server.stop('SIGKILL');

  await restore(backup);
  const { server, client } = await serve(secret);
  await expect(client.whoami()).rejects.toThrow('revoked');
  await expect
    .poll(() => server.logTail(99), { timeout: 60_000 })
    .toContain('the log lacks the event');
  account.assertNothingDenied();
});

// What happens to Sluice's own processes, and to those that it depends on, while requests flow.
import { RealCluster, startValkey } from '@sluice/lab-real';
import { Drill } from '@sluice/lab-real/testing';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, it, vi } from 'vitest';
import { tapPostgres } from './support/postgres-tap';

vi.setConfig({ maxConcurrency: 4 });

const patience = { timeout: 120_000, interval: 100 };
const API_ONLY = { SLUICE_ROLES: 'api' };

const V2_AT_25 = [{ deploy: 'v2' }, { until: { phase: 'Paused', traffic: { v2: 25 } } }];
const V2_DRAINING = [{ deploy: 'v3' }, { until: { written: 0 } }];
const V3_AT_25 = { until: { phase: 'Paused', traffic: { v3: 25 }, pods: { v2: 0 } } };

let shared;
beforeAll(async () => void (shared = await RealCluster.start()));
afterAll(() => shared?.stop());

/** Whatever else a story expects, no request may be dropped and no version starved. */
async function drilled({ expect, annotate }, story, { settings = {}, cluster = shared } = {}) {
  const drill = await Drill.open(cluster, settings);
  const { load, violations } = drill.judge;
  try {
    await story(drill);
    await load.stop();
    expect(violations).toEqual([]);
    expect(load.firstDrop).toBeUndefined();
    expect(load.counts.requests).toBeGreaterThan(1000);
    await annotate(`${load.counts.requests} requests, ${load.counts.dropped} dropped`);
  } catch (error) {
    await annotate(await drill.transcript());
    throw error;
  } finally {
    await drill.close();
  }
}

describe.concurrent('no request is dropped', () => {
  it('when the worker is killed after each append and each write of a supersession', (test) =>
    drilled(
      test,
      async (drill) => {
        const kills = [];
        let [worker, armed, successor] = [undefined, false, Promise.resolve()];
        const strike = (after) => {
          if (!armed) return;
          kills.push(after);
          successor = worker.stop('SIGKILL').then(async () => {
            // Spares the test 15 s for each kill. The frozen worker's test waits a lease out.
            await drill.sql('UPDATE sluice.streams SET leased_until = NULL');
            await start();
          });
        };
        const database = await tapPostgres(drill.sluice.postgres.url, () => strike('append'));
        drill.defer(() => database.close());
        const start = async () => {
          const onWrite = async ({ path, deliver }) => {
            if ((await deliver()) < 300) strike(/namespaces\/[^/]+\/(\w+)/.exec(path)[1]);
          };
          worker = await drill.tappedWorker(onWrite, { DATABASE_URL: database.url });
        };
        await start();
        await drill.begin();
        await drill.play(...V2_AT_25);
        const before = (await drill.events()).length;

        armed = true;
        await drill.play({ deploy: 'v3' }, { until: { ...V3_AT_25.until, within: 400_000 } });
        armed = false;
        await successor;

        const steps = (await drill.events())
          .slice(before)
          .filter(({ source }) => source === 'saga');
        const appends = new Set(steps.map(({ at }) => at)).size;
        test.expect(new Set(steps.flatMap(({ step }) => step ?? [])).size).toBe(6);
        test
          .expect(kills.filter((after) => after === 'append').length)
          .toBeGreaterThanOrEqual(appends - 1);
        test
          .expect(kills)
          .toEqual(test.expect.arrayContaining(['ingresses', 'services', 'replicasets']));
        await test.annotate(`${kills.length} kills`);
      },
      { settings: API_ONLY },
    ));

  it('when one of three workers freezes on a scale-down, and wakes after a retry', (test) =>
    drilled(
      test,
      async (drill) => {
        let armed = false;
        let frozen;
        // The write stays in the tap, as if the worker had frozen just before sending it.
        const onWrite = async (write, worker) => {
          if (!armed || JSON.parse(write.body).spec?.replicas !== 0) return;
          armed = false;
          worker.signal('SIGSTOP');
          await new Promise((release) => (frozen = { worker, write, release }));
        };
        const workers = await Promise.all([1, 2, 3].map(() => drill.tappedWorker(onWrite)));
        await Promise.all(workers.map(({ url }) => url));
        await drill.begin();
        await drill.play(...V2_AT_25);

        armed = true;
        await drill.play('abort');
        await test.expect.poll(() => frozen, patience).toBeDefined();
        await drill.play('retry', V2_AT_25[1]);

        frozen.worker.signal('SIGCONT');
        test.expect(await frozen.write.deliver()).toBe(409);
        frozen.release();
        await drill.play({ hold: { for: 5000, minPods: { v2: 1 }, traffic: { v2: 25 } } });

        for (const worker of workers) if (worker !== frozen.worker) await worker.stop('SIGTERM');
        await drill.play('promote', { until: { phase: 'Paused', traffic: { v2: 50 } } });
      },
      { settings: API_ONLY },
    ));

  it('when four workers share out the fleet, and those that serve the rollout are killed', (test) =>
    drilled(
      test,
      async (drill) => {
        let writer;
        const onWrite = async (_write, worker) => void (writer = worker);
        const workers = await Promise.all([1, 2, 3, 4].map(() => drill.tappedWorker(onWrite)));
        await Promise.all(workers.map(({ url }) => url));
        await drill.begin();
        await drill.play(...V2_AT_25, 'promoteFull', {
          until: { phase: 'Healthy', pods: { v1: 0 } },
        });

        // A rollout at rest is looked at every 5 minutes. Only a worker that watches it undoes this sooner.
        const { kube, namespace, mirror } = drill.world;
        const { name } = mirror.all('ReplicaSet').find(({ spec }) => spec.replicas === 0).metadata;
        const replicas = async () => (await kube.get('ReplicaSet', namespace, name)).spec.replicas;
        const repairer = async () => {
          await kube.patch('ReplicaSet', namespace, name, { spec: { replicas: 1 } });
          await test.expect.poll(replicas, patience).toBe(0);
          return writer;
        };
        const members = () => drill.sql('SELECT FROM sluice.workers');
        test.expect(await members()).toHaveLength(4);

        // After two deaths, a third worker has had to take the namespace on.
        for (let n = 0; n < 2; n++) {
          await (await repairer()).stop('SIGKILL');
          await drill.sql('UPDATE sluice.streams SET leased_until = NULL');
        }
        await repairer();
        await drill.play({ deploy: 'v3' }, { until: { phase: 'Paused', traffic: { v3: 25 } } });
      },
      { settings: API_ONLY },
    ));

  it('when the API server restarts under open watches', async (test) => {
    const cluster = await RealCluster.start();
    test.onTestFinished(() => cluster.stop());
    const story = async (drill) => {
      await drill.begin();
      await drill.play(...V2_AT_25, ...V2_DRAINING);
      await cluster.plane.restartApiServer();
      await drill.play(V3_AT_25, 'promoteFull', { until: { phase: 'Healthy', pods: { v1: 0 } } });
      await drill.play({ hold: { for: 8000, phase: 'Healthy', traffic: { v3: 100 } } });

      // A rollout at rest is looked at every 5 minutes. Only a watch can have this undone sooner.
      const { kube, namespace, mirror } = drill.world;
      const { name } = mirror.all('ReplicaSet').find(({ spec }) => spec.replicas === 0).metadata;
      await kube.patch('ReplicaSet', namespace, name, { spec: { replicas: 1 } });
      const replicas = async () => (await kube.get('ReplicaSet', namespace, name)).spec.replicas;
      await test.expect.poll(replicas, patience).toBe(0);
    };
    await drilled(test, story, { cluster });
  });

  it.for(['stops in mid-drain', 'is absent when the server starts'])(
    'when Postgres %s: 503, the drain keeps its pods, and work resumes unaided',
    (outage, test) =>
      drilled(test, async (drill) => {
        const { sluice } = drill;
        await drill.begin();
        await drill.play(...V2_AT_25, { world: { ruleLag: 8000 } }, ...V2_DRAINING);
        await drill.play({ database: 'down' }, { world: { ruleLag: 3000 } });
        if (outage.includes('absent')) await drill.play('crash');
        const { server } = sluice;

        const client = await sluice.client();
        for (const call of [
          () => client.status(sluice.id),
          () => client.command(sluice.id, 'abort', {}),
        ])
          await test.expect(call()).rejects.toMatchObject({ problem: { status: 503 } });
        await drill.play({ hold: { for: 15_000, pods: { v1: 4, v2: 1 }, neverStarted: ['v3'] } });

        await drill.play({ database: 'up' }, V3_AT_25);
        test.expect(server.logTail(100)).toMatch(/the database is away.*the database is back/s);
      }),
  );

  it('when the database is restored from before the last promotion, under a running server', (test) =>
    drilled(test, async (drill) => {
      await drill.begin();
      await drill.play({ database: 'backup' }, { database: 'up' }, { until: { phase: 'Healthy' } });
      await drill.play({ deploy: 'v2' }, 'promoteFull');
      await drill.play({ until: { phase: 'Healthy', traffic: { v2: 100 }, pods: { v1: 0 } } });

      await drill.sluice.postgres.restore();
      const types = async () => (await drill.events().catch(() => [])).map(({ type }) => type);
      await test.expect.poll(types, patience).toContain('ClaimWon');
      await drill.play({ until: { phase: 'Healthy', pods: { v1: 0, v2: 4 } } }, { deploy: 'v3' });
      await drill.play({ until: { phase: 'Paused', traffic: { v2: 75, v3: 25 } } });
    }));

  it('when a second installation has the same instance id, which stands back', (test) =>
    drilled(test, async (drill) => {
      await drill.begin();
      await drill.play(...V2_AT_25);
      const database = await shared.databases.start();
      drill.defer(() => database.remove());
      const second = drill.sluice.startServer({ DATABASE_URL: database.url });
      await test.expect.poll(() => second.logTail(100), patience).toContain('stands back');
      await drill.play('abort', { until: { phase: 'Degraded', pods: { v2: 0 } } });
      await drill.play({ hold: { for: 5000, traffic: { v1: 100 }, pods: { v2: 0 } } });
    }));

  it('when the jobs are in Valkey, which is flushed again and again, and then killed', async (test) => {
    const valkey = await startValkey();
    const redis = new Redis(valkey.url);
    test.onTestFinished(() => (redis.disconnect(), valkey.stop()));
    const story = async (drill) => {
      const log = () => drill.sluice.server.logTail(100);
      await drill.begin();
      await drill.play(...V2_AT_25);
      test.expect(Number(await redis.get('bull:sluice:id'))).toBeGreaterThan(10);

      const flushing = setInterval(() => void redis.flushall(), 700);
      await drill.play(...V2_DRAINING, V3_AT_25).finally(() => clearInterval(flushing));

      await redis.quit();
      await valkey.stop();
      await drill.play('abort', { until: { traffic: { v1: 100 }, pods: { v3: 0 } } });
      await valkey.start();
      await test.expect.poll(() => log().split('job queue is ').at(-1), patience).toMatch(/^back/);
    };
    await drilled(test, story, { settings: { REDIS_URL: valkey.url } });
  });

  it('when SIGTERM comes in mid-write: the pass is finished, and the lease handed back', (test) =>
    drilled(
      test,
      async (drill) => {
        let armed = false;
        const first = await drill.tappedWorker(async ({ path }, worker) => {
          // The checkpoint of the pause may still be on its way when the status says Paused.
          if (!armed || !path.includes('/ingresses/')) return;
          armed = false;
          worker.signal('SIGTERM');
          await worker.ready(async () => worker.logTail().includes('"stopping"'));
        });
        await drill.begin();
        await drill.play(...V2_AT_25);
        armed = true;
        await drill.play(...V2_DRAINING);

        test.expect(await first.exited).toBe(0);
        test.expect(first.logTail()).not.toContain('unfinished');
        test.expect((await drill.events()).at(-1).type).toBe('TrafficWritten');
        test
          .expect(await drill.sql('SELECT leased_until FROM sluice.streams'))
          .toEqual([{ leased_until: null }]);
        drill.sluice.startServer({ SLUICE_ROLES: 'worker' });
        await drill.play(V3_AT_25);
      },
      { settings: API_ONLY },
    ));

  it('when one rollout has a corrupt stream and another hits a bug: only they are halted', (test) =>
    drilled(
      test,
      async (drill) => {
        const { sluice, world } = drill;
        const namespace = `${world.namespace}-others`;
        const names = ['buggy', 'corrupt'];
        await world.kube.create('Namespace', { metadata: { name: namespace } });
        const manifests = names.map((name) => ({
          file: name,
          text: JSON.stringify(plainRollout(name)),
        }));
        await (await sluice.client()).apply({ manifests, namespace });
        await drill.begin();
        const replicaSets = async () =>
          (await world.kube.list('ReplicaSet', namespace)).map(({ spec }) => spec);
        const before = await replicaSets();
        test.expect(before.map(({ replicas }) => replicas)).toEqual([1, 1]);

        await drill.sql(`
        ALTER TABLE sluice.events DISABLE TRIGGER append_only;
        UPDATE sluice.events SET body = replace(body, '"replicas":1', '"replicas":0')
        WHERE stream = '${namespace}/corrupt'`);
        // Its chain is sound and it can be folded, but no planner expects a setting that is null.
        await drill.sql(
          `SELECT sluice.append(stream, (SELECT version FROM sluice.streams WHERE name = stream),
           ARRAY[regexp_replace(body, '"maxUnavailable":{[^}]*}', '"maxUnavailable":null')], NULL, NULL)
         FROM sluice.events WHERE stream = $1 AND body LIKE '%"SpecApplied"%'`,
          [`${namespace}/buggy`],
        );
        await drill.play('crash', ...V2_AT_25, ...V2_DRAINING, V3_AT_25);

        const halted = { phase: 'Degraded', message: test.expect.stringMatching(/^halted: /) };
        const listed = await (await sluice.client()).list({ namespace });
        test.expect(listed).toMatchObject(names.map((name) => ({ name, ...halted })));
        for (const name of names)
          test.expect(sluice.server.logTail(100)).toContain(`"rollout":"${namespace}/${name}"`);
        test.expect(await replicaSets()).toEqual(before);
      },
      // With the others' instance id, it would claim the rollout of any whose worker is down.
      { settings: { SLUICE_NAMESPACES: '*', SLUICE_INSTANCE_ID: 'everywhere' } },
    ));
});

function plainRollout(name) {
  const labels = { app: name };
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Rollout',
    metadata: { name },
    spec: {
      replicas: 1,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          containers: [
            { name, image: `${name}:v1`, readinessProbe: { tcpSocket: { port: 8080 } } },
          ],
        },
      },
      strategy: { canary: {} },
    },
  };
}

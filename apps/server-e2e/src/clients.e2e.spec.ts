// Releases that are driven as deploy tools drive them, while requests flow.
import { ADMIN_TOKEN, builtFile, RealCluster } from '@sluice/lab-real';
import { Drill } from '@sluice/lab-real/testing';
import { seededRandom } from '@sluice/lab-world';
import { GraphQLClient } from 'graphql-request';
import { execFile } from 'node:child_process';
import { OpenAPIClientAxios } from 'openapi-client-axios';
import { afterAll, beforeAll, describe, it } from 'vitest';

const patience = { timeout: 180_000, interval: 250 };
const ONE_PAUSE = { spec: { strategy: { canary: { steps: [{ setWeight: 25 }, { pause: {} }] } } } };
const image = (tag) => `registry.example/shop:${tag}`;

let cluster;
beforeAll(async () => void (cluster = await RealCluster.start()));
afterAll(() => cluster?.stop());

async function drilled({ expect, annotate }, story) {
  const drill = await Drill.open(cluster, {});
  try {
    await drill.begin();
    await drill.play({ patch: ONE_PAUSE });
    const { id, server } = drill.sluice;
    const grants = ['deploy', 'approve'].map((role) => ({ role, namespace: id.namespace }));
    const { secret } = await (await drill.sluice.client()).issueToken({ name: 'ci', grants });
    await story({
      drill,
      id,
      url: await server.url,
      headers: { authorization: `Bearer ${secret}` },
    });
    await drill.judge.load.stop();
    expect([drill.judge.violations, drill.judge.load.firstDrop]).toEqual([[], undefined]);
    await annotate(`${drill.judge.load.counts.requests} requests, none dropped`);
  } finally {
    await drill.close();
  }
}

describe.concurrent('no request is dropped', () => {
  it('when a client generated from the OpenAPI document drives a release', (test) =>
    drilled(test, async ({ drill, id, url, headers }) => {
      const definition = await (await fetch(`${url}/openapi.json`)).json();
      const client = await new OpenAPIClientAxios({
        definition,
        axiosConfigDefaults: { baseURL: url, headers, proxy: false },
      }).init();
      const { version, revision } = (
        await client.setImage(id, { container: 'shop', image: image('v2') })
      ).data;
      await test.expect
        .poll(async () => (await client.rollout(id)).data.phase, patience)
        .toBe('Paused');
      await client.promote(id, { revision });
      await test.expect
        .poll(async () => (await client.outcome({ ...id, version })).data.outcome, patience)
        .toBe('promoted');
      await drill.play({ until: { phase: 'Healthy', traffic: { v2: 100 } } });
    }));

  it('when a stock GraphQL client does', (test) =>
    drilled(test, async ({ drill, id, url, headers }) => {
      const client = new GraphQLClient(`${url}/graphql`, { headers });
      const ask = async (kind, field, args, fields) =>
        (
          await client.request(
            `${kind} { it: ${field}(namespace: "${id.namespace}", name: "shop", ${args}) { ${fields} } }`,
          )
        ).it;
      const { version, revision } = await ask(
        'mutation',
        'setImage',
        `container: "shop", image: "${image('v2')}"`,
        'version revision',
      );
      await test.expect
        .poll(() => ask('query', 'rollout', '', 'phase'), patience)
        .toEqual({ phase: 'Paused' });
      await ask('mutation', 'promote', `revision: ${revision}`, 'result');
      await test.expect
        .poll(() => ask('query', 'outcome', `version: ${version}`, 'outcome'), patience)
        .toEqual({ outcome: 'promoted' });
      await drill.play({ until: { phase: 'Healthy', traffic: { v2: 100 } } });
    }));

  it('when 50 webhooks come during a canary, twice over and out of order', (test) =>
    drilled(test, async ({ drill, url, headers }) => {
      const annotations = {
        'sluice/image-repository': 'registry.example/shop',
        'sluice/image-semver': '^2',
      };
      await drill.play(
        { patch: { metadata: { annotations } }, deploy: '2.0.0' },
        { until: { traffic: { '2.0.0': 25 } } },
      );
      const random = seededRandom(50);
      const minors = Array.from({ length: 50 }, (_, n) => ({ minor: 1 + (n % 25), at: random() }));
      const statuses = await Promise.all(
        minors.map(async ({ minor, at }) => {
          await new Promise((resolve) => setTimeout(resolve, at * 15_000));
          const target = { repository: 'shop', tag: `2.${minor}.0` };
          const body = JSON.stringify({
            action: 'push',
            request: { host: 'registry.example' },
            target,
          });
          return (await fetch(`${url}/webhook?type=acr`, { method: 'POST', headers, body })).status;
        }),
      );
      test.expect(new Set(statuses)).toEqual(new Set([200]));
      await drill.play({ until: { phase: 'Paused', traffic: { '2.25.0': 25 } } }, 'promote');
      await drill.play({ until: { phase: 'Healthy', traffic: { '2.25.0': 100 } } });
    }));

  it('when pipelines wait for their own releases, and a hotfix passes a freeze', (test) =>
    drilled(test, async ({ drill, id, url }) => {
      const env = { SLUICE_SERVER: url, SLUICE_TOKEN: ADMIN_TOKEN };
      const sluice = (line) =>
        new Promise((resolve) =>
          execFile(
            process.execPath,
            [builtFile('cli.js'), '-n', id.namespace, ...line.split(' ')],
            { env },
            (error) => resolve(error?.code ?? 0),
          ),
        );
      const release = (tag, flags = '') =>
        sluice(`set image shop shop=${image(tag)} --wait${flags}`);
      const aborted = release('v2');
      await drill.play({ until: { written: 25 } });
      await sluice('freeze --all --reason sale');
      await drill.play('abort');
      test.expect(await aborted).toBe(3);
      const superseded = release('v3');
      await test.expect
        .poll(async () => (await drill.sluice.status()).revisions[0].role, patience)
        .toBe('waiting');
      await drill.play(
        { until: { pods: { v2: 0 } } },
        { hold: { for: 2000, neverStarted: ['v3'] } },
      );
      const promoted = release('v4', ' --override --reason hotfix');
      await drill.play({ until: { phase: 'Paused', traffic: { v4: 25 } } }, 'promote');
      test.expect([await superseded, await promoted]).toEqual([4, 0]);
    }));
});

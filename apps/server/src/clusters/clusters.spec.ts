import { makeTempFolder, NO_REAL_AWS, serveOnLoopback } from '@sluice/lab-real';
import { createHash, createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { readSettings } from '../settings';
import { connectClusters } from './connect';
import { fromAfar } from './remote-egress';

const folder = makeTempFolder('sluice-clusters');
beforeAll(() => Object.entries(NO_REAL_AWS).forEach(([name, value]) => vi.stubEnv(name, value)));
afterAll(() => {
  vi.unstubAllEnvs();
  folder.remove();
});

function saved(name, content) {
  writeFileSync(join(folder.path, name), JSON.stringify(content));
  return join(folder.path, name);
}
const read = (config, env = {}) =>
  readSettings({
    DATABASE_URL: 'postgres://db/sluice',
    KUBECONFIG: devNull,
    AWS_REGION: 'us-east-1',
    SLUICE_CONFIG: saved('config.yaml', config),
    ...env,
  });
const eu = { name: 'eu', kubeconfig: devNull, context: 'eu', namespaces: ['shop'] };
const role = (digit) => `arn:aws:iam::${String(digit).repeat(12)}:role/sluice`;

it.each([
  [{ clusters: [eu, eu] }, 'clusters: has a name twice'],
  [{ clusters: [{ ...eu, name: 'default' }] }, "clusters.0.name: is the name of the server's own"],
  [{ clusters: [{ ...eu, name: 'a:b' }] }, 'clusters.0.name: must be'],
  [{ clusters: [{ name: 'eu', namespaces: ['*'] }] }, 'clusters.0: needs kubeconfig or eks'],
  [{ clusters: [{ ...eu, context: undefined }] }, 'needs kubeconfig and context together'],
  [{ clusters: [{ ...eu, namespaces: undefined }] }, 'clusters.0.namespaces: must list'],
  [
    { notifications: [{ name: 'a', format: 'slack', url: 'http://127.0.0.1', clusters: ['ue'] }] },
    'notifications: there is no cluster ue',
  ],
])('refuses %j', (config, fault) => {
  expect(() => read(config)).toThrow(fault);
});

describe('a budget of calls to AWS', () => {
  const clusters = [
    { roleArn: role(1) },
    { roleArn: role(2) },
    { roleArn: role(2), region: 'eu-west-1' },
    { roleArn: `${role(2)}-too`, region: 'eu-west-1' },
    { roleArn: role(3), region: 'eu-west-1' },
  ].map((aws, n) => ({ ...eu, name: `c${n}`, aws }));
  /** For each cluster, the first that has its budget. */
  const sharing = (env) => {
    const budgets = read({ clusters }, env).clusters.map(({ budget }) => budget);
    return budgets.map((budget) => budgets.indexOf(budget));
  };

  it('is for one account and region', () => {
    expect(sharing({ AWS_ACCOUNT_ID: '1'.repeat(12) })).toEqual([0, 0, 2, 3, 3, 5]);
    expect(sharing({ AWS_ROLE_ARN: role(2) })).toEqual([0, 1, 0, 3, 3, 5]);
  });

  it("is shared with every role that may be in the server's own account", () => {
    expect(sharing({})).toEqual([0, 0, 0, 3, 3, 5]);
  });
});

it("signs in with the context that is named, and not with the file's current one", async () => {
  const seen = [];
  const server = await serveOnLoopback(
    createServer(({ url, headers }, response) => {
      seen.push(`${url.split('/')[1]} ${headers.authorization}`);
      response.end('{"items":[],"metadata":{}}');
    }),
  );
  onTestFinished(() => server.close());
  const names = ['us', 'eu'];
  const kubeconfig = saved('kubeconfig', {
    apiVersion: 'v1',
    clusters: names.map((name) => ({
      name,
      cluster: { server: `${server.url}/${name}`, 'insecure-skip-tls-verify': true },
    })),
    users: names.map((name) => ({ name, user: { token: name } })),
    contexts: names.map((name) => ({ name, context: { cluster: name, user: name } })),
    'current-context': 'us',
  });
  const entries = [
    { ...eu, kubeconfig },
    { ...eu, kubeconfig, name: 'asia', context: 'asia' },
  ];
  const clusters = connectClusters(read({ clusters: entries }), console);
  await clusters.require('eu').kube.now();
  await expect(clusters.require('asia').kube.now()).rejects.toThrow('has no context asia');
  expect([...new Set(seen)]).toEqual(['eu Bearer eu']);
});

it('assumes its role once, calls ELBv2 as that, and makes a token for EKS of it', async () => {
  const calls = [];
  const aws = await serveOnLoopback(
    createServer(async (request, response) => {
      const { Action, RoleArn, ExternalId } = Object.fromEntries(
        new URLSearchParams(await text(request)),
      );
      const [, key, region] = /Credential=(\w+)\/\d+\/([\w-]+)/.exec(request.headers.authorization);
      calls.push([Action, key, region, RoleArn, ExternalId].filter(Boolean).join(' '));
      const credentials = `<Credentials><AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>
        <SessionToken>a+b/c=</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>`;
      response.end(
        `<${Action}Response><${Action}Result>${credentials}</${Action}Result></${Action}Response>`,
      );
    }),
  );
  onTestFinished(() => aws.close());
  const entry = {
    name: 'eu',
    namespaces: ['*'],
    eks: { name: 'Prod_eu', endpoint: 'https://127.0.0.1:1', certificateAuthority: btoa('ca') },
    aws: { region: 'eu-west-1', roleArn: role(2), externalId: 'ours', endpoint: aws.url },
  };
  const { elbv2, source } = connectClusters(read({ clusters: [entry] }), console).require('eu');
  await elbv2.client.describeTargetGroups({});
  const token = await source.token();
  expect(calls).toEqual([
    `AssumeRole lab eu-west-1 ${role(2)} ours`,
    'DescribeTargetGroups ROLE eu-west-1',
  ]);

  expect(token).toMatch(/^k8s-aws-v1\.[\w-]+$/);
  const url = new URL(Buffer.from(token.split('.')[1], 'base64url').toString());
  const { 'X-Amz-Signature': signature, ...query } = Object.fromEntries(url.searchParams);
  const date = query['X-Amz-Date'];
  const scope = `${date.slice(0, 8)}/eu-west-1/sts/aws4_request`;
  expect(url.origin + url.pathname).toBe('https://sts.eu-west-1.amazonaws.com/');
  // aws-iam-authenticator refuses a token with any other parameter.
  expect(query).toEqual({
    Action: 'GetCallerIdentity',
    Version: '2011-06-15',
    'X-Amz-Algorithm': 'AWS4-HMAC-SHA256',
    'X-Amz-Credential': `ROLE/${scope}`,
    'X-Amz-Date': expect.stringMatching(/^\d{8}T\d{6}Z$/),
    'X-Amz-Expires': '60',
    'X-Amz-Security-Token': 'a+b/c=',
    'X-Amz-SignedHeaders': 'host;x-k8s-aws-id',
  });
  // As STS checks it, by Signature Version 4.
  const sha256 = (data) => createHash('sha256').update(data).digest('hex');
  const hmac = (key, data) => createHmac('sha256', key).update(data).digest();
  const sorted = Object.keys(query)
    .sort()
    .map((key) => `${key}=${encodeURIComponent(query[key])}`);
  const request = `GET\n/\n${sorted.join('&')}\nhost:${url.host}\nx-k8s-aws-id:Prod_eu\n\nhost;x-k8s-aws-id\n${sha256('')}`;
  const signed = `AWS4-HMAC-SHA256\n${date}\n${scope}\n${sha256(request)}`;
  expect(signature).toBe(hmac(scope.split('/').reduce(hmac, 'AWS4secret'), signed).toString('hex'));
});

it.each([
  ['prometheus', false],
  ['prometheus.monitoring.svc:9090', false],
  ['prometheus.monitoring.svc.cluster.local.', false],
  ['thanos-eu.monitoring.svc', true],
  ['prometheus.eu.example', true],
])("lets another cluster's analysis ask %s: %s", async (host, isSent) => {
  const send = vi.fn();
  const cluster = { name: 'eu', prometheusAddress: 'http://thanos-eu.monitoring.svc' };
  await fromAfar(send, cluster)({ url: new URL(`http://${host}/`) }).catch(() => undefined);
  expect(send).toHaveBeenCalledTimes(Number(isSent));
});

import { createHmac } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { SHOP, TestApi, WEBHOOK_SECRET } from '../testing/test-api';

let api;
let tests = 0;
beforeAll(async () => void (api = await TestApi.start()));
afterAll(() => api.stop());

const digest = (digit) => `sha256:${String(digit).repeat(64)}`;
const inQuery = { query: `&secret=${encodeURIComponent(WEBHOOK_SECRET)}` };
const inHeader = { headers: { authorization: WEBHOOK_SECRET } };
const signed = (event, payload, secret = WEBHOOK_SECRET) => ({
  headers: {
    'x-github-event': event,
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(JSON.stringify(payload)).digest('hex')}`,
  },
});

async function deliver(type, payload, { query = '', headers = {} } = inHeader) {
  const body = typeof payload === 'string' ? payload : JSON.stringify(payload);
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body,
  };
  const reply = await fetch(`${api.url}/webhook?type=${type}${query}`, request);
  return { status: reply.status, ...(await reply.json()) };
}

function following(repository, policy = { semver: '^2' }, tag = '2.4.0') {
  const annotations = Object.entries({ repository, ...policy }).map(
    ([key, value]) => `    sluice/image-${key}: "${value}"\n`,
  );
  const text = SHOP.replace('  annotations:\n', `  annotations:\n${annotations.join('')}`);
  return api.serving(
    `team-${++tests}`,
    text.replace('registry.example/shop:v1', `${repository}:${tag}`),
  );
}
const requested = async (id) => (await api.client().status(id)).revisions[0].images[0];

describe('each sender', () => {
  const version = {
    version: digest(1),
    container_metadata: { tag: { name: '2.4.1', digest: digest(1) } },
  };
  const published = {
    name: 'till',
    package_type: 'CONTAINER',
    owner: { login: 'Acme' },
    package_version: version,
  };
  const github = { action: 'published', package: published };
  const resources = [
    { tag: '2.4.1', digest: digest(1), resource_url: 'hub.example.test:8443/shop/till:2.4.1' },
  ];
  const ecrPush = {
    'action-type': 'PUSH',
    result: 'SUCCESS',
    'repository-name': 'native',
    'image-tag': '2.4.1',
  };
  const harborEvent = (path, type = 'harbor.artifact.pushed') => ({
    specversion: '1.0',
    type,
    source: '/projects/1/webhook/policies/3',
    time: '2026-01-02T03:04:05Z',
    data: { resources, repository: { repo_full_name: path } },
  });
  const asCloudEvent = {
    headers: { ...inHeader.headers, 'content-type': 'application/cloudevents+json' },
  };
  const replication = (more = {}) => ({
    account: '444455556666',
    region: 'us-east-1',
    detail: {
      ...ecrPush,
      'action-type': 'REPLICATE',
      'source-account': '111122223333',
      'source-region': 'eu-west-1',
      ...more,
    },
  });
  const helm = [
    { name: 'image.name', value: 'helm.example/till' },
    { name: 'image.tag', value: '2.4.1' },
  ];

  it.each([
    [
      'docker.io',
      'acme/till',
      { push_data: { tag: '2.4.1' }, repository: { repo_name: 'acme/till' } },
      inQuery,
    ],
    ['ghcr.io', 'ghcr.io/acme/till', github, signed('package', github)],
    [
      'quay.io',
      'quay.io/acme/till',
      { repository: 'acme/till', updated_tags: ['latest', '2.4', '2.4.1'] },
      inQuery,
    ],
    [
      'harbor',
      'hub.example.test:8443/shop/till',
      {
        type: 'PUSH_ARTIFACT',
        event_data: { resources, repository: { repo_full_name: 'shop/till' } },
      },
      inHeader,
    ],
    ['harbor', 'hub.example.test:8443/shop/a', harborEvent('shop/a'), asCloudEvent],
    ['cloudevents', 'hub.example.test:8443/shop/b', harborEvent('shop/b'), asCloudEvent],
    ['ecr', '444455556666.dkr.ecr.us-east-1.amazonaws.com/native', replication(), inHeader],
    [
      'acr',
      'acme.azurecr.io/till',
      {
        action: 'push',
        target: { repository: 'till', tag: '2.4.1' },
        request: { host: 'acme.azurecr.io' },
      },
      inHeader,
    ],
    [
      'aliyun-acr',
      'registry.cn-beijing.aliyuncs.com/acme/till',
      {
        push_data: { tag: '2.4.1' },
        repository: { repo_full_name: 'acme/till', region: 'cn-beijing' },
      },
      inQuery,
    ],
    [
      'cloudevents',
      '111122223333.dkr.ecr.eu-west-1.amazonaws.com/till',
      {
        specversion: '1.0',
        type: 'com.amazon.ecr.image.push',
        source: 'urn:aws:ecr:eu-west-1:111122223333:repository/till',
        subject: 'till:2.4.1',
      },
      {
        headers: {
          'x-webhook-secret': WEBHOOK_SECRET,
          'content-type': 'application/cloudevents+json',
        },
      },
    ],
    [
      'ecr',
      '111122223333.dkr.ecr.eu-west-1.amazonaws.com/native',
      { account: '111122223333', region: 'eu-west-1', detail: ecrPush },
      inHeader,
    ],
    [
      'argocd',
      'kustomize.example/till',
      { kustomizeImages: ['till=kustomize.example/till:2.4.1'] },
      inHeader,
    ],
    [
      'argocd',
      'helm.example/till',
      { helmParameters: helm },
      { headers: { authorization: `Bearer ${WEBHOOK_SECRET}` } },
    ],
  ])('%s releases %s', async (type, repository, payload, credentials) => {
    const id = await following(repository);
    expect(
      (
        await deliver(type, payload, {
          query: '&secret=wrong',
          ...signed('package', payload, 'wrong'),
        })
      ).status,
    ).toBe(401);
    const { matches } = await deliver(type, payload, credentials);
    expect(matches[0]).toMatchObject({ ...id, result: 'accepted', revision: 2 });
    expect(await requested(id)).toBe(`${repository}:2.4.1`);
    expect((await api.log.read(`${id.namespace}/shop`, 0)).events.at(-1).origin).toEqual({
      actor: `${type} (webhook)`,
      source: 'webhook',
    });
  });

  it.each([
    ['harbor', harborEvent('shop/a', 'harbor.artifact.pulled')],
    ['cloudevents', harborEvent('shop/b', 'harbor.artifact.deleted')],
    ['ecr', replication({ result: 'FAILED' })],
    ['ecr', replication({ 'action-type': 'REPLICATE_DELETE' })],
  ])('%s ignores an event that brings no image', async (type, payload) => {
    expect(await deliver(type, payload)).toMatchObject({
      message: expect.stringContaining('the event is not a'),
      matches: [],
    });
  });

  it('is in the log even when nothing matches, without its Helm values', async () => {
    expect(await deliver('ghcr.io', { zen: 'hi' }, signed('ping', { zen: 'hi' }))).toMatchObject({
      status: 200,
      matches: [],
    });
    await deliver('argocd', { helmParameters: [{ name: 'db', value: 'root:hunter2' }] });
    const events = await api.log.feed(0, 10_000);
    expect(events.slice(-2).map(({ type }) => type)).toEqual(['WebhookIgnored', 'WebhookIgnored']);
    expect(JSON.stringify(events)).not.toMatch(/hunter2|"root"/);
  });

  it.each([
    ['nexus', {}, 400],
    ['acr', '{', 400],
    [
      'acr',
      { action: 'push', target: { repository: 'A B', tag: '1' }, request: { host: 'h.io' } },
      400,
    ],
    ['acr', JSON.stringify('x'.repeat(2 ** 20)), 413],
  ])('%s is refused a bad delivery', async (type, payload, status) => {
    expect((await deliver(type, payload)).status).toBe(status);
  });
});

describe('an image policy', () => {
  const push = async (repository, tag, more = {}) => {
    const target = { repository, tag, digest: more.digest };
    const { matches } = await deliver('acr', {
      action: 'push',
      request: { host: 'r.example' },
      target,
      timestamp: more.at,
    });
    return matches[0].result === 'accepted'
      ? 'released'
      : matches[0].message.split('is not released: ')[1];
  };

  it('starts nothing but a higher version', async () => {
    const id = await following('r.example/a', {
      semver: '>=2.0.0, <3',
      'allow-tags': 'regexp:^[v0-9s]',
      'ignore-tags': '2.9.*, nightly',
    });
    for (const [tag, verdict] of [
      ['2.10.0', 'released'],
      ['2.10.0', 'the rollout has had it already'],
      ['v2.10', 'the rollout has had it already'],
      ['2.5.0', 'the rollout has had 2.10.0, which is higher'],
      ['3.0.0', 'it is outside >=2.0.0 <3'],
      ['2.11.0-rc1', 'it is outside >=2.0.0 <3'],
      ['2.9.9', 'its tag is among those ignored'],
      ['latest', 'its tag is not among those allowed'],
      [
        `${digest(1).replace(':', '-')}.sig`,
        'it is a signature or another artifact, and not an image',
      ],
      [digest(1), 'it has no tag'],
    ]) {
      expect(await push('a', tag), tag).toBe(verdict);
    }
    expect(await requested(id)).toBe('r.example/a:2.10.0');
  });

  it('does not try an aborted or undone image again', async () => {
    const id = await following('r.example/b');
    await push('b', '2.5.0');
    await api.client().command(id, 'abort', {});
    expect(await push('b', '2.5.0')).toMatch('had it already');
    await push('b', '2.6.0');
    await api.client().command(id, 'undo', { toRevision: 1 });
    expect(await push('b', '2.6.0')).toMatch('had it already');
  });

  it('finds a rollout by its present policy, whatever else its event says', async () => {
    const id = await following('r.example/before');
    const text = SHOP.replace('registry.example/shop:v1', 'r.example/after:2.4.0').replace(
      '  annotations:\n',
      '$&    sluice/image-repository: r.example/after\n    sluice/image-semver: ^2\n',
    );
    const reason = 'a NUL \0 and "repository":"r.example/decoy';
    const manifests = [{ file: 'shop.yaml', text }];
    await api.client().apply({ namespace: id.namespace, manifests, reason });
    expect(await push('after', '2.5.0')).toBe('released');
    const former = {
      action: 'push',
      request: { host: 'r.example' },
      target: { repository: 'before', tag: '2.6.0' },
    };
    expect((await deliver('acr', former)).matches).toEqual([]);
    expect(await requested(id)).toBe('r.example/after:2.5.0');
  });

  it("follows a tag's digest, and knows a late delivery by its time", async () => {
    const id = await following('r.example/c', { digest: 'main' }, 'main');
    const pushed = (digit, minute) =>
      push('c', 'main', { digest: digest(digit), at: `2020-01-01T00:0${minute}:00Z` });
    expect([
      await pushed(2, 2),
      await pushed(1, 1),
      await pushed(2, 2),
      await pushed(3, 3),
    ]).toEqual([
      'released',
      'a later push has been delivered before it',
      'the rollout has had it already',
      'released',
    ]);
    expect(await requested(id)).toBe(`r.example/c:main@${digest(3)}`);
    const unknownTime = { digest: digest(4), at: '0001-01-01T00:00:00Z' };
    expect(await push('c', 'main', unknownTime)).toBe('released');
  });
});

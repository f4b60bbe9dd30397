// The Helm chart, with the real helm and a real API server. No kubelet runs its pods.
import { defaultRecordPlace, FINALIZER } from '@sluice/kubernetes';
import { findBinaries, HELM, makeTempFolder, startControlPlane } from '@sluice/lab-real';
import { PERMISSIONS } from '@sluice/routers';
import { SHADOW_PERMISSIONS } from '@sluice/shadow';
import { execFile } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { readSettings } from '../../server/src/settings';

const CHART = join(import.meta.dirname, '../../../deploy/helm/sluice');
const patience = { timeout: 60_000, interval: 100 };
const LEAST = {
  image: { repository: 'registry.example/sluice' },
  namespaces: ['shop', '1234'],
  database: { secret: 'database' },
};
const issuer = { issuer: 'https://login.example.com', audience: 'sluice', rules: [] };
const MOST = {
  ...LEAST,
  image: { ...LEAST.image, tag: 'v1', pullSecrets: ['registry'] },
  redis: { secret: 'redis' },
  adminToken: { secret: 'admin' },
  aws: { region: 'eu-west-1', roleArn: 'arn:aws:iam::111122223333:role/sluice' },
  config: { oidc: [issuer] },
  env: [{ name: 'SLUICE_RATE_LIMIT', value: '7' }],
  envFrom: [{ secretRef: { name: 'webhooks' } }],
  volumes: [{ name: 'ca', configMap: { name: 'ca' } }],
  volumeMounts: [{ name: 'ca', mountPath: '/etc/ca' }],
};
const SECRETS = {
  'database/url': 'postgres://db.example/sluice',
  'redis/url': 'redis://redis.example',
  'admin/token': 't'.repeat(32),
};

const folder = makeTempFolder('sluice-helm');
let plane;
let program;
beforeAll(async () => {
  ({ helm: program } = await findBinaries(HELM));
  plane = await startControlPlane({ kinds: [] });
});
afterAll(async () => {
  await plane?.stop();
  folder.remove();
});

function saved(name, text) {
  writeFileSync(join(folder.path, name), text);
  return join(folder.path, name);
}

async function helm(words, values) {
  const given = values ? [CHART, '--values', saved('values.json', JSON.stringify(values))] : [];
  const env = { HOME: folder.path, KUBECONFIG: plane.kubeconfig };
  const args = [...words.split(' '), ...given, '--namespace', 'sluice'];
  return (await promisify(execFile)(program, args, { env })).stdout;
}

async function render(values) {
  const text = await helm('template sluice --kube-version 1.30.0', values);
  return parseAllDocuments(text).map((document) => document.toJS());
}

/** Each right that the rendered bindings give, as "where verb group resource name". */
function rightsIn(objects) {
  const roles = objects.filter(({ kind }) => kind.endsWith('Role'));
  return objects
    .filter(({ kind }) => kind.endsWith('RoleBinding'))
    .flatMap(({ metadata: { namespace = '*' }, roleRef }) =>
      roles
        .find(({ metadata }) => metadata.name === roleRef.name)
        .rules.flatMap(({ apiGroups, resources, verbs, resourceNames = ['*'] }) =>
          product([namespace], verbs, apiGroups, resources, resourceNames),
        ),
    )
    .sort();
}

function product(first, ...rest) {
  if (rest.length === 0) return first;
  return first.flatMap((word) => product(...rest).map((words) => `${word} ${words}`));
}

describe('the chart', () => {
  it('passes helm lint', async () => {
    expect(await helm('lint --strict --kube-version 1.30.0', MOST)).toContain('0 chart(s) failed');
  });

  it("takes the manual's values, and makes the objects that it names", async () => {
    const page = readFileSync(join(CHART, '../../../docs/install.md'), 'utf8');
    const values = parse(/```yaml\n(.*?) *```/s.exec(page)[1]);
    const objects = await render(values);
    const names = objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);
    expect(names).toEqual(expect.arrayContaining(['Deployment/sluice-worker', 'Service/sluice']));
    expect(objects.find(({ kind }) => kind === 'ServiceAccount').metadata).toMatchObject({
      name: 'sluice',
      annotations: { 'eks.amazonaws.com/role-arn': values.aws.roleArn },
    });
  });

  it("has the package's version", () => {
    const { version } = JSON.parse(readFileSync(join(CHART, '../../../package.json'), 'utf8'));
    const chart = parse(readFileSync(join(CHART, 'Chart.yaml'), 'utf8'));
    expect(chart).toMatchObject({ version, appVersion: version });
  });

  it.for([[LEAST.namespaces], [['*']]])(
    'grants what the code needs in %j, and no more',
    async ([namespaces]) => {
      const needed = PERMISSIONS.flatMap(
        ({ scope, verbs, group, resource, subresource, name: only }) => {
          const path = subresource ? `${resource}/${subresource}` : resource;
          const places = { cluster: ['*'], namespace: namespaces }[scope] ?? ['sluice'];
          const name = scope === 'record' ? 'sluice-record-sluice' : (only ?? '*');
          return product(places, verbs, [group], [path], [name]);
        },
      );
      expect(rightsIn(await render({ ...LEAST, namespaces }))).toEqual(needed.sort());
    },
  );

  it('gives a cluster that is served from another the rights and the webhook, and no pods', async () => {
    const admission = { url: 'https://sluice.example/sync/eu', caBundle: btoa('a certificate') };
    const remote = { enabled: true, group: 'sluice', admission };
    const objects = await render({ namespaces: LEAST.namespaces, remote });
    const all = (wanted) => objects.filter(({ kind }) => kind.endsWith(wanted));
    const withoutRecord = rightsIn(await render(LEAST)).filter(
      (right) => !right.startsWith('sluice '),
    );
    expect(rightsIn(objects)).toEqual(withoutRecord);
    for (const { subjects } of all('RoleBinding'))
      expect(subjects.at(-1)).toMatchObject({ kind: 'Group', name: 'sluice' });
    expect(all('WebhookConfiguration')).toMatchObject([
      {
        webhooks: [{ clientConfig: admission, failurePolicy: 'Ignore', rules: expect.any(Array) }],
      },
    ]);
    expect(['Deployment', 'Service', 'Secret', 'ConfigMap'].flatMap(all)).toEqual([]);
  });

  it('in shadow mode, grants no write verb, and runs no worker and no webhook', async () => {
    const objects = await render({ ...LEAST, shadow: { enabled: true } });
    const needed = SHADOW_PERMISSIONS.flatMap(({ verbs, group, resource }) =>
      product(['*'], verbs, [group], [resource], ['*']),
    );
    expect(rightsIn(objects)).toEqual(needed.sort());
    const verbs = objects.flatMap(({ rules = [] }) => rules.flatMap((rule) => rule.verbs));
    expect(new Set(verbs)).toEqual(new Set(['list', 'watch']));
    expect(objects.map(({ kind }) => kind).sort()).toEqual([
      'ClusterRole',
      'ClusterRoleBinding',
      'ConfigMap',
      'Deployment',
      'PodDisruptionBudget',
      'Service',
      'ServiceAccount',
    ]);
    const [{ env }] = objects.find(({ kind }) => kind === 'Deployment').spec.template.spec
      .containers;
    expect(env).toContainEqual({ name: 'SLUICE_SHADOW', value: 'true' });
    expect(JSON.stringify(objects)).not.toMatch(/admission/i);
  });

  it.for([
    [{ namespaces: [] }, 'namespaces'],
    [{ namespaces: ['*', 'shop'] }, 'namespaces'],
    [{ database: { secret: '' } }, 'database.secret'],
    [{ image: { repository: '' } }, 'image.repository'],
    [{ workers: { replicas: 3 } }, 'workers'],
  ])('refuses %j by name', async ([change, name]) => {
    await expect(render({ ...LEAST, ...change })).rejects.toThrow(RegExp(`schema.*${name}`, 's'));
  });

  it('gives each role settings that the server takes', async () => {
    const objects = await render(MOST);
    const { data } = objects.find(({ kind }) => kind === 'ConfigMap');
    const settingsOf = (name) => {
      const { spec } = objects.find((o) => o.kind === 'Deployment' && o.metadata.name === name);
      const env = spec.template.spec.containers[0].env.map(({ name, value, valueFrom }) => {
        const source = valueFrom?.secretKeyRef;
        return [name, source ? SECRETS[`${source.name}/${source.key}`] : value];
      });
      const SLUICE_CONFIG = saved('config.yaml', data['config.yaml']);
      return readSettings({ ...Object.fromEntries(env), SLUICE_CONFIG });
    };
    const common = {
      clusters: [{ name: 'default', namespaces: MOST.namespaces }],
      oidc: [issuer],
      DATABASE_URL: SECRETS['database/url'],
      REDIS_URL: SECRETS['redis/url'],
      AWS_REGION: 'eu-west-1',
      SLUICE_HOST: '::',
      SLUICE_PORT: 7466,
      SLUICE_METRICS_HOST: '::',
      SLUICE_METRICS_PORT: 8090,
      subscriptions: { namespace: 'argo-rollouts', selfService: false },
      SLUICE_RATE_LIMIT: 7,
      recordPlace: { namespace: 'sluice', name: 'sluice-record-sluice' },
    };
    const [api, worker] = [settingsOf('sluice-api'), settingsOf('sluice-worker')];
    expect(api).toMatchObject({ ...common, SLUICE_ROLES: ['api'] });
    expect(worker).toMatchObject({ ...common, SLUICE_ROLES: ['worker'] });
    expect(api.SLUICE_ADMIN_TOKEN).toBe(SECRETS['admin/token']);
    expect(worker.SLUICE_ADMIN_TOKEN).toBeUndefined();
  });

  it('gives the Service an address in each family that the cluster has', async () => {
    const { spec } = (await render(LEAST)).find(({ kind }) => kind === 'Service');
    expect(spec.ipFamilyPolicy).toBe('PreferDualStack');
  });

  it('registers a webhook that fails open, and trusts the certificate of its pods', async () => {
    const objects = await render(LEAST);
    const find = (kind) => objects.find((each) => each.kind === kind);
    const caBundle = find('Secret').data['tls.crt'];
    for (const { failurePolicy, clientConfig } of find('MutatingWebhookConfiguration').webhooks) {
      expect([failurePolicy, clientConfig.caBundle]).toEqual(['Ignore', caBundle]);
      const host = `${clientConfig.service.name}.sluice.svc`;
      expect(new X509Certificate(atob(caBundle)).checkHost(host)).toBe(host);
    }
  });

  it.for(['eu-1', 'EU_1'])('gives the instance %s a record of its own', async (value) => {
    const objects = await render({ ...LEAST, env: [{ name: 'SLUICE_INSTANCE_ID', value }] });
    const { name } = defaultRecordPlace(value);
    expect(rightsIn(objects)).toContain(`sluice patch  configmaps ${name}`);
    for (const { spec } of objects.filter(({ kind }) => kind === 'Deployment')) {
      const setting = { name: 'SLUICE_RECORD', value: `sluice/${name}` };
      expect(spec.template.spec.containers[0].env).toContainEqual(setting);
    }
  });

  it('offers the alert rules, a PodMonitor, and definitions that outlive it', async () => {
    const on = { enabled: true, labels: { release: 'prometheus' } };
    const optional = { podMonitor: on, prometheusRule: on, crds: { enabled: true } };
    const objects = await render({ ...LEAST, ...optional });
    const all = (wanted) => objects.filter(({ kind }) => kind === wanted);
    const file = (name) =>
      parseAllDocuments(readFileSync(join(CHART, 'files', name), 'utf8')).map((d) => d.toJS());

    expect(all('PrometheusRule').map(({ spec }) => spec)).toEqual(file('alerts.yaml'));
    expect(all('PrometheusRule')[0].metadata.labels).toMatchObject(on.labels);
    for (const { spec } of all('Deployment'))
      expect(spec.template.metadata.labels).toMatchObject(
        all('PodMonitor')[0].spec.selector.matchLabels,
      );
    const scraped = all('PodMonitor')[0].spec.podMetricsEndpoints;
    expect(scraped[1]).toMatchObject({
      honorLabels: true,
      relabelings: [{ targetLabel: 'job', replacement: 'argo-rollouts-metrics' }],
    });
    for (const { spec } of all('Deployment'))
      expect(spec.template.spec.containers[0].ports).toMatchObject({
        0: { name: scraped[0].port },
        1: { name: scraped[1].port, containerPort: 8090 },
      });
    const kept = { annotations: { 'helm.sh/resource-policy': 'keep' } };
    expect(all('CustomResourceDefinition')).toEqual(
      file('crds.yaml').map((each) => ({ ...each, metadata: { ...each.metadata, ...kept } })),
    );
  });

  it('installs, and its pods are admitted where only restricted ones are', async () => {
    const { kube } = plane;
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    for (const name of ['sluice', ...LEAST.namespaces])
      await kube.create('Namespace', { metadata: { name, labels } });
    const mayReadSecrets = async (namespace) => {
      const spec = {
        user: 'system:serviceaccount:sluice:sluice',
        resourceAttributes: { namespace, verb: 'get', resource: 'secrets' },
      };
      const reviews = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
      return JSON.parse(await plane.call(reviews, { spec })).status.allowed;
    };
    const selected = async (labels) =>
      (await kube.list('Pod', 'sluice', labels))
        .map(({ metadata }) => metadata.name.split('-')[1])
        .join();

    await helm('install sluice', MOST);
    await expect.poll(() => selected({}), patience).toBe('api,api,worker,worker');
    const { spec } = await kube.get('Service', 'sluice', 'sluice');
    expect(await selected(spec.selector)).toBe('api,api');
    const budget = await kube.get('PodDisruptionBudget', 'sluice', 'sluice-worker');
    expect(await selected(budget.spec.selector.matchLabels)).toBe('worker,worker');
    await expect.poll(() => mayReadSecrets('shop'), patience).toBe(true);
    expect(await mayReadSecrets('sluice')).toBe(false);

    await helm('upgrade sluice', { ...LEAST, namespaces: ['1234'] });
    await expect.poll(() => mayReadSecrets('shop'), patience).toBe(false);

    // In a namespace that is being deleted, its rights last until its finalizers are off.
    const metadata = { namespace: '1234', name: 'shop', finalizers: [FINALIZER] };
    await kube.create('Rollout', { metadata, spec: {} });
    await kube.delete('Namespace', '', '1234');
    const namespace = async () => JSON.stringify(await kube.get('Namespace', '', '1234'));
    await expect.poll(namespace, patience).toContain('Sluice has yet to take its finalizer off');
    expect(await mayReadSecrets('1234')).toBe(true);
    await kube.patch('Rollout', '1234', 'shop', { metadata: { finalizers: null } });
    await expect.poll(() => mayReadSecrets('1234'), patience).toBe(false);
  });
});

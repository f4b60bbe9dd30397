import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import {
  BinariesUnavailable,
  findBinaries,
  findOnPath,
  KUSTOMIZE,
  VALKEY,
  type BinariesOptions,
} from '../cluster/binaries';
import type { ControlPlane } from '../cluster/control-plane';
import { standInDefinition } from '../cluster/crds';
import { flags, LabProcess, makeTempFolder } from '../cluster/processes';
import type { Defer } from '../cluster/teardown';
import { startValkey } from '../cluster/valkey';
import { answersOk, nextPort } from './peer';

export const ARGO_CD_NAMESPACE = 'argocd';
const GROUP = { group: 'argoproj.io', versions: ['v1alpha1'], hasStatusSubresource: false };
export const ARGO_CD_API = `/apis/argoproj.io/v1alpha1/namespaces/${ARGO_CD_NAMESPACE}`;

export interface ArgoCd {
  /** A GET, or a POST of `body`, under /api/v1/applications. */
  call(path: string, body?: object): Promise<unknown>;
  /** Starts one more of its components, with the same settings. */
  run(component: string, args: Parameters<typeof flags>[0]): LabProcess;
  readonly repoServer: string;
}

export async function findArgoCd(
  options: BinariesOptions = {},
): Promise<Record<'argocd' | 'git' | 'kustomize', string>> {
  const own = findOnPath(['argocd', 'git']);
  if (!own) throw new BinariesUnavailable('argocd and git are not both on PATH');
  await findBinaries(VALKEY, options);
  return { ...own, ...(await findBinaries(KUSTOMIZE, options)) };
}

/** Argo CD's repo server, application controller and API server, with the settings that it ships with. */
export async function startArgoCd(plane: ControlPlane, defer: Defer): Promise<ArgoCd> {
  const { argocd, git, kustomize } = await findArgoCd();
  await install(plane);
  const valkey = await startValkey();
  defer(() => valkey.stop());
  const home = makeTempFolder('sluice-argocd');
  defer(() => home.remove());
  const env = {
    // It runs the scripts that come with it by name.
    PATH: [argocd, git, kustomize].map((program) => dirname(program)).join(':'),
    HOME: home.path,
    TMPDIR: home.path,
    KUBECONFIG: plane.kubeconfigFor(ARGO_CD_NAMESPACE),
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_ASK_PASS_SOCK: `${home.path}/ask-pass`,
    ARGOCD_LOG_LEVEL: 'warn',
    REDIS_SERVER: new URL(valkey.url).host,
  };
  const run: ArgoCd['run'] = (component, args) => {
    const name = `argocd-${component}`;
    const process = new LabProcess(name, argocd, flags({ ...args, loglevel: 'warn' }), {
      env: { ...env, ARGOCD_BINARY_NAME: name },
    });
    defer(() => process.stop());
    return process;
  };
  const [repo, repoMetrics, metrics, api, apiMetrics] = [
    nextPort(),
    nextPort(),
    nextPort(),
    nextPort(),
    nextPort(),
  ];
  const loopback = { address: '127.0.0.1', 'metrics-address': '127.0.0.1' };
  const repoServer = `127.0.0.1:${repo}`;
  const client = { 'repo-server': repoServer, 'repo-server-plaintext': true };
  const renderer = run('repo-server', {
    ...loopback,
    port: repo,
    'metrics-port': repoMetrics,
    'disable-tls': true,
    'client-ca-path': '',
  });
  const server = run('server', {
    ...loopback,
    ...client,
    port: api,
    'metrics-port': apiMetrics,
    insecure: true,
    'disable-auth': true,
  });
  await renderer.ready(() => answersOk(`http://127.0.0.1:${repoMetrics}/healthz`));
  await server.ready(() => answersOk(`http://127.0.0.1:${api}/healthz`));
  const controller = run('application-controller', { ...client, 'metrics-port': metrics });
  await controller.ready(() => answersOk(`http://127.0.0.1:${metrics}/healthz`));
  return {
    run,
    repoServer,
    async call(path, body) {
      controller.assertRunning();
      const sent = body && {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(body),
      };
      const reply = await fetch(`http://127.0.0.1:${api}/api/v1/applications${path}`, sent);
      if (!reply.ok) throw new Error(`Argo CD answers ${await reply.text()}`);
      return reply.json();
    },
  };
}

async function install(plane: ControlPlane): Promise<void> {
  const { kube } = plane;
  await plane.define(
    ['Application', 'AppProject', 'ApplicationSet'].map((kind) =>
      standInDefinition({ ...GROUP, kind }),
    ),
  );
  await kube.create('Namespace', { metadata: { name: ARGO_CD_NAMESPACE } });
  const named = (
    name: string,
  ): { namespace: string; name: string; labels: Record<string, string> } => ({
    namespace: ARGO_CD_NAMESPACE,
    name,
    labels: { 'app.kubernetes.io/part-of': 'argocd' },
  });
  for (const name of ['argocd-cm', 'argocd-rbac-cm'])
    await kube.create('ConfigMap', { metadata: named(name) });
  await kube.create('Secret', {
    metadata: named('argocd-secret'),
    stringData: { 'server.secretkey': randomUUID() },
  });
  const everything = { group: '*', kind: '*' };
  await plane.call(`${ARGO_CD_API}/appprojects`, {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: { name: 'default' },
    spec: {
      sourceRepos: ['*'],
      destinations: [{ server: '*', namespace: '*' }],
      clusterResourceWhitelist: [everything],
    },
  });
}

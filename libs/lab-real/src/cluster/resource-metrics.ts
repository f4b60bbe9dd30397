import type { Pod } from '@sluice/kubernetes';
import { isReady } from '@sluice/lab-world';
import { createServer } from 'node:https';
import type { ControlPlane } from './control-plane';
import { closeServer, listenOnLoopback } from './processes';

const [GROUP, VERSION] = ['metrics.k8s.io', 'v1beta1'];
const apiVersion = `${GROUP}/${VERSION}`;
const PODS = /\/namespaces\/[\w-]+\/pods$/;

/**
 * A stand-in for metrics-server, which Kubernetes' own autoscaler reads: each container of a ready
 * pod uses what `usage` says. Resolves to the function that stops it.
 */
export async function serveResourceMetrics(
  plane: ControlPlane,
  usage: () => Readonly<Record<string, string>>,
): Promise<() => Promise<void>> {
  async function answer({ pathname, search }: URL): Promise<object | undefined> {
    if (pathname === `/apis/${apiVersion}`) {
      const resources = [
        { name: 'pods', singularName: '', namespaced: true, kind: 'PodMetrics', verbs: ['list'] },
      ];
      return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: apiVersion, resources };
    }
    const [path] = PODS.exec(pathname) ?? [];
    if (!path) return undefined;
    const pods = JSON.parse(await plane.call(`/api/v1${path}${search}`)) as { items: Pod[] };
    const items = pods.items.filter(isReady).map(({ metadata: { name, namespace }, spec }) => ({
      metadata: { name, namespace },
      timestamp: new Date().toISOString(),
      window: '1s',
      containers: spec.containers.map((container) => ({ name: container.name, usage: usage() })),
    }));
    return { kind: 'PodMetricsList', apiVersion, metadata: {}, items };
  }

  const server = createServer(plane.loopbackTls(), ({ url = '/' }, response) => {
    answer(new URL(url, 'https://localhost')).then(
      (body) =>
        response
          .writeHead(body ? 200 : 404, { 'content-type': 'application/json' })
          .end(JSON.stringify(body)),
      () => response.writeHead(500).end(),
    );
  });
  const service = { namespace: 'default', name: 'metrics' };
  const port = await listenOnLoopback(server);
  await plane.kube.create('Service', {
    metadata: service,
    spec: { type: 'ExternalName', externalName: 'localhost' },
  });
  await plane.call('/apis/apiregistration.k8s.io/v1/apiservices', {
    metadata: { name: `${VERSION}.${GROUP}` },
    spec: {
      group: GROUP,
      version: VERSION,
      service: { ...service, port },
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
    },
  });
  return () => closeServer(server);
}

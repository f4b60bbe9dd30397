// The two clusters that a benchmark can run on, with a namespace for each rollout.
import type { KindName, KubeClient, KubeObject, WatchListener } from '@sluice/kubernetes';
import { makeTempFolder, RealCluster, serveOnLoopback } from '@sluice/lab-real';
import { ApiServer, HttpApi, memoryKube, runControllers } from '@sluice/lab-rehearsal';
import { entry, wallClock, World, type Account } from '@sluice/lab-world';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface BenchCluster {
  readonly kubeconfig: string;
  openWorld(account: Account): Promise<World>;
  /** The model's API server. */
  readonly api?: ApiServer;
  /** How many writes the controller has asked for, where that can be counted. */
  writes?(): number;
  /** The same for the bytes that it has been sent. */
  bytesRead?(): number;
  close(): Promise<void>;
}

export async function realCluster(): Promise<BenchCluster> {
  const cluster = await RealCluster.start({ databases: false });
  const { kube, stop } = sharingWatches(cluster.plane.kube);
  return {
    kubeconfig: cluster.plane.kubeconfig,
    openWorld: (account) => cluster.openWorld(kube, { account }),
    close: () => (stop(), cluster.stop()),
  };
}

export async function modelCluster(): Promise<BenchCluster> {
  const api = new ApiServer(wallClock);
  const worlds = new Map<string, World>();
  api.admitPod = (pod) => worlds.get(pod.metadata.namespace ?? '')?.admit(pod) ?? pod;
  const http = new HttpApi(api);
  const { url: server, close } = await serveOnLoopback(http.server);
  const folder = makeTempFolder('sluice-model');
  const kubeconfig = join(folder.path, 'kubeconfig');
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      clusters: [{ name: 'model', cluster: { server, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'admin', user: {} }],
      contexts: [{ name: 'model', context: { cluster: 'model', user: 'admin' } }],
      'current-context': 'model',
    }),
  );
  return {
    kubeconfig,
    api,
    writes: () => http.writes,
    bytesRead: () => http.bytesSent,
    async openWorld(account) {
      const world = new World(memoryKube(api), wallClock, `lab-${worlds.size + 1}`, { account });
      worlds.set(world.namespace, world);
      runControllers(api, world);
      return world;
    },
    async close() {
      worlds.forEach((world) => world.stop());
      await close();
      folder.remove();
    },
  };
}

/** One watch of each kind for all worlds. Each begins in an empty namespace, so it misses nothing. */
function sharingWatches(client: KubeClient): { kube: KubeClient; stop(): void } {
  const kinds = new Map<KindName, Map<string, WatchListener<KindName>>>();
  const stops: (() => void)[] = [];
  const listenersFor = (kind: KindName): Map<string, WatchListener<KindName>> =>
    entry(kinds, kind, () => {
      const listeners = new Map<string, WatchListener<KindName>>();
      stops.push(
        client.watch(kind, {}, (change, object) =>
          listeners.get((object as KubeObject).metadata.namespace ?? '')?.(change, object),
        ),
      );
      return listeners;
    });
  const watch: KubeClient['watch'] = (kind, { namespace = '' }, listener) => {
    const listeners = listenersFor(kind).set(namespace, listener as WatchListener<KindName>);
    return () => listeners.delete(namespace);
  };
  return {
    kube: Object.assign(Object.create(client) as KubeClient, { watch }),
    stop: () => stops.forEach((stop) => stop()),
  };
}

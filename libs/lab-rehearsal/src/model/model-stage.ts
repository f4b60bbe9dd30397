import {
  type Account,
  type Answer,
  type Call,
  podStatus,
  type Random,
  ROUTE_NAMESPACE,
  routeCall,
  seededRandom,
  sleep,
  World,
} from '@sluice/lab-world';
import { sluiceViaObject } from '../scenario/object-controller';
import type { Controller, MetricService, OpenStage } from '../scenario/stage';
import { syncOnModel } from './admission';
import { ApiServer } from './api-server';
import { runDeployments } from './deployments';
import { runEndpointSlices } from './endpoint-slices';
import { runGarbageCollector } from './garbage-collector';
import { runJobs } from './jobs';
import { memoryKube } from './memory-kube';
import { ModelSluice } from './model-sluice';
import { runReplicaSets } from './replica-sets';
import { VirtualClock } from './virtual-clock';
import { offline } from './worker';

export const NAMESPACE = 'lab';
const METRICS_URL = 'http://metrics.lab.example';

export interface Model {
  readonly clock: VirtualClock;
  readonly api: ApiServer;
  readonly world: World;
}

/** An empty cluster in memory, with Kubernetes' own controllers and the stand-ins running. */
export function buildModel(clock = new VirtualClock(), account?: Account): Model {
  const api = new ApiServer(clock);
  const world = new World(memoryKube(api), clock, NAMESPACE, {
    account,
    routeNamespace: ROUTE_NAMESPACE,
  });
  api.admitPod = (pod) => world.admit(pod);
  runControllers(api, world);
  return { clock, api, world };
}

/** Kubernetes' own, for a world's namespace. */
export function runControllers(api: ApiServer, { clock, namespace }: World): void {
  for (const run of [
    runReplicaSets,
    runDeployments,
    runEndpointSlices,
    runJobs,
    runGarbageCollector,
  ])
    run(api, clock, namespace);
}

export const openModelStage: OpenStage = async ({ controller, via }) => {
  const { clock, api, world } = buildModel();
  const random = seededRandom(2);
  let metrics: MetricService = offline;
  const startSluice = (): Controller => {
    const sluice = new ModelSluice(world, clock);
    sluice.fleet.metrics = ({ url }) =>
      url.origin === METRICS_URL ? metrics(url.pathname) : offline();
    return via === 'object' ? sluiceViaObject(world, sluice) : sluice;
  };
  return {
    world,
    controller: controller?.(world) ?? startSluice(),
    send: (call) => carry(world, call, random),
    sync: (kind, name, patch) => syncOnModel(world, kind, name, patch),
    async serveMetrics(answer) {
      metrics = answer;
      return METRICS_URL;
    },
    onIdleWrite: (listener) => (api.onIdleWrite = listener),
    run: (story) => clock.run(story),
    close: async () => world.stop(),
  };
};

/** Carries one request through a router's stand-in to a pod. */
export async function carry(world: World, call: Call, random: Random): Promise<Answer> {
  const routed = routeCall(world, call, random);
  const lane = routed.pool?.lane;
  if (routed.target === undefined) return { status: routed.status, lane };
  const pod = world.kubelet.at(routed.target);
  const answers = (): boolean => pod?.state === 'answering' && !routed.pool.cut;
  if (answers()) await sleep(world.clock, world.settings.requestTime);
  if (!pod || !answers()) return { status: 502, lane };
  const { version } = pod;
  return { status: podStatus(world, version, random), lane, version, cookie: routed.cookie };
}

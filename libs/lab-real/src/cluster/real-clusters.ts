import type { SluiceClient } from '@sluice/client';
import { DEFAULT_CLUSTER, inCluster } from '@sluice/domain';
import { connectKubernetes } from '@sluice/kubernetes';
import { directOffline, Player, type Scenario, type Stage } from '@sluice/lab-rehearsal';
import { Judge, type World } from '@sluice/lab-world';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiHandle } from './api-handle';
import type { ControlPlane } from './control-plane';
import { DataPlane } from './data-plane';
import { serveElbv2 } from './elbv2-endpoint';
import { serveMetrics } from './metrics-endpoint';
import { makeTempFolder } from './processes';
import { RealCluster } from './real-cluster';
import { openServiceAccount, type ServiceAccount } from './service-account';
import { SluiceController } from './sluice-controller';
import type { ServerSettings } from './sluice-server';
import { registerSyncWebhook } from './sync-webhook';
import { Teardown, type Defer } from './teardown';

/** One of the control planes, with a world in a namespace of its own. */
export interface RealMember {
  readonly name: string;
  readonly plane: ControlPlane;
  readonly world: World;
  readonly judge: Judge;
  readonly dataPlane: DataPlane;
  readonly account: ServiceAccount;
  /** The URL of its world's stand-in for ELBv2. */
  readonly elbv2: string;
}

/** One built server over several real control planes, with the chart's rights in each. */
export class RealClusters {
  private constructor(
    /** The default one is first. */
    readonly all: readonly RealMember[],
    readonly sluice: SluiceController,
    private readonly teardown: Teardown,
  ) {}

  /** `others` are the clusters beside the default one. Rejects with `BinariesUnavailable`. */
  static async start(
    others: readonly string[],
    settings: Partial<ServerSettings> = {},
  ): Promise<RealClusters> {
    const teardown = new Teardown();
    const { defer } = teardown;
    try {
      const home = await RealCluster.start();
      defer(() => home.stop());
      const own = await openMember(DEFAULT_CLUSTER, home, defer);
      const members = [];
      for (const name of others) {
        const cluster = await RealCluster.start({ databases: false });
        defer(() => cluster.stop());
        members.push(await openMember(name, cluster, defer));
      }
      const postgres = await home.databases.start();
      defer(() => postgres.remove());
      // The server has the default cluster's certificate, which every API server is told to trust.
      const { cert } = own.plane.loopbackTls();
      for (const { name, plane, world } of [own, ...members]) {
        const port = (): number | undefined => sluice.server.webhookPort;
        const webhook = await registerSyncWebhook(plane, world, port, {
          path: `/sync/${name}`,
          cert,
        });
        defer(() => webhook.close());
      }
      const sluice: SluiceController = new SluiceController(
        {
          DATABASE_URL: postgres.url,
          KUBECONFIG: own.account.kubeconfig,
          AWS_ENDPOINT_URL: own.elbv2,
          SLUICE_ADMISSION_TLS: own.plane.loopbackTlsFolder(),
          SLUICE_CONFIG: writeConfig(members, defer),
          SLUICE_NAMESPACES: own.world.namespace,
          SLUICE_RECORD: own.account.record,
          ...settings,
        },
        postgres,
      );
      defer(() => sluice.stop());
      await sluice.server.url;
      return new RealClusters([own, ...members], sluice, teardown);
    } catch (error) {
      await teardown.close();
      throw error;
    }
  }

  cluster(name = DEFAULT_CLUSTER): RealMember {
    const found = this.all.find((each) => each.name === name);
    if (!found) throw new Error(`the lab has no cluster ${name}`);
    return found;
  }

  client(): Promise<SluiceClient> {
    return this.sluice.client();
  }

  /** Sets a scenario's manifests up in a cluster. Resolves once they serve, and requests flow and are judged. */
  async begin(name: string, scenario: Scenario): Promise<Player> {
    const { judge } = this.cluster(name);
    const stage = this.stageOn(name);
    const player = new Player(scenario, stage, judge);
    await player.setUp();
    judge.begin();
    judge.load.start((call) => stage.send(call));
    return player;
  }

  /** A cluster as a scenario sees it. Each stage handles one rollout. */
  stageOn(name: string): Stage {
    const { sluice, teardown } = this;
    const { plane, world, dataPlane } = this.cluster(name);
    const handle = new ApiHandle(() => this.client(), name);
    return {
      world,
      kubeconfig: plane.kubeconfig,
      controller: {
        apply: (rollout) => handle.apply(rollout),
        direct: (command) => handle.direct(command),
        status: () => handle.status(),
        history: (id) => sluice.history(id ?? handle.id),
        crash: () => sluice.crash(),
        setDatabase: (change) => sluice.setDatabase(change),
        directOffline: (command) =>
          directOffline(connectKubernetes(plane.kubeconfig, inCluster(name)), handle.id, command),
      },
      send: (call) => dataPlane.send(call),
      sync: (kind, object, patch) => world.kube.patch(kind, world.namespace, object, patch),
      async serveMetrics(answer) {
        const endpoint = await serveMetrics(answer);
        teardown.defer(() => endpoint.close());
        return endpoint.url;
      },
      run: (story) => story,
      // All that it has started ends with the clusters.
      close: () => Promise.resolve(),
    };
  }

  /** Ends the requests. Resolves to what was dropped and what the judges have found, each with its cluster. */
  async findings(): Promise<readonly string[]> {
    await Promise.all(this.all.map(({ judge }) => judge.load.stop()));
    return this.all.flatMap(({ name, judge: { load, violations } }) =>
      [
        ...(load.firstDrop ? [`${load.counts.dropped} dropped, first ${load.firstDrop.text}`] : []),
        ...violations.map(({ message }) => message),
      ].map((finding) => `${name}: ${finding}`),
    );
  }

  /** Rejects if Sluice has asked any cluster for something outside its rights. */
  stop(): Promise<void> {
    return this.teardown.close();
  }
}

async function openMember(name: string, cluster: RealCluster, defer: Defer): Promise<RealMember> {
  const { plane } = cluster;
  const world = await cluster.openWorld();
  const dataPlane = new DataPlane(world);
  defer(() => dataPlane.close());
  defer(() => cluster.closeWorld(world));
  const elbv2 = await serveElbv2(world.elbv2);
  defer(() => elbv2.close());
  const account = await openServiceAccount(plane, world.namespace, [world.namespace]);
  defer(() => account.assertNothingDenied());
  return { name, plane, world, dataPlane, account, judge: new Judge(world), elbv2: elbv2.url };
}

/** Each is in a region of its own, since each world's ELBv2 has a rate of its own. */
function writeConfig(members: readonly RealMember[], defer: Defer): string {
  const folder = makeTempFolder('sluice-clusters');
  defer(() => folder.remove());
  const clusters = members.map(({ name, account, world, elbv2 }) => ({
    name,
    kubeconfig: account.kubeconfig,
    context: 'lab',
    namespaces: [world.namespace],
    aws: { region: `${name}-lab-1`, endpoint: elbv2 },
  }));
  const file = join(folder.path, 'config.yaml');
  writeFileSync(file, JSON.stringify({ clusters }));
  return file;
}

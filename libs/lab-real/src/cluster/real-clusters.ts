import type { SluiceClient } from '@sluice/client';
import { coversCluster, DEFAULT_CLUSTER, inCluster, type Place } from '@sluice/domain';
import { connectKubernetes } from '@sluice/kubernetes';
import { directOffline, Player, type Scenario, type Stage } from '@sluice/lab-rehearsal';
import { Account, Judge, type World } from '@sluice/lab-world';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiHandle } from './api-handle';
import type { BinariesOptions } from './binaries';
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

/** A namespace with its stand-ins. */
interface Site {
  readonly world: World;
  readonly dataPlane: DataPlane;
}

/** One of the control planes, with a world in a namespace of its own. */
export interface RealMember extends Site {
  readonly name: string;
  readonly plane: ControlPlane;
  readonly judge: Judge;
  /** That world first, and then those that were asked for. They share an AWS account. */
  readonly sites: readonly Site[];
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

  /**
   * `others` are the clusters beside the default one, and `places` further namespaces that get a world.
   * Rejects with `BinariesUnavailable`.
   */
  static async start(
    others: readonly string[],
    settings: Partial<ServerSettings> = {},
    places: readonly Place[] = [],
    binaries: BinariesOptions = {},
  ): Promise<RealClusters> {
    const teardown = new Teardown();
    const { defer } = teardown;
    try {
      const home = await RealCluster.start(binaries);
      defer(() => home.stop());
      const own = await openMember(DEFAULT_CLUSTER, home, places, defer);
      const members = [];
      for (const name of others) {
        const cluster = await RealCluster.start({ ...binaries, databases: false });
        defer(() => cluster.stop());
        members.push(await openMember(name, cluster, places, defer));
      }
      const postgres = await home.databases.start();
      defer(() => postgres.remove());
      // The server has the default cluster's certificate, which every API server is told to trust.
      const { cert } = own.plane.loopbackTls();
      const port = (): number | undefined => sluice.server.webhookPort;
      for (const { name, plane, sites } of [own, ...members]) {
        for (const { world } of sites) {
          const webhook = await registerSyncWebhook(plane, world, port, {
            path: `/sync/${name}`,
            cert,
          });
          defer(() => webhook.close());
        }
      }
      const sluice: SluiceController = new SluiceController(
        {
          DATABASE_URL: postgres.url,
          KUBECONFIG: own.account.kubeconfig,
          AWS_ENDPOINT_URL: own.elbv2,
          SLUICE_ADMISSION_TLS: own.plane.loopbackTlsFolder(),
          SLUICE_CONFIG: writeConfig(members, defer),
          SLUICE_NAMESPACES: namespacesOf(own.sites).join(','),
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
  stageOn(name: string, namespace = this.cluster(name).world.namespace): Stage {
    const { sluice, teardown } = this;
    const { plane, sites } = this.cluster(name);
    const site = sites.find((each) => each.world.namespace === namespace);
    if (!site) throw new Error(`the lab has no namespace ${namespace} in the cluster ${name}`);
    const { world, dataPlane } = site;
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

const namespacesOf = (sites: readonly Site[]): string[] =>
  sites.map(({ world }) => world.namespace);

async function openMember(
  name: string,
  cluster: RealCluster,
  places: readonly Place[],
  defer: Defer,
): Promise<RealMember> {
  const { plane } = cluster;
  const aws = new Account();
  const openSite = async (namespace?: string): Promise<Site> => {
    const world = await cluster.openWorld(undefined, { account: aws }, namespace);
    const dataPlane = new DataPlane(world);
    defer(() => dataPlane.close());
    defer(() => cluster.closeWorld(world));
    return { world, dataPlane };
  };
  const own = await openSite();
  const sites = [own];
  for (const place of places)
    if (coversCluster(name, place.cluster)) sites.push(await openSite(place.namespace));
  const elbv2 = await serveElbv2(own.world.elbv2);
  defer(() => elbv2.close());
  const account = await openServiceAccount(plane, own.world.namespace, namespacesOf(sites));
  defer(() => account.assertNothingDenied());
  return { ...own, name, plane, sites, account, judge: new Judge(own.world), elbv2: elbv2.url };
}

/** Each is in a region of its own, since each world's ELBv2 has a rate of its own. */
function writeConfig(members: readonly RealMember[], defer: Defer): string {
  const folder = makeTempFolder('sluice-clusters');
  defer(() => folder.remove());
  const clusters = members.map(({ name, account, sites, elbv2 }) => ({
    name,
    kubeconfig: account.kubeconfig,
    context: 'lab',
    namespaces: namespacesOf(sites),
    aws: { region: `${name}-lab-1`, endpoint: elbv2 },
  }));
  const file = join(folder.path, 'config.yaml');
  writeFileSync(file, JSON.stringify({ clusters }));
  return file;
}

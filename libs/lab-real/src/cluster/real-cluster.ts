import { NODE_NAME, wallClock, World, type WorldOptions } from '@sluice/lab-world';
import { serveAdmission } from './admission';
import type { BinariesOptions } from './binaries';
import { startControlPlane, type ControlPlane } from './control-plane';
import { Databases } from './databases';

export interface ClusterOptions extends BinariesOptions {
  /** False where no Sluice will run, so that Postgres is not needed. */
  readonly databases?: boolean;
}

/** What the stages of one run share: a control plane with one node, and a source of databases. */
export class RealCluster {
  private readonly worlds = new Map<string, World>();
  private namespaces = 0;
  private stopAdmission: (() => Promise<void>) | undefined;

  private constructor(
    readonly plane: ControlPlane,
    readonly databases: Databases,
  ) {}

  /** Rejects with `BinariesUnavailable` if this machine cannot run one. */
  static async start(options: ClusterOptions = {}): Promise<RealCluster> {
    const plane = await startControlPlane(options);
    const cluster = new RealCluster(plane, new Databases());
    try {
      await plane.kube.create('Node', { metadata: { name: NODE_NAME } });
      cluster.stopAdmission = await serveAdmission(
        plane,
        (namespace, pod) => cluster.worlds.get(namespace)?.admit(pod) ?? pod,
      );
      if (options.databases !== false) await cluster.databases.prepare(options);
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw error;
    }
  }

  /** A fresh namespace, with its stand-ins running on the wall clock. */
  async openWorld(
    kube = this.plane.kube,
    options?: WorldOptions,
    name = `lab-${++this.namespaces}`,
  ): Promise<World> {
    await this.plane.kube.create('Namespace', { metadata: { name } });
    const world = new World(kube, wallClock, name, options);
    this.worlds.set(name, world);
    return world;
  }

  /** Its objects stay: they cost nothing, and with no kubelet its pods could never be deleted. */
  closeWorld(world: World): void {
    world.stop();
    this.worlds.delete(world.namespace);
  }

  async stop(): Promise<void> {
    for (const world of this.worlds.values()) this.closeWorld(world);
    await this.plane.stop();
    await this.stopAdmission?.();
    this.databases.remove();
  }
}

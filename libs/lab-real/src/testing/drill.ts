import type { HistoryEntry } from '@sluice/client';
import { interleave, loadScenario, Player, type Stage, type Step } from '@sluice/lab-rehearsal';
import { Judge, type World } from '@sluice/lab-world';
import { join } from 'node:path';
import pg from 'pg';
import type { RealCluster } from '../cluster/real-cluster';
import { openStageOn } from '../cluster/real-stage';
import { SluiceController } from '../cluster/sluice-controller';
import type { ServerSettings, SluiceServer } from '../cluster/sluice-server';
import { tapKubernetes, type Write } from './kube-tap';

/** Only its manifests are used: four replicas behind an ALB, with steps of 25% and 50%. */
const SHOP = join(import.meta.dirname, '../../../../scenarios/crash-during-drain.yaml');

/** A scenario whose script is a test, so that it can do things to Sluice's processes. */
export class Drill {
  readonly world: World;
  private readonly openedAt = Date.now();
  private readonly endings: (() => unknown)[] = [];

  private constructor(
    private readonly cluster: RealCluster,
    readonly stage: Stage,
    readonly sluice: SluiceController,
    readonly judge: Judge,
    private readonly player: Player,
  ) {
    this.world = stage.world;
  }

  static async open(cluster: RealCluster, settings: Partial<ServerSettings>): Promise<Drill> {
    const scenario = await loadScenario(SHOP);
    const stage = await openStageOn(cluster, { settings });
    if (!(stage.controller instanceof SluiceController)) throw new Error('a drill needs Sluice');
    const judge = new Judge(stage.world);
    return new Drill(cluster, stage, stage.controller, judge, new Player(scenario, stage, judge));
  }

  /** Resolves when v1 serves and requests flow. */
  async begin(): Promise<void> {
    await this.player.setUp();
    this.judge.begin();
    this.judge.load.start((call) => this.stage.send(call));
  }

  async play(...steps: readonly Step[]): Promise<void> {
    for (const step of steps) {
      this.world.note(() => `DRILL ${JSON.stringify(step)}`);
      await this.player.play(step);
    }
  }

  /** A worker whose writes to Kubernetes pass through `onWrite`. */
  async tappedWorker(
    onWrite: (write: Write, worker: SluiceServer) => Promise<void>,
    settings: Partial<ServerSettings> = {},
  ): Promise<SluiceServer> {
    const { KUBECONFIG } = this.sluice.settings;
    // The installation's record is written at any moment, and is no step of a release.
    const tap = await tapKubernetes(this.cluster.plane, KUBECONFIG, async (write) =>
      write.path.includes('/configmaps') ? undefined : onWrite(write, worker),
    );
    this.defer(() => tap.close());
    const tapped = { ...settings, SLUICE_ROLES: 'worker', KUBECONFIG: tap.kubeconfig };
    const worker: SluiceServer = this.sluice.startServer(tapped);
    return worker;
  }

  async sql(text: string, values?: unknown[]): Promise<unknown[]> {
    const client = new pg.Client(this.sluice.postgres.url);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows as unknown[];
  }

  async events(): Promise<HistoryEntry[]> {
    const entries = [];
    for await (const entry of (await this.sluice.client()).history(this.sluice.id))
      entries.push(entry);
    return entries;
  }

  async transcript(): Promise<string> {
    return interleave(this.openedAt, this.world.transcript, await this.sluice.history()).join('\n');
  }

  /** Runs `end` once the stage has closed. */
  defer(end: () => unknown): void {
    this.endings.push(end);
  }

  async close(): Promise<void> {
    await this.stage.close();
    for (const end of this.endings) await end();
  }
}

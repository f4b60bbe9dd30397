import {
  ApiHandle,
  CommandController,
  ControllerCommand,
  Databases,
  serveElbv2,
  SluiceController,
  Teardown,
  type ServerSettings,
} from '@sluice/lab-real';
import type { RolloutHandle } from '@sluice/lab-rehearsal';
import { Account, type World } from '@sluice/lab-world';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import type { BenchCluster } from './bench-cluster';
import { cpuMs, inParallel, range, until, type Figure } from './measure';
import { Shop, type ShopPlan } from './shop';

export interface BenchOptions {
  /** Every count and duration is multiplied by this. The targets are for 1. */
  readonly scale: number;
  /** A shell command that runs the controller to compare with. */
  readonly controller?: string | undefined;
  progress(what: string): void;
}

export const scaled = (count: number, { scale }: BenchOptions): number =>
  Math.max(1, Math.round(count * scale));

/** Before a peer's long run, which may fail, so that Sluice's figures are not lost with it. */
export function printSoFar(figures: readonly Figure[], { progress }: BenchOptions): void {
  for (const { name, value, unit } of figures) progress(`${name}: ${value} ${unit}`.trim());
}

/** A cluster, an AWS account, and whatever is started on them. All of it ends together. */
export class Testbed extends Teardown {
  readonly account = new Account();

  private constructor(readonly cluster: BenchCluster) {
    super();
    this.defer(() => cluster.close());
  }

  static async on<Result>(
    open: () => Promise<BenchCluster>,
    use: (testbed: Testbed) => Promise<Result>,
  ): Promise<Result> {
    const testbed = new Testbed(await open());
    return use(testbed).finally(testbed.close);
  }

  /** The built server, with sign-in on, on a Postgres that has its default durability. */
  async sluice(changes: Partial<ServerSettings> = {}): Promise<InstalledSluice> {
    const databases = new Databases();
    this.defer(() => databases.remove());
    await databases.prepare({});
    const postgres = await databases.start();
    const settings = {
      ...(await this.addresses()),
      DATABASE_URL: postgres.url,
      SLUICE_RATE_LIMIT: '1000000',
    };
    const sluice = new InstalledSluice({ ...settings, ...changes }, postgres);
    this.defer(() => sluice.stop());
    await sluice.server.url;
    return sluice;
  }

  async peer(command: string): Promise<Peer> {
    const peer = new Peer(command, await this.addresses());
    this.defer(() => peer.process.stop());
    await peer.rests();
    return peer;
  }

  /** Resolves when it serves its first image. */
  async shop(underTest: ControllerUnderTest, plan: ShopPlan): Promise<Shop> {
    const world = await this.cluster.openWorld(this.account);
    const shop = new Shop(world, underTest.handleFor(world), plan);
    await shop.open();
    return shop;
  }

  async shops(
    underTest: ControllerUnderTest,
    count: number,
    planOf: (n: number) => ShopPlan,
  ): Promise<Shop[]> {
    const shops: Shop[] = [];
    await inParallel(
      40,
      range(count),
      async (n) => (shops[n] = await this.shop(underTest, planOf(n))),
    );
    return shops;
  }

  private async addresses(): Promise<{ KUBECONFIG: string; AWS_ENDPOINT_URL: string }> {
    const { elbv2 } = await this.cluster.openWorld(this.account);
    const endpoint = await serveElbv2(elbv2);
    this.defer(() => endpoint.close());
    return { KUBECONFIG: this.cluster.kubeconfig, AWS_ENDPOINT_URL: endpoint.url };
  }
}

/** A controller that keeps many rollouts. */
export interface ControllerUnderTest {
  readonly pid: number;
  handleFor(world: World): RolloutHandle;
  /** Resolves when it has no work left from setting up. */
  rests(): Promise<void>;
}

class Peer extends ControllerCommand implements ControllerUnderTest {
  get pid(): number {
    return this.process.pid ?? NaN;
  }

  handleFor(world: World): RolloutHandle {
    return new CommandController(world, this);
  }

  /** Another controller's queue cannot be seen, so it is at rest when its processor is. */
  rests(): Promise<void> {
    let [at, spent] = [Date.now(), cpuMs(this.pid)];
    return until('the controller rests', async () => {
      this.process.assertRunning();
      if (Date.now() - at < 5000) return false;
      const before = spent;
      [at, spent] = [Date.now(), cpuMs(this.pid)];
      return spent - before < 100;
    });
  }
}

export class InstalledSluice extends SluiceController implements ControllerUnderTest {
  get pid(): number {
    return this.server.pid ?? NaN;
  }

  get postgresPid(): number {
    return parseInt(
      readFileSync(join(this.postgres.dataDir, 'postgres', 'postmaster.pid'), 'utf8'),
      10,
    );
  }

  handleFor(): RolloutHandle {
    return new ApiHandle(this.client);
  }

  rests(): Promise<void> {
    // One that is paused is looked at every 15 s.
    const busy = 'SELECT count(*) FROM sluice.streams WHERE due_at < sluice.now_ms() + 5000';
    return until('Sluice rests', async () => (await this.number(busy)) === 0);
  }

  /** Waits, with no limit, for the audit projection to catch up. */
  async projected(): Promise<void> {
    const client = await this.client();
    await (await client.exportAudit({ format: 'jsonl', actor: 'nobody' })).text();
    await this.number('VACUUM ANALYZE');
  }

  eventCount(): Promise<number> {
    return this.number('SELECT count(*) FROM sluice.events');
  }

  /** The first column of the first row. */
  async number(sql: string, values: unknown[] = []): Promise<number> {
    return Number(await this.value(sql, values));
  }

  async value(sql: string, values: unknown[] = []): Promise<unknown> {
    const client = new pg.Client(this.postgres.url);
    await client.connect();
    const { rows } = await client
      .query<unknown[]>({ text: sql, values, rowMode: 'array' })
      .finally(() => client.end());
    return rows[0]?.[0];
  }
}

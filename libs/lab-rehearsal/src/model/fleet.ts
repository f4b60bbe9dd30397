import { sleep, type Cancel, type Clock, type World } from '@sluice/lab-world';
import type { MemoryStore } from './memory-store';
import type { Network } from './network';
import { type Installation, offline, type Reachable, Worker } from './worker';

const SWEEP_MS = 1000;
const RESTART_MS = 2000;

/** Sluice's workers, the job queue that feeds them, and the sweep that makes up for lost jobs. */
export class Fleet implements Installation {
  onError: (error: unknown) => void = () => undefined;
  metrics: Installation['metrics'] = offline;
  /** How many jobs have been handed to a worker. */
  jobs = 0;
  private workers: Worker[] = [];
  private joined: readonly string[] = [];
  private started = 0;
  private isStopped = false;
  private sweep: { readonly at: number; readonly cancel: Cancel } | undefined;

  constructor(
    /** Its transcript tells of the workers. */
    readonly world: World,
    readonly clock: Clock,
    readonly store: MemoryStore,
    readonly network: Network,
    private readonly size: number,
    readonly clusters: readonly Reachable[] = [world],
    readonly gates: Installation['gates'] = [],
  ) {
    store.onScheduleChange = () => this.planSweep();
    while (this.started < size) this.startWorker();
  }

  get busy(): boolean {
    return this.workers.some((worker) => worker.isBusy);
  }

  /** A worker that has been killed counts until its replacement has joined. */
  get members(): readonly string[] {
    return this.joined;
  }

  addJob(stream: string, delayMs: number, keeper?: Worker): void {
    for (const late of this.network.jobDelays())
      this.clock.after(delayMs + late, () => this.hand(stream, keeper));
  }

  onKilled(worker: Worker): void {
    this.workers = this.workers.filter((other) => other !== worker);
    this.world.note(() => `${worker.name} is killed`);
    this.clock.after(RESTART_MS, () => this.isStopped || this.startWorker());
  }

  noticeDatabase(): void {
    for (const worker of this.workers) worker.noticeDatabase();
  }

  /** For good. */
  stop(): void {
    this.isStopped = true;
    this.store.available = false;
    for (const worker of this.workers) worker.kill();
  }

  get isComplete(): boolean {
    return this.workers.length === this.size;
  }

  /** Kills the oldest worker. Another takes its place a moment later. */
  killOne(): void {
    this.workers[0]?.kill();
  }

  /** Kills every worker, and resolves when others have taken their place. */
  async crash(): Promise<void> {
    for (const worker of this.workers) worker.kill();
    await sleep(this.clock, RESTART_MS);
  }

  private startWorker(): void {
    this.workers.push(new Worker(`worker ${++this.started}`, this));
    this.joined = this.workers.map(({ name }) => name);
    for (const worker of this.workers) worker.noticeMembers();
  }

  /** A job for a stream that is not due, or is leased, would end at its claim. */
  private hand(stream: string, keeper: Worker | undefined): void {
    if (this.store.nextClaimAt > this.clock.now()) return;
    const next = this.workers[this.jobs++ % this.workers.length];
    if (!keeper || this.workers.includes(keeper)) void (keeper ?? next)?.work(stream);
  }

  /** Only the sweeps that could find something are run. */
  private planSweep(): void {
    const now = this.clock.now();
    const at = Math.max(now, this.store.nextClaimAt) + SWEEP_MS;
    if (at >= (this.sweep?.at ?? Infinity)) return;
    this.sweep?.cancel();
    this.sweep = { at, cancel: this.clock.after(at - now, () => void this.runSweep()) };
  }

  private async runSweep(): Promise<void> {
    this.sweep = undefined;
    const due = this.store.available ? await this.store.due(Infinity) : [];
    for (const stream of due) {
      const finder = this.workers.find(({ shard }) => shard.hasStream(stream));
      if (finder) this.addJob(stream, 0, finder.shard.isWhole ? undefined : finder);
    }
    if (!this.isStopped) this.planSweep();
  }
}

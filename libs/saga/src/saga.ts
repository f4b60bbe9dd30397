import {
  dueInMs,
  isRolloutStream,
  type MeasurementTask,
  namespaceListOf,
  type Observation,
  parseRolloutId,
  planSafeMoves,
  type Report,
  resyncMs,
  type Rollout,
  type RolloutId,
  type RolloutSpec,
  summaryOf,
} from '@sluice/domain';
import {
  CorruptStream,
  LogUnavailable,
  type FinishedPass,
  type Lease,
  type ReconcileSchedule,
} from '@sluice/event-store';
import { ClusterSnapshot, scopeOf, scopeOfSpec, type World } from './cluster-snapshot';
import { conclude, type Conclusion, halt, HALTED_RETRY_MS, NEVER_MS } from './conclusion';
import { LagLearner } from './lag-learner';
import { takeMeasurement } from './measurements';
import { Pass, type InTurn } from './pass';
import type { Wake } from './ports';
import { type Process } from './process';
import type { Recovery } from './recovery';
import type { RolloutRepository } from './rollout-repository';
import { serveOffline, type OfflineObjects } from './standby';
import type { Shard } from './shard';

/** Longer than a pass that runs into a timeout; as long as a killed worker holds a rollout up. */
const LEASE_MS = 15_000;
/** Each try logs its error. */
const HALTED_POLL_MS = 2000;

export interface SagaOptions extends World {
  readonly repository: RolloutRepository;
  readonly schedule: ReconcileSchedule;
  readonly recovery: Recovery;
  readonly objects: Pick<OfflineObjects, 'read'>;
  readonly processes: readonly Process[];
  readonly shard: Shard;
  readonly inTurn?: InTurn | undefined;
  /** How many rollouts its watches have told of. */
  countRollouts(): number;
  /** Told when a rollout is halted by a corrupt stream or a bug. */
  onError(rollout: string, error: unknown): void;
  /** Told when a pass has stored its report, with the one that it replaces. */
  onReport?(rollout: string, report: Report | undefined, previous: Report | undefined): void;
}

/** What a worker does with a job. It has no timer or clock, and needs nothing from an earlier pass. */
export class Saga {
  private wake: Wake = () => undefined;

  constructor(private readonly options: SagaOptions) {}

  /**
   * Runs a pass if the stream is due, and resolves to the milliseconds until it is due again.
   * Undefined: it was not due, or another worker has it. Rejects only with `LogUnavailable`.
   */
  async work(stream: string): Promise<number | undefined> {
    const { schedule, repository, onError } = this.options;
    const lease = await schedule.claim(stream, LEASE_MS);
    if (!lease) return undefined;
    if (!isRolloutStream(stream)) {
      const pass = await this.passOther(stream, lease.report);
      return this.finish(lease, pass);
    }
    const previous = (lease.report ?? undefined) as Report | undefined;
    const finished = await this.pass(stream, previous).catch(async (error: unknown) => {
      if (error instanceof LogUnavailable) throw error;
      onError(stream, error);
      const dueInMs = await this.makeSafeMoves(stream, error instanceof CorruptStream);
      return halt(error, previous, await repository.now(), dueInMs);
    });
    const dueIn = await this.finish(lease, finished);
    if (dueIn === undefined) return undefined;
    finished.tasks?.forEach((task) => this.send(stream, task));
    this.options.onReport?.(stream, finished.report ?? undefined, previous);
    return dueIn;
  }

  /** After a pass outside the shard the stream stays due, since only a worker that watches it can follow it up. */
  private finish(lease: Lease, pass: FinishedPass): Promise<number | undefined> {
    const { schedule, shard } = this.options;
    const dueInMs = shard.hasStream(lease.stream) ? Math.min(NEVER_MS, pass.dueInMs) : 0;
    return schedule.finish(lease, { ...pass, dueInMs });
  }

  /** Some streams, such as a token's, have no process. */
  private async passOther(stream: string, report: unknown): Promise<FinishedPass> {
    try {
      for (const process of this.options.processes) {
        const pass = await process.pass(stream, report);
        if (pass) return pass;
      }
      return { report: null, dueInMs: Infinity };
    } catch (error) {
      if (error instanceof LogUnavailable) throw error;
      this.options.onError(stream, error);
      return { report: null, dueInMs: HALTED_RETRY_MS };
    }
  }

  private async pass(stream: string, previous: Report | undefined): Promise<Conclusion> {
    const { options } = this;
    const id = parseRolloutId(stream);
    if (id.cluster !== options.cluster.name) throw new Error('its cluster is not in SLUICE_CONFIG');
    if (!this.mayTouch(id)) throw new Error(`its namespace is not in ${namespaceListOf(id)}`);
    const learner = new LagLearner(previous?.lags);
    const outcome = await new Pass(options, id, learner).run();
    const conclusion = conclude(outcome, previous, resyncMs(options.countRollouts()));
    const { report } = conclusion;
    if (!report || !('state' in outcome)) return conclusion;
    const summary = summaryOf(outcome.state, report);
    return { ...conclusion, report: { ...report, summary, lags: learner.lags } };
  }

  /** A halted rollout still scales up and aborts. Resolves to the milliseconds until its next pass. */
  private async makeSafeMoves(stream: string, isCorrupt: boolean): Promise<number> {
    const { options } = this;
    try {
      const id = parseRolloutId(stream);
      if (!this.mayTouch(id)) return Infinity;
      const outcome = isCorrupt
        ? await serveOffline(options, options.objects, id)
        : await new Pass({ ...options, planner: planSafeMoves }, id).run();
      if (outcome.kind !== 'planned') return outcome.kind === 'unfinished' ? 0 : Infinity;
      return Math.max(
        HALTED_POLL_MS,
        dueInMs(outcome.work, outcome.seen, outcome.now, outcome.now),
      );
    } catch (error) {
      if (error instanceof LogUnavailable) throw error;
      options.onError(stream, error);
      return Infinity;
    }
  }

  private mayTouch({ cluster, namespace }: RolloutId): boolean {
    const { options } = this;
    return cluster === options.cluster.name && options.namespaces?.includes(namespace) !== false;
  }

  /** One that is lost is sent again when its claim has run out. */
  private send(stream: string, task: MeasurementTask): void {
    const { repository, analyst, onError } = this.options;
    takeMeasurement(repository, analyst, task).then(
      (recorded) => recorded && this.wake(stream),
      (error: unknown) => error instanceof LogUnavailable || onError(stream, error),
    );
  }

  watch(wake: Wake, onCheckpoint?: Wake): () => void {
    this.wake = wake;
    const { cluster, routing, shard } = this.options;
    const stops = [cluster.watch(shard, wake, onCheckpoint), routing.watch(shard, wake)];
    return () => stops.forEach((stop) => stop());
  }

  /** What the cluster lacks for a spec to run, as sentences. Rejects with `Unavailable`. */
  async checkWiring(id: RolloutId, spec: RolloutSpec): Promise<readonly string[]> {
    return (await ClusterSnapshot.take(this.options, scopeOfSpec(id, spec))).problems;
  }

  /** What a pass would see in the cluster. It writes nothing. Rejects with `Unavailable`. */
  async observe(state: Rollout): Promise<Observation> {
    return (await ClusterSnapshot.take(this.options, scopeOf(state))).observation(state);
  }
}

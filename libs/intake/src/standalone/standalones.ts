import {
  awaits,
  formatNamespace,
  formatStandaloneId,
  type MeasurementTask,
  parseStandaloneId,
  type Report,
  type StandaloneEvent,
  type StandaloneId,
  suffixOf,
} from '@sluice/domain';
import {
  LogUnavailable,
  VersionConflict,
  type EventLog,
  type FinishedPass,
} from '@sluice/event-store';
import { KubeError, whyDisowned } from '@sluice/kubernetes';
import { EMPTY_STANDALONE, readStandalone } from '@sluice/manifest';
import { claimTasks } from '@sluice/saga';
import { verdictOf, type ArgoKind, type ArgoObject } from '../analysis-objects/argo-object';
import { WorkQueue } from '../analysis-objects/work-queue';
import { StandalonePass, type PassPorts } from './standalone-pass';
import { expiryOf } from './standalone-status';
import { StandaloneStore } from './standalone-store';

const OUTRUN_RETRY_MS = 250;
const RETRY_MS = 10_000;
/** One that is not due for longer has ended, and need not be kept in memory. */
const AT_REST_MS = 60_000;

export interface StandaloneOptions extends PassPorts {
  /** Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
  readonly log: EventLog;
  sleep(ms: number): Promise<void>;
  onError(stream: string, error: unknown): void;
}

/** What a pass leaves for the next. */
type Note = Pick<Report, 'errands'>;

/**
 * Runs the AnalysisRuns and Experiments that bear this Sluice's label and belong to no Rollout. Each gets a
 * stream, so the schedule gives it to one worker at a time, and another goes on if that one dies.
 */
export class Standalones {
  private readonly store: StandaloneStore;
  private readonly queue: WorkQueue;
  /** The streams of those with work to do, by namespace and by the suffix of what is made for them. */
  private readonly streams = new Map<string, string>();

  constructor(private readonly options: StandaloneOptions) {
    this.store = new StandaloneStore(options.log);
    this.queue = new WorkQueue({ ...options, work: (stream) => this.admit(stream) });
  }

  notice(
    kind: ArgoKind,
    change: 'upserted' | 'deleted' | 'left the shard',
    object: ArgoObject,
  ): void {
    const { namespace = '', name, uid } = object.metadata;
    const place = { cluster: this.options.kube.cluster, namespace };
    const stream = formatStandaloneId({ ...place, kind, name, uid });
    const key = `${formatNamespace(place)}/${suffixOf({ uid })}`;
    // A namespace may keep thousands that are finished, and they must cost a start nothing.
    const isSpent = kind === 'AnalysisRun' && verdictOf(object) && expiryOf(object) === Infinity;
    if (change === 'deleted') this.options.wake(stream);
    if (change !== 'upserted' || isSpent) return void this.streams.delete(key);
    this.streams.set(key, stream);
    void this.queue.add(stream);
  }

  /** Hears of a change to anything that has a rollout's name, which may be a Job or the pods of one of these. */
  readonly wakeFor = (rollout: string): void => {
    const stream = this.streams.get(rollout.replace(/\/.*-/, '/'));
    if (stream) this.options.wake(stream);
  };

  /** A database that has been away may have come back without their streams. */
  checkAll(): void {
    for (const stream of this.streams.values()) void this.queue.add(stream);
  }

  stop(): void {
    this.queue.clear();
  }

  /** Rejects only with `LogUnavailable`. */
  readonly pass = async (id: StandaloneId, report: unknown): Promise<FinishedPass> => {
    const { kube, namespaces, onError } = this.options;
    let { errands } = (report ?? {}) as Note;
    if (id.cluster !== kube.cluster || namespaces?.includes(id.namespace) === false)
      return { report: null, dueInMs: Infinity };
    const send = (wanted: readonly MeasurementTask[], now: number): void => {
      const { tasks, claims } = claimTasks(wanted, errands, now);
      errands = claims;
      for (const task of tasks) {
        this.measure(id, task).catch(
          (error: unknown) =>
            error instanceof LogUnavailable || onError(formatStandaloneId(id), error),
        );
      }
    };
    try {
      const passed = await new StandalonePass(this.options, this.store, id, send).run();
      if (passed.dueInMs > AT_REST_MS) this.store.forget(id);
      return { ...passed, report: { errands } };
    } catch (error) {
      if (error instanceof LogUnavailable) throw error;
      const isOutrun =
        error instanceof VersionConflict || (error instanceof KubeError && error.status === 409);
      if (!isOutrun) onError(formatStandaloneId(id), error);
      return { report: { errands }, dueInMs: isOutrun ? OUTRUN_RETRY_MS : RETRY_MS };
    }
  };

  /** Begins its stream, unless some worker has. */
  private async admit(stream: string): Promise<void> {
    const { kube, instance, wake } = this.options;
    const id = parseStandaloneId(stream);
    if (!id) return;
    const loaded = await this.store.load(id);
    const object = loaded.state ? undefined : await kube.get(id.kind, id.namespace, id.name);
    if (object && !whyDisowned(object, { uid: id.uid, instance }))
      await this.store.append(id, loaded, firstEvents(id, object), {
        actor: 'kubernetes',
        source: 'object',
      });
    if (loaded.state?.ended) this.store.forget(id);
    wake(stream);
  }

  /** Takes a measurement, and records it unless its run is over or its number has been taken. */
  private async measure(id: StandaloneId, task: MeasurementTask): Promise<void> {
    const {
      run: { run },
      metric,
      number,
    } = task;
    const measurement = await this.options.analyst.measure(task);
    // Its run may have ended while its Job was being made, and only a pass would delete that.
    if (!measurement) this.options.wake(formatStandaloneId(id));
    while (measurement) {
      const loaded = await this.store.load(id);
      if (!awaits(loaded.state?.runs.find((each) => each.run.run === run)?.run, metric, number))
        return;
      const taken = {
        type: 'MeasurementTaken',
        run,
        metric: metric.name,
        number,
        measurement,
      } as const;
      if (await this.store.append(id, loaded, [taken]))
        return this.options.wake(formatStandaloneId(id));
    }
  }
}

function firstEvents(id: StandaloneId, object: ArgoObject): readonly StandaloneEvent[] {
  const manifest = readStandalone(id, object);
  if (!('invalid' in manifest)) return [{ type: 'StandaloneStarted', spec: manifest.spec }];
  return [
    { type: 'StandaloneStarted', spec: EMPTY_STANDALONE },
    { type: 'StandaloneEnded', verdict: 'Error', reason: `InvalidSpec: ${manifest.invalid}` },
  ];
}

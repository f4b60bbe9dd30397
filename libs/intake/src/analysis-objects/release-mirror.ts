import {
  decide,
  formatRolloutId,
  parseRolloutId,
  type Rollout,
  type RolloutId,
  same,
} from '@sluice/domain';
import { type EventLog, Folds } from '@sluice/event-store';
import { ROLLOUT_LABEL, type KubeClient } from '@sluice/kubernetes';
import { INSTANCE_LABEL } from '@sluice/manifest-core';
import type { Recovery, RolloutRepository } from '@sluice/saga';
import { isTerminated, verdictOf, type ArgoObject } from './argo-object';
import { RECENT_MS, ReleaseObjects } from './release-objects';
import { foldRecords, recordsAt, type ReleaseRecords } from './release-records';
import { runIdOn } from './run-objects';
import { WorkQueue } from './work-queue';

/** How long a Rollout's status waits for the objects that it points at. */
const PATIENCE_MS = 500;

export interface MirrorOptions {
  readonly instance: string;
  readonly kube: KubeClient;
  readonly log: EventLog;
  readonly repository: RolloutRepository;
  readonly recovery: Pick<Recovery, 'catchUp'>;
  wake(stream: string): void;
  /** Told when the Rollout's status may go ahead, or has an object's name to learn. */
  onShown(stream: string): void;
  sleep(ms: number): Promise<void>;
  onError(stream: string, error: unknown): void;
}

interface Trace {
  readonly name: string;
  readonly isFinished: boolean;
}

/**
 * Shows a release's runs and experiments as objects that the Rollout owns. It follows the log, outside
 * any pass, so a write that fails holds nothing up. Of an object, it reads back only `terminate`.
 */
export class ReleaseMirror {
  private readonly queue: WorkQueue;
  private readonly records: Folds<ReleaseRecords>;
  /** By stream, and then by the id of a run or the name of an experiment. */
  private readonly objects = new Map<string, Map<string, Trace>>();
  private readonly stamps = new Map<string, readonly unknown[]>();
  /** Which of the two is to be written next. */
  private readonly turns = new Map<string, 'objects' | 'status'>();

  constructor(private readonly options: MirrorOptions) {
    this.queue = new WorkQueue({ ...options, work: (stream) => this.sync(stream) });
    this.records = new Folds(options.log, foldRecords, recordsAt);
  }

  /** Hears of each change to an object that has the label of a rollout. */
  notice(change: 'upserted' | 'deleted' | 'left the shard', object: ArgoObject): void {
    const { namespace = '', labels } = object.metadata;
    const { cluster } = this.options.kube;
    const stream = formatRolloutId({ cluster, namespace, name: labels?.[ROLLOUT_LABEL] ?? '' });
    const known = this.objects.get(stream)?.get(keyOf(object));
    if (change === 'upserted') this.remember(stream, object);
    else this.forget(stream, object);
    if (change === 'left the shard') return;
    const isUnfinished = change === 'deleted' ? known?.isFinished === false : !verdictOf(object);
    // Any other change is the echo of a write.
    const isNews = !known || known.isFinished || change === 'deleted' || isTerminated(object);
    if (isUnfinished && isNews) void this.queue.add(stream);
  }

  /**
   * Starts to show this state. True if the Rollout's status should wait for `onShown`, so that whoever
   * sees it change finds the objects up to date. It never waits twice in a row.
   */
  show(state: Rollout, now: number): boolean {
    const stream = formatRolloutId(state.id);
    if (this.turns.get(stream) === 'objects') return true;
    const hasWaited = this.turns.delete(stream);
    if (!this.hasChanged(stream, state, now)) return false;
    const tried = this.queue.add(stream);
    if (hasWaited) return false;
    this.turns.set(stream, 'objects');
    void Promise.race([tried, this.options.sleep(PATIENCE_MS)]).then(() => {
      this.turns.set(stream, 'status');
      this.options.onShown(stream);
    });
    return true;
  }

  /** To be told of each pass, since pods and Jobs change with no event, and a disowned rollout has no status. */
  afterPass(stream: string): void {
    const { owner, experiment, hasJobs } = this.options.repository.lastSeen(stream) ?? {};
    const traces = [...(this.objects.get(stream)?.values() ?? [])];
    const isUnfinished = traces.some(({ isFinished }) => !isFinished);
    if ((owner && experiment) || (isUnfinished && (hasJobs || !owner))) void this.queue.add(stream);
  }

  nameOf(id: RolloutId, run: string): string | undefined {
    return this.objects.get(formatRolloutId(id))?.get(run)?.name;
  }

  stop(): void {
    this.queue.clear();
  }

  private hasChanged(
    stream: string,
    { runs, experiment, revisions, config }: Rollout,
    now: number,
  ): boolean {
    const all = Object.values(runs);
    if (all.length === 0 && !experiment && !this.objects.has(stream)) return false;
    const stamp = [runs, experiment, config.settings.runObjects, Object.keys(revisions).length];
    const before = this.stamps.get(stream);
    this.stamps.set(stream, stamp);
    if (before) return !same(before, stamp);
    // A worker that starts has no need to read the whole log of every rollout at rest.
    return (
      !!experiment || all.some(({ ended, startedAt }) => !ended || now - startedAt < RECENT_MS)
    );
  }

  private remember(stream: string, object: ArgoObject): void {
    const traces = this.objects.get(stream) ?? new Map<string, Trace>();
    const { name } = object.metadata;
    const isNew = traces.get(keyOf(object))?.name !== name;
    this.objects.set(stream, traces.set(keyOf(object), { name, isFinished: !!verdictOf(object) }));
    if (isNew) this.options.onShown(stream);
  }

  private forget(stream: string, object: ArgoObject): void {
    const traces = this.objects.get(stream);
    traces?.delete(keyOf(object));
    if (traces?.size === 0) this.objects.delete(stream);
  }

  private async sync(stream: string): Promise<void> {
    const { kube, instance } = this.options;
    const id = parseRolloutId(stream);
    const labels = { [ROLLOUT_LABEL]: id.name, [INSTANCE_LABEL]: instance };
    const [AnalysisRun, Experiment] = await Promise.all([
      kube.list('AnalysisRun', id.namespace, labels),
      kube.list('Experiment', id.namespace, labels),
    ]);
    for (const object of [...Experiment, ...AnalysisRun])
      if (isTerminated(object) && !verdictOf(object)) await this.terminate(id, keyOf(object));
    const { state: records, now } = await this.records.load(stream);
    // Until a claim is settled, they may be another installation's to write.
    if (!records || records.rollout.claim || (await this.isOwnerDeleted(records.rollout))) return;
    const runs = await new ReleaseObjects(kube, { AnalysisRun, Experiment }, records, now).write();
    for (const made of runs.slice(AnalysisRun.length)) this.remember(stream, made);
    if (!records.rollout.release && !records.rollout.experiment) this.records.forget(stream);
  }

  /** The log may not know yet. The garbage collector would delete each new object, and so call for the next. */
  private async isOwnerDeleted({ id, owner }: Rollout): Promise<boolean> {
    if (!owner) return false;
    const object = await this.options.kube.get('Rollout', id.namespace, id.name);
    return object?.metadata.uid !== owner.uid || object.metadata.deletionTimestamp !== undefined;
  }

  /** The object goes on asking for as long as it is there, so a request that changes nothing is not recorded. */
  private async terminate(id: RolloutId, target: string): Promise<void> {
    const { repository, recovery, wake } = this.options;
    await recovery.catchUp(id);
    const loaded = await repository.load(id);
    const { outcome, events } = decide(
      loaded.state,
      { type: 'terminate', target },
      { id, now: loaded.now },
    );
    if (outcome.result !== 'accepted') return;
    await repository.append(id, loaded, events, { actor: 'kubernetes', source: 'object' });
    wake(formatRolloutId(id));
  }
}

function keyOf(object: ArgoObject): string {
  return runIdOn(object) ?? object.metadata.name;
}

import { executeCommand, executeTrainCommand } from '@sluice/application';
import {
  type Command,
  DEFAULT_CLUSTER,
  formatRolloutId,
  type GatePolicy,
  inCluster,
  type Outcome,
  type Report,
  type RolloutId,
  type RolloutStatus,
  type RunStatus,
  runStatusOf,
  statusOf,
  TRAIN_STREAMS,
  type TrainCommand,
  type TrainReport,
} from '@sluice/domain';
import { KubeCluster } from '@sluice/kubernetes';
import { sleep, type JsonObject } from '@sluice/lab-world';
import { formatFinding, readRollout } from '@sluice/manifest';
import { Recovery, RolloutRepository } from '@sluice/saga';
import { Fleet } from './fleet';
import { MemoryStore } from './memory-store';
import { ModelCluster } from './model-cluster';
import { NAMESPACE } from './model-stage';
import { FAULTLESS, type Network } from './network';
import { VirtualClock } from './virtual-clock';
import { INSTANCE, type Reachable } from './worker';

const ORIGIN = { actor: 'lab', source: 'rehearsal' };

export interface ModelClustersOptions {
  readonly workers?: number;
  readonly clock?: VirtualClock;
  readonly network?: Network;
  readonly gates?: readonly GatePolicy[];
  /** The list as the operator has written it. By default, each cluster once under its own name. */
  readonly listed?: (clusters: readonly ModelCluster[]) => readonly Reachable[];
}

/** One installation over several clusters on the model: one log, one schedule and one clock. */
export class ModelClusters {
  readonly clock: VirtualClock;
  readonly store: MemoryStore;
  private readonly empty: () => void;
  /** The default one is first. */
  readonly all: readonly ModelCluster[];
  readonly fleet: Fleet;
  /** That of a process in the API role. */
  readonly repository: RolloutRepository;
  /** What has halted a stream, or gone wrong in a way that no outage explains. */
  readonly errors: unknown[] = [];

  /** `others` are the clusters beside the default one. */
  constructor(others: readonly string[], options: ModelClustersOptions = {}) {
    const { workers = 2, network = FAULTLESS, gates, listed = (all) => all } = options;
    const clock = (this.clock = options.clock ?? new VirtualClock());
    const store = (this.store = new MemoryStore(clock));
    this.empty = store.backUp();
    this.all = [DEFAULT_CLUSTER, ...others].map((name) => new ModelCluster(name, clock));
    const clusters = listed(this.all);
    this.repository = new RolloutRepository(
      store,
      undefined,
      async (id, type) =>
        recoveries.get(id.cluster)?.beforeCommand(id, type, (ms) => sleep(clock, ms)),
      gates,
    );
    const recoveries: Map<string | undefined, Recovery> = new Map(
      clusters.map(({ kube }) => [
        kube.cluster,
        new Recovery(this.repository, new KubeCluster(kube), INSTANCE),
      ]),
    );
    this.fleet = new Fleet(this.cluster().world, clock, store, network, workers, clusters, gates);
    this.fleet.onError = (error) => void this.errors.push(error);
  }

  cluster(name = DEFAULT_CLUSTER): ModelCluster {
    const found = this.all.find((each) => each.name === name);
    if (!found) throw new Error(`the model has no cluster ${name}`);
    return found;
  }

  /** Applies a Rollout as the API would. What it names must be in that cluster's world already. */
  async apply(cluster: string, object: JsonObject, namespace = NAMESPACE): Promise<RolloutId> {
    const { rollout, findings } = readRollout(object, { namespace });
    if (!rollout) throw new Error(findings.map(formatFinding).join('; '));
    const id = { ...inCluster(cluster), namespace, name: rollout.name };
    await this.execute(id, { type: 'apply', spec: rollout.spec });
    return id;
  }

  async execute(id: RolloutId, command: Command, actor = ORIGIN.actor): Promise<Outcome> {
    const { outcome } = await executeCommand(this.repository, id, command, { ...ORIGIN, actor });
    this.fleet.addJob(formatRolloutId(id), 0);
    return outcome;
  }

  async status(id: RolloutId): Promise<RolloutStatus | undefined> {
    const report = (await this.store.report(formatRolloutId(id))) as Report | null | undefined;
    const { state, now } = await this.repository.load(id);
    return state && state.standing !== 'removed'
      ? statusOf(state, report ?? undefined, now)
      : undefined;
  }

  async commandTrain(name: string, command: TrainCommand): Promise<Outcome> {
    const origin = { ...ORIGIN, actor: 'by' in command ? command.by : ORIGIN.actor };
    const { outcome } = await executeTrainCommand(this.repository, name, () => command, origin);
    this.fleet.addJob(TRAIN_STREAMS + name, 0);
    return outcome;
  }

  /** Newest first. */
  async runsOf(train: string): Promise<readonly RunStatus[]> {
    const report = (await this.store.report(TRAIN_STREAMS + train)) as TrainReport | undefined;
    const { state, version } = await this.repository.trains.load(train);
    const current = report?.version === version ? report : undefined;
    return (state?.runs ?? []).map((run) => runStatusOf(run, current)).reverse();
  }

  setDatabase(state: 'up' | 'down'): void {
    this.store.available = state === 'up';
    this.fleet.noticeDatabase();
  }

  /** The database is replaced with an empty one, and the workers start again. */
  wipe(): void {
    void this.fleet.crash();
    this.store.available = true;
    this.empty();
  }

  wait(seconds: number): Promise<void> {
    return sleep(this.clock, seconds * 1000);
  }

  /** What the judges have found, each with its cluster. A judge looks only once it has been told to begin. */
  get violations(): readonly string[] {
    return this.all.flatMap(({ name, judge }) =>
      judge.violations.map(({ message }) => `${name}: ${message}`),
    );
  }

  /** Lets time pass until the story ends, and then stops everything. */
  async run<Result>(story: () => Promise<Result>): Promise<Result> {
    try {
      return await this.clock.run(story());
    } finally {
      this.fleet.stop();
      for (const cluster of this.all) cluster.stop();
    }
  }
}

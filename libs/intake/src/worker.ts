import { TrainProcess } from '@sluice/application';
import { parseStandaloneId, type Report, same } from '@sluice/domain';
import type { EventLog, ReconcileSchedule, SharedCache } from '@sluice/event-store';
import { KubeCluster, type KubeClient } from '@sluice/kubernetes';
import {
  CapProcess,
  Discovery,
  type InTurn,
  LocalCache,
  Recovery,
  type RolloutRepository,
  type Routing,
  Saga,
  type Shard,
  Standby,
  type Wake,
} from '@sluice/saga';
import { ReleaseMirror } from './analysis-objects/release-mirror';
import { watchAnalysisObjects } from './analysis-objects/watch';
import { Intake } from './intake';
import { KubeOfflineObjects } from './offline-objects';
import type { StandaloneAnalyst } from './standalone/standalone-pass';
import { Standalones } from './standalone/standalones';

export interface WorkerOptions {
  readonly instance: string;
  /** Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
  readonly shard: Shard;
  readonly inTurn?: InTurn;
  readonly kube: KubeClient;
  readonly log: EventLog;
  readonly schedule: ReconcileSchedule;
  readonly cache: SharedCache;
  readonly repository: RolloutRepository;
  readonly analyst: StandaloneAnalyst;
  routing(cache: SharedCache): Routing;
  wake: Wake;
  sleep(ms: number): Promise<void>;
  /** Told when a rollout is halted. */
  onHalt(stream: string, error: unknown): void;
  /** Told of a failure that will be tried again. `what` is a sentence for the log. */
  onTrouble(stream: string, error: unknown, what: string): void;
  onReport?(stream: string, report: Report | undefined, previous: Report | undefined): void;
}

/** All that watches one cluster and acts on it. The server and the simulator each put one together. */
export class Worker {
  readonly saga: Saga;
  readonly recovery: Recovery;
  private readonly intake: Intake;
  private readonly standby: Standby;
  private readonly discovery: Discovery;
  private readonly mirror: ReleaseMirror;
  private readonly standalones: Standalones;
  private isAway = false;

  constructor(private readonly options: WorkerOptions) {
    const { kube, repository, instance, routing, onTrouble } = options;
    const cluster = new KubeCluster(kube);
    const objects = new KubeOfflineObjects(kube);
    this.recovery = new Recovery(repository, cluster, instance);
    const shared = { ...options, cluster, objects, recovery: this.recovery };
    const tell =
      (what: string) =>
      (stream: string, error: unknown): void =>
        onTrouble(stream, error, what);
    this.discovery = new Discovery({
      ...shared,
      onError: tell('a checkpoint is not in the log yet'),
    });
    this.standby = new Standby({
      ...shared,
      routing: routing(new LocalCache(() => cluster.now())),
      known: () => this.discovery.known,
      onError: tell('a pass without the database has failed'),
    });
    this.mirror = new ReleaseMirror({
      ...shared,
      onShown: (stream) => this.intake.refresh(stream),
      onError: tell('its AnalysisRuns and Experiments are not up to date'),
    });
    this.standalones = new Standalones({
      ...shared,
      onError: tell('a standalone AnalysisRun or Experiment is held up'),
    });
    this.intake = new Intake({
      ...shared,
      mirror: this.mirror,
      onChange: this.standby.wake,
      onError: tell('a Rollout object is not up to date'),
    });
    this.saga = new Saga({
      ...shared,
      routing: routing(options.cache),
      onError: options.onHalt,
      countRollouts: () => this.discovery.known.size,
      processes: [
        {
          pass: async (stream, report) => {
            const id = parseStandaloneId(stream);
            return id && this.standalones.pass(id, report);
          },
        },
        new TrainProcess(options),
        new CapProcess(options),
      ],
      onReport: (stream, report, previous) => {
        options.onReport?.(stream, report, previous);
        if (options.shard.hasStream(stream)) {
          this.intake.refresh(stream);
          this.mirror.afterPass(stream);
          this.standalones.wakeFor(stream);
        }
        const hasMoved =
          report?.version !== previous?.version || !same(report?.pods, previous?.pods);
        const state = hasMoved ? repository.lastSeen(stream) : undefined;
        if (state) repository.gates.followersOf(state).forEach((each) => options.wake(each));
      },
    });
  }

  /** Returns the function that stops it. */
  watch(): () => void {
    const wake: Wake = (stream, isInBulk) => {
      this.options.wake(stream, isInBulk);
      this.standby.wake(stream);
      this.standalones.wakeFor(stream);
    };
    const stops = [
      // Long lists are read in this order, and an object may have been aborted while no worker ran.
      this.intake.watch(),
      this.saga.watch(wake, this.discovery.found),
      watchAnalysisObjects(this.options, this.mirror, this.standalones),
    ];
    return () => {
      stops.forEach((stop) => stop());
      this.standby.databaseIsUp();
    };
  }

  /** To be told when the database has not answered for a moment, and each time that it has. */
  hearOfDatabase(state: 'up' | 'away'): void {
    if (state === 'away') this.standby.databaseIsAway();
    else this.standby.databaseIsUp();
    if (state === 'up' && this.isAway) {
      this.discovery.checkAll();
      this.intake.retryNow();
      this.standalones.checkAll();
    }
    this.isAway = state === 'away';
  }
}

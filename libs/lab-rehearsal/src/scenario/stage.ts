// What the scenario runner drives. The model and the real world each implement it.
import type { Command, RevisionStatus, RolloutId, RolloutStatus } from '@sluice/domain';
import type { KindName } from '@sluice/kubernetes';
import type { Answer, Call, TranscriptEntry, JsonObject, World } from '@sluice/lab-world';
import type { Sync } from './cluster';
import type { ClusterObject } from './load';

/** A fresh, empty namespace with its stand-ins running, and a controller that watches it. */
export interface Stage {
  /** On a real cluster: the path of an administrator's. */
  readonly kubeconfig?: string;
  readonly world: World;
  readonly controller: Controller;
  /** Carries one request through a router's data plane to a pod. It never rejects. */
  send(call: Call): Promise<Answer>;
  readonly sync: Sync;
  /** Brings the manifests to the cluster, where that takes more than creating them. */
  create?(objects: readonly ClusterObject[]): Promise<void>;
  /** Why a real router is not yet serving what its stand-in is. */
  whyNotServing?(): Promise<string | undefined>;
  /** Where real routers have disagreed with their stand-ins. */
  findings?(): readonly string[];
  /** Starts a metric service that the controller can reach, and resolves to its URL. */
  serveMetrics(answer: MetricService): Promise<string>;
  /** Tells of each write that changed nothing, where the stage can see those. No watch does. */
  onIdleWrite?(listener: (kind: KindName, name: string) => void): void;
  /** Lets the world's time pass until `story` settles. */
  run<T>(story: Promise<T>): Promise<T>;
  /** Ends all that the stage has started. */
  close(): Promise<void>;
}

/** A stage that something else runs and closes, as a train's does for its members. */
export type RolloutStage = Omit<Stage, 'run' | 'close'>;

/** Answers a GET of a path. */
export type MetricService = (path: string) => Promise<{ status: number; body: string }>;

type Verb =
  | 'setImage'
  | 'scale'
  | 'promote'
  | 'promoteFull'
  | 'pause'
  | 'resume'
  | 'abort'
  | 'retry'
  | 'undo'
  | 'rollback'
  | 'restart';

export type OperatorCommand = Extract<Command, { type: Verb }>;

export type OfflineOperatorCommand = Extract<OperatorCommand, { type: 'abort' | 'scale' }>;

/** `restore` goes back to the last `backup`. It and `wipe` restart the controller. */
export type DatabaseChange = 'down' | 'up' | 'backup' | 'restore' | 'wipe';

export interface Status extends Pick<RolloutStatus, 'phase' | 'message'> {
  /** Newest first. */
  readonly revisions: readonly Pick<RevisionStatus, 'images' | 'role'>[];
}

/** One rollout, as its user can handle it. */
export interface RolloutHandle {
  /** `rollout` is a whole Rollout object that names the world's namespace. Rejects if invalid. */
  apply(rollout: JsonObject): Promise<void>;
  /** Resolves once the controller has answered, even with a refusal. */
  direct(command: OperatorCommand): Promise<void>;
  /** Undefined while the controller cannot say, as when its database is down. */
  status(): Promise<Status | undefined>;
}

/** A rollout controller with one rollout, as its user and its operator can handle it. */
export interface Controller extends RolloutHandle {
  /** Kills the controller with no warning, and resolves when another has started. */
  crash(): Promise<void>;
  setDatabase(change: DatabaseChange): Promise<void>;
  /** Gives a command in the way that is left while the database is down. */
  directOffline(command: OfflineOperatorCommand): Promise<unknown>;
  /** What the controller has recorded, on the world's clock. It is only ever shown to people. */
  history(id?: RolloutId): Promise<readonly TranscriptEntry[]>;
}

export interface StageOptions {
  /** Whether an analysis will ask a Prometheus about the requests. */
  readonly prometheus?: boolean;
  /** How commands reach Sluice. Default: its API. */
  readonly via?: 'api' | 'object';
  /** Runs in place of Sluice. */
  readonly controller?: (world: World) => Controller;
}

export type OpenStage = (options: StageOptions) => Promise<Stage>;

import {
  type AlbResources,
  type Analysis,
  type Backend,
  type Checkpoint,
  type ClusterEffect,
  type ClusterFacts,
  type Definition,
  type DefinitionRequest,
  type ExperimentStart,
  type ExperimentWeights,
  type Hash,
  type Labels,
  type LabelSelector,
  type Measurement,
  type MeasurementTask,
  type OwnerId,
  type Reading,
  type RolloutId,
  type RoutingEffect,
  type RoutingFacts,
  type RulesReading,
  type Split,
  type TargetGroupReading,
  type Templates,
  type Wiring,
  type WorkloadRef,
} from '@sluice/domain';
import type { NamespaceScope } from './shard';

/** Which objects make up a rollout's world. */
export interface Scope {
  readonly id: RolloutId;
  readonly owner?: OwnerId | undefined;
  /** The API has it now, after an object. */
  readonly isDisowned?: boolean;
  readonly selector?: LabelSelector | undefined;
  readonly wiring: Wiring;
  readonly workloadRef?: WorkloadRef | undefined;
  /** The Deployment that is to take over. It need not exist yet. */
  readonly toDeployment?: string | undefined;
  /** The labels of the newest pod template, once there is one. */
  readonly podLabels?: Labels | undefined;
  readonly stable?: Hash | undefined;
  readonly stableLabels?: Labels | undefined;
  /** The keys of the pod labels that change with a revision's role. */
  readonly roleKeys?: readonly string[];
  /** Whether a size or a label depends on routes that the Rollout does not name. */
  readonly needsAllRoutes?: boolean;
  readonly isDrainingPods?: boolean;
  readonly hasJobs?: boolean;
  readonly experiment?: ExperimentStart | undefined;
  /** Its Services that the routes may list. */
  readonly experimentOnRoutes?: ExperimentWeights | undefined;
  /** Those that the routes may say. */
  readonly splits?: readonly Split[] | undefined;
  /** The namespaces that Sluice may touch. Absent: all. */
  readonly namespaces?: readonly string[] | undefined;
  /** It goes first where rollouts wait in line. */
  readonly urgent?: boolean;
  /** It is taking traffic back, and not only to make way for a newer revision. */
  readonly isEmergency?: boolean;
  /** Lists that are sure to be empty, but for a watch's lag, may be left to `RoutingView.confirm`. */
  readonly isProvisional?: boolean;
}

/**
 * Names a stream whose world may have changed. It carries no facts, so it cannot be stale.
 * One that comes in bulk, from a watch that lists everything, may wait behind all others.
 */
export type Wake = (stream: string, isInBulk?: boolean) => void;

export interface Port<View> {
  /** Reads from the API server, never from a cache. Rejects with `Unavailable`. */
  observe(scope: Scope): Promise<View>;
  /** Returns the function that stops watching. */
  watch(shard: NamespaceScope, wake: Wake): () => void;
}

export interface CheckpointView {
  readonly latest: Checkpoint | undefined;
  /** Differs between two views if a checkpoint has been written in between. */
  readonly revision: string | undefined;
  readonly templates: Templates;
  /** Whether it is where it should be, for a rollout with this stable revision. */
  isKeptOn(stable: Hash | undefined): boolean;
  /** Conditional on `latest`, which it then replaces. Rejects with `Outdated` or `Unavailable`. */
  write(checkpoint: Checkpoint): Promise<void>;
}

export interface ClusterView {
  readonly facts: ClusterFacts;
  readonly checkpoint: CheckpointView;
  /** Conditional on the object as this view saw it. Rejects with `Outdated` or `Unavailable`. */
  apply(effect: ClusterEffect): Promise<void>;
  /** A dry run. A refusal, as by a disruption budget, is the reading's reason. */
  readEviction(pod: string): Promise<Reading<true>>;
}

export interface RoutingView {
  factsFor(intended: Split | undefined): RoutingFacts;
  /** Comes before any decision or write on a provisional view. Rejects with `Outdated` or `Unavailable`. */
  confirm(): Promise<void>;
  /** Conditional on the object as this view saw it. Rejects with `Outdated` or `Unavailable`. */
  apply(effect: RoutingEffect): Promise<void>;
  /** No reading from before `since`, on the log's clock, is used. */
  readRules(intended: Split, since: number): Promise<Reading<RulesReading>>;
  readTargets(backend: Backend): Promise<Reading<readonly TargetGroupReading[]>>;
  readAlbResources(ingress: string): Promise<Reading<AlbResources>>;
}

export interface Analyst {
  /** Finds and merges an analysis's templates. Whatever stands in the way is the reading's reason. */
  define(id: RolloutId, request: DefinitionRequest): Promise<Reading<Definition>>;
  /** Why one of them is missing or broken. Undefined also if the cluster does not answer. */
  faultIn(id: RolloutId, templates: Analysis['templates']): Promise<string | undefined>;
  /** Undefined if there is nothing to count yet: a Job is started, or the cluster is away. */
  measure(task: MeasurementTask): Promise<Measurement | undefined>;
}

export interface Cluster extends Port<ClusterView> {
  /** As in a rollout's id: absent for the default cluster. */
  readonly name?: string | undefined;
  /** For a rollout of which nothing is known but its name. Rejects with `Unavailable`. */
  checkpoint(id: RolloutId): Promise<CheckpointView>;
  /** The API server's clock, which is all that workers share without the log. */
  now(): Promise<number>;
  /** `onCheckpoint` is told of each stream that has one. */
  watch(shard: NamespaceScope, wake: Wake, onCheckpoint?: Wake): () => void;
}

export type Routing = Port<RoutingView>;

/** The cluster did not answer, or refused. After a write, the outcome is unknown. */
export class Unavailable extends Error {}

/** A permission or a policy forbids the write, for every worker alike. It has not been made. */
export class Denied extends Unavailable {}

/** The workload's checkpoint gives its cluster another name, so another stream may be running it. */
export class NamedOtherwise extends Unavailable {}

/** The object has changed since it was observed, so the write was not made. */
export class Outdated extends Error {}

/** For a `catch` that expects nothing else. */
export function onlyUnavailable(error: unknown): Unavailable {
  if (error instanceof Unavailable) return error;
  throw error;
}

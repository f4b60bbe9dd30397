// Every type in this folder is stored for ever, in the log or in a checkpoint, and the folder imports
// nothing from outside. So no refactoring of the state can change the format. A field may be added if
// it is optional. Any other change takes a new schema version, and an upcast in codec.ts.
import type { Analyses, Config, Step, Wiring } from './config';
import { type GateEvent } from './gates';
import type { LogPosition, SavedRollout } from './saved-rollout';
import {
  type Backend,
  type Evidence,
  type ExperimentStart,
  type Followed,
  type Freeze,
  type Hash,
  type Lane,
  type LastSyncedObject,
  type Measurement,
  type Offer,
  type OwnerId,
  type RefusalCode,
  type RevisionIdentity,
  type RolloutId,
  type RunStart,
  type Selects,
  type Split,
  type Verdict,
} from './values';

export type RolloutEvent =
  RequestEvent | ReleaseEvent | StepEvent | AnalysisEvent | ExperimentEvent | GateEvent;

/** What people and their tools asked for. */
export type RequestEvent =
  | Event<'SpecApplied', { id: RolloutId; config: Config }>
  | Event<'ReplicasSet', { replicas: number }>
  | Event<'RolloutPaused'>
  | Event<'RolloutResumed'>
  | Event<'RestartRequested', { restartAt: number }>
  | Event<'WorkloadFollowed', Followed>
  | Event<'RevisionRequested', { revision: RevisionIdentity }>
  | Event<'RevisionDropped', { revision: Hash }>
  | Event<'RetryRequested', { revision: Hash }>
  | Event<'FullPromotionRequested', { revision: Hash }>
  | Event<'ImageOffered', Offer>
  | Event<'RolloutFrozen', Freeze>
  | Event<'RolloutUnfrozen'>
  | Event<'OverrideGranted', { revision: Hash }>
  | Event<'WaitAttested', { wait: string }>
  | Event<'ObjectAdopted', OwnerId & { found?: Recovery }>
  | Event<'ObjectRead', LastSyncedObject>
  | Event<'ObjectDisowned', { why: string }>
  /** Someone has said what a rollout that was awaiting recovery is to run. */
  | Event<'HoldLifted'>
  | Event<'RemovalRequested'>
  | Event<'RolloutRemoved'>
  | Event<'CommandIgnored', Declined>
  | Event<'CommandRefused', Declined & { code: RefusalCode }>;

interface Declined {
  readonly command: string;
  readonly message: string;
  /** The one that the command asked for, so that an audit by image finds it. */
  readonly image?: string | undefined;
}

/** The course of a release. */
export type ReleaseEvent =
  | Event<'ReleaseStarted', { revision: Hash; steps: readonly Step[]; analyses?: Analyses }>
  | Event<'AnalysesChanged', { analyses: Analyses }>
  | Event<'StepCompleted', { index: number; skipped: boolean }>
  | Event<'DeadlineExceeded', { revision: Hash }>
  | Event<'ReleasePromoted', { revision: Hash; home: Lane }>
  | Event<'ReleaseAborted', { revision: Hash; reason: string }>
  | Event<'ReleaseSuperseded', { revision: Hash }>
  | Event<'FallbackReplaced', { revision: Hash; home: Lane }>
  /** `declared` is the revision that Git goes on asking for. */
  | Event<'RolledBack', { revision: Hash; home: Lane; declared?: Hash | undefined }>
  | Event<'RevisionPruned', { revision: Hash }>
  | Event<'ClusterFoundAhead', Recovery>
  | Event<'CheckpointRestored', Restoration>
  | Event<'ClaimWon' | 'ClaimRefused'>;

/** The checkpoint on the cluster, as the log takes it over. Its offline events come next. */
export interface Restoration {
  readonly log: LogPosition;
  readonly rollout: SavedRollout;
  /** How many offline events it had. */
  readonly offline: number;
  /** The log has the checkpoint's config, with the values that are left out there. */
  readonly hasConfig: boolean;
  /** It was made from a log that this one does not continue. */
  readonly isForeign: boolean;
}

interface Replacement {
  readonly pod: string;
  readonly revision: Hash;
  readonly cause: 'restart' | 'orphaned';
  /** Pods that were to be evicted before it, and are still there. */
  readonly pending?: readonly string[];
}

/** The saga's steps: an intent, recorded before its effect, or the evidence for the next one. */
export type StepEvent =
  | PodDrainEvent
  | Event<'WiringAdopted', Adoption>
  | Event<'WiringReleased'>
  | Event<'EpochRaised', { epoch: number }>
  | Event<'ScaledUp' | 'ScaledDown', Undoing<{ revision: Hash; replicas: number }>>
  | Event<'SelectorSwitched', Undoing<Switch>>
  | Event<'SelectorDrifted', Switch>
  /** The pods that serve have the label by which a selector is about to pick two revisions. */
  | Event<'PairLabelled', { backend: Backend }>
  | Event<'CapacityVerified', OnBackend & { pods: readonly string[]; evidence: Evidence }>
  | Event<'TrafficShifted', Undoing<{ split: Split }>>
  | Event<'TrafficDrifted', { route: string; seen?: Split }>
  | Event<'TrafficWritten'>
  | Event<'TrafficVerified', { evidence: readonly Evidence[]; lingersMs: number }>
  | Event<'TrafficSettled', Settling>
  /** A revision's pods are seen to be out of one backend. `RevisionDrained` follows a settle time later. */
  | Event<'PodsLeft', OnBackend & { evidence: Evidence }>
  | Event<'RevisionDrained', OnBackend>
  /** A revision's pods are about to lose the role by which these Services, behind a load balancer, select them. */
  | Event<'RoleRemovalStarted', { revision: Hash; backends: readonly Backend[] }>
  | Event<'RoleRemovalEnded', { revision: Hash }>
  /** It is recorded before the pod is evicted or drained. */
  | Event<'PodReplaced', Replacement>
  /** The size that the Deployment is to have. It rises too, when the Deployment is to take over. */
  | Event<'WorkloadScaledDown', { replicas: number }>;

/** Pods that leave their Services before they go. */
export type PodDrainEvent =
  | Event<'PodDrainStarted', OnPods & { services: readonly Backend[]; serving: number }>
  | Event<'ServingPodsLabelled'>
  | Event<'PodsLeftServices' | 'PodsDrained', OnPods & { evidence: Evidence }>
  | Event<'PodDrainRecalled', OnPods>
  | Event<'PodDrainEnded', { pods: readonly string[] }>;

interface OnPods {
  readonly revision: Hash;
  readonly pods: readonly string[];
}

export type AnalysisEvent =
  | Event<'AnalysisStarted', RunStart>
  | Event<
      'MeasurementTaken',
      { run: string; metric: string; number: number; measurement: Measurement }
    >
  | Event<'AnalysisEnded', { run: string; verdict: Verdict | 'Cancelled'; reason: string }>
  | Event<'AnalysisOverruled', { run: string }>;

export type ExperimentEvent =
  | Event<'ExperimentStarted', ExperimentStart>
  /** Its pods are ready and have their traffic. Its duration counts from here. */
  | Event<'ExperimentRunning'>
  | Event<'ExperimentEnded', { verdict: Verdict | 'Cancelled'; reason: string }>
  /** The stable revision cannot play its part, so the step waits for a person. */
  | Event<'ExperimentBlocked', { reason: string }>
  /** Its pods and Services are gone. */
  | Event<'ExperimentRemoved'>;

/** The Services and routes as they were found, which is where every plan starts from. */
export interface Adoption {
  readonly wiring: Wiring;
  readonly home: Lane;
  readonly selections: Readonly<Record<Backend, Selects>>;
  readonly split?: Split;
  /** The revisions that had pods. */
  readonly running?: readonly Hash[];
}

/** What the cluster runs, when the log has lost the events that led there, or never had them. */
export interface Recovery {
  readonly epoch: number;
  readonly replicas: number;
  readonly stable?: Hash;
  readonly revisions: readonly (RevisionIdentity & { readonly replicas: number })[];
}

interface Settling {
  readonly drained: readonly Lane[];
  readonly evidence: readonly Evidence[];
  /** The time that it was decided for. A split that ran out before the append has not been checked. */
  readonly asOf?: number;
}

interface Switch {
  readonly backend: Backend;
  readonly selects: Selects;
  readonly leaving: readonly Hash[];
  /** Those of them with a pod whose registration with a load balancer may still be on its way. */
  readonly registering?: readonly Hash[] | undefined;
}

interface OnBackend {
  readonly backend: Backend;
  readonly revision: Hash;
}

type Undoing<Data> = Data & { readonly compensation: boolean };

type Event<Type extends string, Data = unknown> = Type extends string
  ? { readonly type: Type } & Readonly<Data>
  : never;

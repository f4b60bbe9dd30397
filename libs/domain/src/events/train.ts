// The events of a release train. Its stream has its definition and all of its runs. Frozen: see events.ts.
import type { ImagePolicy } from './config';
import type { DeclaredGate } from './declared-gate';
import type { GateKey, GateNote } from './gates';
import type { Hash, Offer, RolloutId } from './values';

export interface TrainSpec {
  readonly stages: readonly Stage[];
  readonly onFailure: 'rollback' | 'hold';
  readonly onNewRun: 'supersede' | 'queue';
  /** How long a member that Argo CD tracks is given, once its stage has started, to get its images. */
  readonly gitTimeoutMs: number;
  /** Which of the images that webhooks announce start a run. */
  readonly imagePolicies: readonly ImagePolicy[];
}

export interface Stage {
  readonly name: string;
  readonly rollouts: readonly RolloutId[];
  readonly gates: readonly DeclaredGate[];
}

export type TrainEvent =
  | { readonly type: 'TrainApplied'; readonly spec: TrainSpec }
  | { readonly type: 'TrainRemoved' }
  | { readonly type: 'TrainCommandDeclined'; readonly command: string; readonly message: string }
  | ({ readonly type: 'RunRequested'; readonly run: number } & RunRequest)
  | (RunEvent & { readonly run: number });

export interface RunRequest {
  readonly images: readonly string[];
  /** Whose rights it acts with. */
  readonly by: string;
  /** Those who asked for the images that it takes over from the runs that it supersedes. */
  readonly alsoBy: readonly string[];
  readonly offers: readonly Offer[];
}

export type RunEvent =
  /** No earlier run that shares a rollout with it is left. */
  | { readonly type: 'RunStarted' }
  | ({ readonly type: 'StageHeld' } & GateNote)
  | { readonly type: 'StageApproved'; readonly gate: GateKey; readonly by: string }
  | { readonly type: 'StageOverridden'; readonly gates: readonly GateKey[] }
  /** `members` are those that lack one of its images. */
  | {
      readonly type: 'StageStarted';
      readonly members: readonly RolloutId[];
      readonly gates: readonly GateNote[];
    }
  | ({ readonly type: 'MemberPromoted' } & Promotion)
  | { readonly type: 'StageCompleted' }
  | ({ readonly type: 'RunStopped' } & Stop)
  /** Someone has said not to wait for its drain, as when its cluster is lost. */
  | { readonly type: 'MemberSkipped'; readonly rollout: RolloutId }
  /** With no router, its pods are only known to be out of service a settle time after this. */
  | { readonly type: 'MemberScaledDown'; readonly rollout: RolloutId }
  | { readonly type: 'MemberWithdrawn'; readonly rollout: RolloutId }
  | { readonly type: 'MemberRollbackStarted'; readonly rollout: RolloutId }
  | { readonly type: 'MemberRolledBack'; readonly rollout: RolloutId }
  /** `unfinished` says why a rollback could not go on. */
  | { readonly type: 'RunEnded'; readonly unfinished?: string | undefined };

export interface Promotion {
  readonly rollout: RolloutId;
  /** The stable revision that it had before. Absent if that is no longer known. */
  readonly from?: Hash | undefined;
}

export interface Stop {
  readonly cause: 'failed' | 'aborted' | 'superseded';
  readonly reason: string;
  readonly rollsBack: boolean;
  /** The one that has failed. */
  readonly member?: RolloutId | undefined;
}

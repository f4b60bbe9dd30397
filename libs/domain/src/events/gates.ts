// What may hold a release back, or a stage of a train. Frozen: see events.ts.
import { type DeclaredGate, type Placed } from './declared-gate';
import type { Freeze, Hash, RolloutId } from './values';

export type Gate = DeclaredGate | (Placed & (({ readonly kind: 'freeze' } & Freeze) | RunGate));

/** A run of the train that the gate is named after. It has a say over revisions with its images. */
interface RunGate {
  readonly kind: 'train';
  readonly images: readonly string[];
  readonly isOpen: boolean;
  /** The run has approvals to get before this member's stage, which a plain override must not pass. */
  readonly lacksApprovals: boolean;
  readonly reason: string;
}

/** A gate's kind and name, as in `approval/sign-off`. */
export type GateKey = string;

/** What has happened at one gate, for one revision or one stage. */
export interface GateRecord {
  readonly approvers?: readonly string[] | undefined;
  readonly isOverridden?: boolean | undefined;
}

export type GateRecords = Readonly<Record<GateKey, GateRecord>>;

/** Why a gate is open, or closed, in words. */
export interface GateNote {
  readonly gate: GateKey;
  readonly reason: string;
}

/** The end of a step, or of all that are left, as it waits for the gates that it would pass. */
export interface HeldStep {
  readonly index: number | 'all';
  readonly skipped: boolean;
}

/** How far a run of a train has got with one of its members. The actions come in this order. */
export interface RunMark {
  readonly train: string;
  readonly run: number;
  /** Where the run was requested in the log. Runs that share a rollout take turns in this order. */
  readonly position: number;
  readonly action: 'release' | 'withdraw' | 'rollBack';
  /** Why the rollout did not do it. */
  readonly refusal?: string | undefined;
}

export type GateEvent =
  | ({ readonly type: 'StepHeld' } & HeldStep)
  | ({ readonly type: 'GateReached'; readonly revision: Hash } & GateNote)
  | {
      readonly type: 'GateApproved';
      readonly revision: Hash;
      readonly gate: GateKey;
      readonly by: string;
    }
  | {
      readonly type: 'GatesOverridden';
      readonly revision: Hash;
      readonly gates: readonly GateKey[];
    }
  /** It is in one append with the start, or the end of a step, that it allows. */
  | { readonly type: 'GatesPassed'; readonly revision: Hash; readonly gates: readonly GateNote[] }
  /** For a place under the caps on concurrent releases. */
  | { readonly type: 'SlotRequested' }
  | { readonly type: 'SlotReturned' }
  | ({ readonly type: 'RunFollowed' } & RunMark);

/** The line of all that want a place under a cap, or have one. A ticket is the version of a `SlotRequested`. */
export type CapEvent =
  | { readonly type: 'CapJoined'; readonly rollout: RolloutId; readonly ticket: number }
  | { readonly type: 'CapGranted' | 'CapLeft'; readonly rollout: RolloutId };

import { type RunMark } from '../events/gates';
import { type Freeze, type Hash, type Offer, type RefusalCode } from '../events/values';
import { type Approval } from '../gates/approval';
import type { RolloutSpec } from '../spec/spec';
import type { ObjectReading } from './object-reading';

export type Command =
  | { readonly type: 'apply'; readonly spec: RolloutSpec }
  | { readonly type: 'readObject'; readonly object: ObjectReading }
  /** The container `*` means all of them. */
  | {
      readonly type: 'setImage';
      readonly container: string;
      readonly image: string;
      readonly override?: boolean;
    }
  /** An image from a webhook, and the new image of each container that its policy lets it into. */
  | {
      readonly type: 'offerImage';
      readonly offer: Offer;
      readonly images: Readonly<Record<string, string>>;
    }
  | { readonly type: 'declineImage'; readonly image: string; readonly message: string }
  | { readonly type: 'scale'; readonly replicas: number }
  /** With a revision's number, it is refused unless that is the one being released. */
  | { readonly type: 'promote' | 'promoteFull'; readonly revision?: number | undefined }
  | { readonly type: 'pause'; readonly revision?: number | undefined }
  /** Lifts a `pause`, and approves nothing. */
  | { readonly type: 'resume' }
  | { readonly type: 'abort'; readonly revision?: number | undefined }
  | { readonly type: 'retry' }
  /** Ends a run, given by its id, or the experiment, given by its name, on the evidence so far. */
  | { readonly type: 'terminate'; readonly target: string }
  | { readonly type: 'undo'; readonly toRevision?: number }
  /** Makes an earlier stable revision the stable one at once. It lifts a pause unless told not to. */
  | { readonly type: 'rollback'; readonly toRevision?: number; readonly keepsPause?: boolean }
  /** Replaces the pods created before `delayMs` from now. */
  | { readonly type: 'restart'; readonly delayMs: number }
  /** Brings the rollout to rest, then stops managing it. Its pods keep serving. */
  | { readonly type: 'remove' }
  | ({ readonly type: 'freeze' } & Freeze)
  | { readonly type: 'unfreeze' }
  /** Lets a revision past the gates that hold it, and past a queue. It still waits for the drain. */
  | {
      readonly type: 'override';
      readonly approvals?: boolean;
      readonly revision?: number | undefined;
    }
  /** `requesters` are those who have asked for the revision, or have retried it. */
  | ({
      readonly type: 'approve';
      readonly revision: number;
      readonly requesters: readonly string[];
    } & Approval)
  | RunCommand
  /** An admin's word that `wait` is over. `waitingFor` is what the saga has last said it waits for. */
  | { readonly type: 'attest'; readonly wait: string; readonly waitingFor?: string | undefined };

export type RunCommand = Omit<RunMark, 'action' | 'refusal'> & {
  readonly type: 'followRun';
  readonly images: readonly string[];
} & (
    | { readonly action: 'release'; readonly startedAt: number }
    | { readonly action: 'withdraw' }
    | { readonly action: 'rollBack'; readonly to: Hash }
  );

/** Every outcome is in the log, except a refusal for a rollout that has no stream. */
export type Outcome =
  | { readonly result: 'accepted'; readonly message: string }
  | { readonly result: 'unchanged'; readonly message: string }
  | { readonly result: 'refused'; readonly code: RefusalCode; readonly message: string };

/** These take traffic off a bad revision, so they go ahead of other work and are never turned away. */
export function isEmergency(type: string | undefined): boolean {
  return type === 'abort' || type === 'rollback';
}

import { inconclusiveRun, type Analyses, type Run, type Slot } from './analysis';
import { fingerprint } from './fingerprint';
import type { Freeze } from './freeze';
import { layoutOf, type Backend, type Member } from './layout';
import type { Owner } from './owner';
import type { PodDrain } from './pod-drain';
import type { RolloutId } from './rollout-id';
import type { LabelSelector, PodTemplate, Settings, Step, Wiring, WorkloadRef } from './spec';
import { LANES, reaches, type Lane, type Split } from './split';

/** A revision's identity, and the value of its pods' `rollouts-pod-template-hash` label. */
export type Hash = string;

/** The fold of a rollout's events. Times are epoch milliseconds on the log's clock. */
export interface Rollout {
  readonly id: RolloutId;
  readonly version: number;
  /** The last version at which the goal changed. A report from before it is out of date. */
  readonly goalVersion: number;
  /** The last version at which the intent took a new epoch. */
  readonly epochVersion: number;
  readonly config: Config;
  readonly replicas: number;
  readonly paused: boolean;
  readonly restartAt?: number | undefined;
  readonly freeze?: Freeze | undefined;
  readonly standing: 'managed' | 'held' | 'removing' | 'removed';
  /** Its checkpoint is from another log, whose installation may still be running it. */
  readonly claim?: 'pending' | 'refused' | undefined;
  /** The Rollout object that owns the spec. Absent: the API does. */
  readonly owner?: Owner | undefined;
  /** An object has owned it and none does now, so its ReplicaSets may still be marked as that one's. */
  readonly isDisowned: boolean;
  /** The `workloadRef` object as it was when last followed. */
  readonly followed?: Followed | undefined;

  readonly revisions: Readonly<Record<Hash, Revision>>;
  /** The highest number that a revision has had. None is given twice, since people approve by it. */
  readonly lastNumber: number;
  /** The latest images that webhooks have had released, oldest first. */
  readonly offers: readonly Offer[];
  /** The revision that was asked for last. */
  readonly requested?: Hash | undefined;
  /** The fallback: where traffic goes when no release wants it elsewhere. */
  readonly stable?: Hash | undefined;
  readonly release?: Release | undefined;
  readonly waiting?: Waiting | undefined;
  readonly aborted?: { readonly revision: Hash; readonly reason: string } | undefined;
  /** Whether the last release was cut short, so that the steps now under way undo it. */
  readonly compensating: boolean;

  /** The latest analysis run of each kind. */
  readonly runs: Readonly<Partial<Record<Slot, Run>>>;
  /** Whether any run has ever had a use for Jobs, which are then looked for. */
  readonly hasJobs: boolean;

  readonly intent: Intent;
}

export interface Offer {
  readonly image: string;
  /** When the registry says that it was pushed. */
  readonly pushedAt?: number | undefined;
}

export interface Followed {
  readonly template: Hash;
  readonly selector?: LabelSelector;
  /** See `WorkloadFact`. */
  readonly signature?: string;
}

/** The part of a spec that only `apply` changes. */
export interface Config {
  readonly selector?: LabelSelector;
  readonly workloadRef?: WorkloadRef;
  readonly wiring: Wiring;
  readonly steps: readonly Step[];
  readonly analyses?: Analyses;
  /** Whether the manifest pauses it, so that one which no longer does resumes it. */
  readonly pauses?: true | undefined;
  /** It stands in for a spec that has never been valid, and says only how to find the pods. */
  readonly isPlaceholder?: true | undefined;
  readonly settings: Settings;
}

export interface RevisionIdentity {
  readonly hash: Hash;
  /** Rises each time that the revision is asked for, as in Argo. */
  readonly number: number;
  readonly template: PodTemplate;
}

export interface Revision extends RevisionIdentity {
  readonly firstNumber: number;
  /** The last version at which it was stable, if the log has seen it replaced. */
  readonly stableUntil?: number | undefined;
  readonly retired?: { readonly as: Retirement; readonly at: number } | undefined;
}

export type Retirement = 'replaced' | 'aborted' | 'superseded';

export interface Release {
  readonly revision: Hash;
  readonly steps: readonly Step[];
  /** Absent if the release is excused from them. */
  readonly analyses: Analyses | undefined;
  readonly requestedAt: number;
  /** Whether it goes back to a revision that was stable before the present one. */
  readonly isRollback: boolean;
  /** It has begun while new wiring waited, as the fix for a dead stable, and ends under the old. */
  readonly precedesWiring: boolean;
  /** One past the last step is the promotion. */
  readonly step: number;
  readonly stepAt: number;
  readonly progressAt: number;
  readonly overdue: boolean;
}

export interface Waiting {
  readonly revision: Hash;
  readonly since: number;
  /** Whether a full promotion was asked for before it could start. */
  readonly full: boolean;
  readonly overridden?: boolean;
}

/**
 * The one desired value of every field that Sluice writes, and the evidence that the next change
 * may rest on. Each change takes the next epoch, which is stamped on its object.
 */
export interface Intent {
  readonly epoch: number;
  /** The wiring in use. It trails the configured one until the rollout is at rest. */
  readonly wiring?: Wiring | undefined;
  /** The lane of the stable revision. */
  readonly home: Lane;
  readonly sizes: Readonly<Record<Hash, Size>>;
  readonly selections: Readonly<Record<Backend, Selection>>;
  readonly traffic?: Traffic | undefined;
  /** When each pod was first seen able to serve, by backend, revision and pod. */
  readonly proofs: Readonly<Record<Backend, Readonly<Record<Hash, Proofs>>>>;
  /** The pods whose evictions may have been sent, and so may land at any time. */
  readonly replacing?: readonly string[] | undefined;
  /** Absent until a pod has first had to leave its Services before it went. */
  readonly podDrain?: PodDrain | undefined;
  /** The size of the `workloadRef` Deployment, once Sluice has begun to take over from it. */
  readonly workloadReplicas?: number | undefined;
  /** The epoch at which an admin vouched for what AWS would not say. */
  readonly attestedEpoch?: number | undefined;
}

export type Proofs = Readonly<Record<string, number>>;

export interface Size {
  readonly replicas: number;
  /** The rollout's replica count when this size was chosen. */
  readonly of: number;
  readonly epoch: number;
}

/** One revision; the one that serves and the one that takes over; or every pod with the labels. */
export type Selects = readonly [Hash] | readonly [Hash, Hash] | 'all';

export interface Selection {
  readonly selects: Selects;
  readonly previous: Selects;
  readonly epoch: number;
  /** When the pods that serve were seen to carry the label of the pair that it selects. */
  readonly labelledAt?: number;
  /** The labels of earlier pairs, which a reader that lags may still select by. */
  readonly formerPairs: readonly string[];
  /** Revisions that are no longer selected, and may still be sent requests. */
  readonly leaving: readonly LeavingRevision[];
}

export interface LeavingRevision {
  readonly revision: Hash;
  readonly leftAt?: number;
  /** A load balancer may yet register one of its pods. */
  readonly isRegistering?: true | undefined;
}

export interface Traffic {
  readonly split: Split;
  readonly epoch: number;
  readonly compensation: boolean;
  readonly stage: Stage;
  /** Other splits that may still be in force, each until a time that verification sets. */
  readonly earlier: readonly { readonly split: Split; readonly until?: number }[];
  readonly lastVerified?: Split | undefined;
}

export type Stage =
  | { readonly name: 'intended' | 'drifted' }
  | { readonly name: 'written' | 'verified'; readonly at: number };

export function wiringOf(state: Rollout): Wiring {
  return state.intent.wiring ?? state.config.wiring;
}

export function isRewiring({ intent, config, standing }: Rollout): boolean {
  if (standing === 'removing' || !intent.wiring) return false;
  return fingerprint(intent.wiring) !== fingerprint(config.wiring);
}

/** The keys of the pod labels that change when a revision's role does. */
export function roleKeysOf({ stableMetadata, canaryMetadata }: Settings): readonly string[] {
  return Object.keys({ ...stableMetadata?.labels, ...canaryMetadata?.labels });
}

export function sizeOf(state: Rollout, revision: Hash): number {
  return state.intent.sizes[revision]?.replicas ?? 0;
}

export function revisionOf(state: Rollout, hash: Hash): Revision {
  const revision = state.revisions[hash];
  if (!revision) throw new Error(`revision ${hash} is not in the rollout`);
  return revision;
}

export function selectionOf(intent: Intent, backend: Backend): Selection {
  const selection = intent.selections[backend];
  if (!selection) throw new Error(`${backend} is not part of the wiring`);
  return selection;
}

export function currentStep({ release }: Rollout): Step | undefined {
  return release?.steps[release.step];
}

/** A step at which a person, a timer or an analysis judges the release. */
export function isGate(step: Step | undefined): boolean {
  return step?.kind === 'pause' || step?.kind === 'analysis';
}

/** A person has paused it, or an analysis has left the decision to one. */
export function isHeld({ paused, runs }: Rollout): boolean {
  return paused || inconclusiveRun(runs) !== undefined;
}

export function includes(selects: Selects, revision: Hash): boolean {
  return selects === 'all' || selects.includes(revision);
}

/** The revision that a selection's traffic rests on. */
export function anchorOf(selects: Selects | undefined): Hash | undefined {
  return selects === 'all' ? undefined : selects?.[0];
}

/** The revision that a lane, or a blue-green Service, rests on. */
export function revisionOn(state: Rollout, place: Member['place']): Hash | undefined {
  const member = layoutOf(wiringOf(state)).members.find((each) => each.place === place);
  return member && anchorOf(state.intent.selections[member.backend]?.selects);
}

export function isPair(selects: Selects): selects is readonly [Hash, Hash] {
  return selects !== 'all' && selects.length === 2;
}

export function isOnly(selects: Selects | undefined, revision: Hash): boolean {
  return selects !== 'all' && selects?.length === 1 && selects[0] === revision;
}

/** Every split that requests may be following now. */
export function splitsInForce({ split, earlier }: Traffic): readonly Split[] {
  return [split, ...earlier.map((entry) => entry.split)];
}

/** Whether it is taking traffic back, or waits for a lane or a Service to drain. */
export function isUrgent({ compensating, intent: { traffic, selections } }: Rollout): boolean {
  const isEmptying = (lane: Lane): boolean =>
    !!traffic && !reaches(traffic.split, lane) && traffic.earlier.length > 0;
  return (
    compensating ||
    LANES.some(isEmptying) ||
    Object.values(selections).some(({ leaving }) => leaving.length > 0)
  );
}

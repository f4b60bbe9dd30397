// What Sluice means the cluster to say. The saga's steps change it in evolve-intent.ts.
import type { Wiring } from '../events/config';
import {
  type Backend,
  type ExperimentWeights,
  type Hash,
  type Lane,
  type Selects,
  type Split,
} from '../events/values';

/** How long it may take a load balancer's controller to register a pod that a Service selects, or to deregister one. */
export const REGISTRATION_MS = 60_000;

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
  /** The latest time that each revision lost the stable role behind a load balancer. */
  readonly roleRemovals?: Readonly<Record<Hash, RoleRemoval>> | undefined;
  /** When pods that were lately recalled from a drain were back in their Services, by name. */
  readonly recalledAt?: Readonly<Record<string, number>> | undefined;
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
  readonly rolloutReplicas: number;
  readonly epoch: number;
}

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

export interface RoleRemoval {
  readonly backends: readonly Backend[];
  /** When no pod was left to relabel. */
  readonly endedAt?: number;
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

export interface PodDrain {
  /** Since when there have been pods to drain without a break. Narrowed Services bear it. */
  readonly epoch: number;
  /** By name. */
  readonly pods: Readonly<Record<string, DrainingPod>>;
  /** How many other pods served when the latest of them were chosen. */
  readonly serving: number;
  /** The fewest replicas that the rollout had when those still leaving were chosen. A checkpoint may lack it. */
  readonly replicas?: number;
  /** When every pod that stays was seen to carry the label that keeps it in its Services. */
  readonly labelledAt?: number | undefined;
  /** When the last pod went. */
  readonly endedAt?: number | undefined;
}

export interface DrainingPod {
  readonly revision: Hash;
  readonly epoch: number;
  readonly since: number;
  /** Those that could send it requests when it was chosen. */
  readonly services: readonly Backend[];
  readonly stage:
    | { readonly name: 'leaving' | 'drained' | 'recalled' }
    | { readonly name: 'left'; readonly at: number };
}

/** How many pods must serve beside those that drain, now that the rollout has `replicas`. */
export function podsToStay(drain: PodDrain, replicas: number): number {
  return drain.serving + Math.max(0, replicas - (drain.replicas ?? Infinity));
}

export function selectionOf(intent: Intent, backend: Backend): Selection {
  const selection = intent.selections[backend];
  if (!selection) throw new Error(`${backend} is not part of the wiring`);
  return selection;
}

/** Whether it selects the revision, by name or as one of `all`. */
export function includes(selects: Selects, revision: Hash): boolean {
  return selects === 'all' || selects.includes(revision);
}

/** Whether it selects the revision by name. */
export function namesRevision(selects: Selects, revision: Hash): boolean {
  return selects !== 'all' && selects.includes(revision);
}

/** The revision that a selection's traffic rests on. */
export function anchorOf(selects: Selects | undefined): Hash | undefined {
  return selects === 'all' ? undefined : selects?.[0];
}

export function isPair(selects: Selects): selects is readonly [Hash, Hash] {
  return selects !== 'all' && selects.length === 2;
}

/** Whether it selects the revision by name, and no other. */
export function isOnly(selects: Selects | undefined, revision: Hash): boolean {
  return selects !== 'all' && selects?.length === 1 && selects[0] === revision;
}

export function sameSelects(left: Selects, right: Selects): boolean {
  return left.toString() === right.toString();
}

/** The label by which a selector picks two revisions. Its epoch keeps it from ever being reused. */
export function pairOf([from, to]: readonly [Hash, Hash], epoch: number): string {
  return `${from}.${to}.${epoch}`;
}

/** Every pair label that something may be selecting by. */
export function pairsOf({ selects, epoch, formerPairs }: Selection): readonly string[] {
  return isPair(selects) ? [...formerPairs, pairOf(selects, epoch)] : formerPairs;
}

export function revisionsOfPair(pair: string): readonly [Hash, Hash] {
  const [from = '', to = ''] = pair.split('.');
  return [from, to];
}

/** Every split that requests may be following now. */
export function splitsInForce({
  split,
  earlier,
}: Pick<Traffic, 'split' | 'earlier'>): readonly Split[] {
  return [split, ...earlier.map((entry) => entry.split)];
}

export function isDrainingPods({ podDrain }: Intent): boolean {
  return Object.keys(podDrain?.pods ?? {}).length > 0;
}

/** Whether its ReplicaSet keeps a place for it, beyond the revision's size. */
export function keepsItsPlace(pod: DrainingPod | undefined): boolean {
  return pod?.stage.name === 'leaving' || pod?.stage.name === 'left';
}

/** Before the Services and routes have been taken as they are found. */
export function unwiredIntent(epoch: number, sizes: Intent['sizes']): Intent {
  return { epoch, home: 'a', sizes, selections: {}, proofs: {} };
}

/** The Services of an experiment that a route may list, each with the largest weight that may be in force. */
export function experimentInForce(
  traffic: Pick<Traffic, 'split' | 'earlier'> | undefined,
): ExperimentWeights | undefined {
  const listed = traffic
    ? splitsInForce(traffic).flatMap(({ experiment }) => experiment ?? [])
    : [];
  const weights: Record<Backend, number> = {};
  for (const [service, weight] of listed.flatMap((each) => Object.entries(each.weights)))
    weights[service] = Math.max(weight, weights[service] ?? 0);
  return listed[0] && { lane: listed[0].lane, weights };
}

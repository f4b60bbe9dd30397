import type { Labels, LabelSelector, PodMetadata, PodTemplate } from '../events/config';
import { type Gate } from '../events/gates';
import type {
  Backend,
  Definition,
  Evidence,
  Freeze,
  Hash,
  Lane,
  Measurement,
  RevisionIdentity,
  Selects,
  Slot,
  Split,
  Weights,
} from '../events/values';
import { type Upstreams } from '../rollout/dependency';
import type { ServicePort } from '../spec/pod-defaults';
import type { Lags } from './lags';

/** The revision under which the pods of a `workloadRef` Deployment are observed. */
export const WORKLOAD: Hash = 'workload';

/** What the world looked like, read after the state that it is planned against. */
export interface Observation extends ClusterFacts, RoutingFacts {
  // Readings from AWS and of templates are taken only when the planner asks.

  /** None of it was read before `since`. */
  readonly rules?: Reading<RulesReading> & { readonly since: number };
  readonly targets: Readonly<Record<Backend, Reading<readonly TargetGroupReading[]>>>;
  /** What earlier passes have learned about when those are worth taking. */
  readonly lags?: Lags | undefined;
  /** Whether each pod's disruption budgets would let it be evicted. */
  readonly evictions?: Readonly<Record<string, Reading<true>>> | undefined;
  /** By Ingress. */
  readonly albResources?: Readonly<Record<string, Reading<AlbResources>>> | undefined;
  /** Absent where there is no log to read them from. */
  readonly releaseGates?: GateFacts | undefined;
  /** Why one of the spec's analysis templates cannot be used, if that is known. */
  readonly library?: { readonly fault?: string | undefined } | undefined;
  readonly definitions: Readonly<Partial<Record<Slot, Reading<Definition>>>>;
}

export interface ClusterFacts {
  readonly replicaSets: Readonly<Record<Hash, ReplicaSetFact>>;
  /** Read after the ReplicaSets, so that a scale-down which they report is visible here. */
  readonly pods: readonly PodFact[];
  readonly selectors: Readonly<Record<Backend, SelectorFact>>;
  /** The Services that may select the pods, and that the Rollout does not name. */
  readonly unnamed: Readonly<Record<Backend, UnnamedFact>>;
  /** Those and the named ones. */
  readonly services: Readonly<Record<Backend, ServiceFact>>;
  /** While pods drain: other workloads' pods behind the same Services that lack the serving label. */
  readonly otherPods: readonly { readonly name: string }[];
  readonly workload?: WorkloadFact;
  readonly jobs: readonly JobFact[];
  readonly object?: ObjectFact | undefined;
  /** Why the Rollout object that owned the rollout no longer does. */
  readonly disowned?: string | undefined;
  /** Objects that are missing or unfit, each as a sentence. */
  readonly problems: readonly string[];
}

export interface RoutingFacts {
  readonly routes: readonly RouteFact[];
  /** Why a header or mirror route of the intent cannot be made safely. It is left out of every write. */
  readonly refusal?: string | undefined;
  /** Why requests to the Services of the experiment that the routes list would fail. */
  readonly whyNoExperiment?: string | undefined;
  readonly selectors: Readonly<Record<Backend, SelectorFact>>;
  /** The subsets that some route sends requests to, and that the Rollout does not name. */
  readonly unnamed: Readonly<Record<Backend, UnnamedFact>>;
  /** What something other than the managed routes sends requests to. */
  readonly reached: readonly Backend[];
  /** Services behind an ALB, whose pods count only once they are seen healthy there. */
  readonly balanced: readonly Backend[];
  /** Those of them that an ALB reaches only through the weights that Sluice manages. */
  readonly onlyWeighted?: readonly Backend[];
  /** The Service that each readiness gate waits on. */
  readonly gates: Readonly<Record<string, Backend>>;
  readonly problems: readonly string[];
}

/** Enough of the Rollout object to tell whether the log has read it. */
export interface ObjectFact {
  readonly generation: number;
  /** The mark of its status, if someone other than Sluice has set `abort` there. */
  readonly abortedAtMark?: string | undefined;
  /** Sluice's, which keeps it while it `isDeleted`. */
  readonly hasFinalizer?: boolean;
  readonly isDeleted?: boolean;
}

export interface Stamped {
  /** The epoch on the object, 0 if it has none. */
  readonly epoch: number;
}

export interface ReplicaSetFact extends Stamped {
  readonly revision: RevisionIdentity;
  readonly replicas: number;
  /** The rollout's replica count when it was last written. */
  readonly rolloutReplicas: number;
  /** Whether the ReplicaSet controller has acted on the latest write. */
  readonly current: boolean;
  /** The fingerprint of the `PodOverlay` on its template. */
  readonly overlay: string;
  /** Its template has something of Sluice's that Argo would take for a change. */
  readonly hasAdditions?: boolean;
  /** The role metadata on its template. */
  readonly role?: PodMetadata | undefined;
  /** It lacks the reference to the Rollout object that owns it, or is still marked as a former one's. */
  readonly isUnclaimed?: boolean;
  /** Why it cannot create pods. */
  readonly trouble?: string;
  readonly troubleSince?: number | undefined;
  /** The end of its scale-down delay, as it is shown there. Nothing is decided on it. */
  readonly scaleDownAt?: number | undefined;
}

export interface PodFact {
  readonly name: string;
  readonly revision: Hash;
  /** On a dual-stack cluster it has two, and a target group takes one family. */
  readonly ips: readonly string[];
  readonly createdAt: number;
  readonly terminating: boolean;
  readonly containersReady: boolean;
  /** Absent until its containers have started. */
  readonly runningSince?: number | undefined;
  readonly isUnscheduled?: boolean;
  /** Absent unless it is Ready. */
  readonly readySince?: number;
  /** Absent while it is Ready. */
  readonly unreadySince?: number | undefined;
  readonly pendingGates: readonly string[];
  readonly passedGates: readonly string[];
  readonly labels: Labels;
  /** How long it goes on serving after it is deleted. */
  readonly sleepMs: number;
  readonly deletionCost: number;
  /** Whether it stays in a Service that is narrowed for a drain. */
  readonly hasServingLabel: boolean;
  /** The epoch of the last drain, or recall from one, that was written to it. */
  readonly drainEpoch?: number | undefined;
  /** The pair labels that it carries. */
  readonly pairs: readonly string[];
  /** The fingerprint of the role metadata that it carries, empty for none. */
  readonly role: string;
  /** Why its containers are waiting. */
  readonly trouble?: string;
}

export interface JobFact {
  readonly name: string;
  /** Absent while it runs. */
  readonly measurement?: Measurement | undefined;
  /** It has not ended, and yet none of its containers runs. */
  readonly idle?: { readonly since: number; readonly reason: string } | undefined;
}

export interface SelectorFact extends Stamped {
  readonly selects: Selects;
  /** The pair label that it selects by, while it selects two revisions. */
  readonly pair?: string;
  /** The rest of the selector, which is its author's. */
  readonly labels: Labels;
  /** For a subset: the Service that it is part of. */
  readonly service?: string;
}

export type UnnamedFact = Omit<SelectorFact, 'epoch'>;

export interface ServiceFact {
  readonly ports: readonly ServicePort[];
  /** Its type lets requests in from outside the cluster. */
  readonly isExternal: boolean;
  /** Sluice has made it, for an experiment of this rollout. */
  readonly isForExperiment?: boolean;
  /** Present while it selects only the pods with the serving label. */
  readonly drainEpoch?: number | undefined;
}

export interface WorkloadFact {
  readonly template: PodTemplate;
  readonly selector?: LabelSelector;
  readonly replicas: number;
  readonly readyReplicas?: number | undefined;
  readonly generation?: number | undefined;
  readonly isDeleted?: boolean;
  /** Argo CD or Flux applies it. */
  readonly isSynced?: boolean;
  /** It has been given `WorkloadAdditions`, which `template` leaves out. */
  readonly hasAdditions?: boolean;
  /** Sluice signs each template that it writes there, to tell its own edits from a user's. */
  readonly signature?: string;
}

export interface RouteFact extends Stamped {
  /** Such as "Ingress shop". */
  readonly name: string;
  /** Whether it says exactly what the intent says. */
  readonly matches: boolean;
  /** It matches, and a part of it that carries no weight is out of date. That is no drift. */
  readonly needsRewrite?: boolean | undefined;
  /** What it says. Absent if it sends requests nowhere. */
  readonly seen?: Split;
  /** Whether anything reports that a write has taken effect. If not, only time confirms it. */
  readonly readBack: boolean;
  /** How long a client may stick to a lane that has lost its weight. */
  readonly stickyMs: number;
  /** Each request may renew the cookie, so a client sticks for as long as its lane has any weight. */
  readonly renewsCookies?: boolean | undefined;
  /** One lane with weight and no pod may fail the other's requests too. */
  readonly failsWithEitherLane?: boolean | undefined;
  /** For an ALB's listener rules: whether it lists the intent's header rules, and no others. */
  readonly headerRules?: 'as intended' | 'disturbed' | undefined;
  /** A selector found it once, and no longer does. */
  readonly isDeselected?: boolean | undefined;
}

export type Reading<Value> =
  | { readonly known: true; readonly value: Value }
  /** With `retryInMs`, asking sooner is of no use. */
  | { readonly known: false; readonly reason: string; readonly retryInMs?: number };

export type RulesReading =
  | { readonly applied: true; readonly evidence: readonly Evidence[] }
  /** `where` is such as "listener 443"; `shows` is its weights, or what is wrong with it. */
  | {
      readonly applied: false;
      readonly where: string;
      readonly shows: Weights | string;
      /** The controller has got as far as a header rule, and has not been able to create it. */
      readonly lacksHeaderRule?: true;
    };

/** The ARNs behind an Ingress. */
export interface AlbResources {
  readonly balancer: string;
  readonly groups: Readonly<Record<Lane, string>>;
}

export interface TargetGroupReading {
  readonly arn: string;
  /** With `instance` targets the ids are nodes, which say nothing about any one pod. */
  readonly type: 'ip' | 'instance';
  readonly healthy: ReadonlySet<string>;
  /** Every target that is not deregistering. */
  readonly registered: ReadonlySet<string>;
}

/** What a rollout's gates depend on outside its own stream. */
export interface GateFacts {
  readonly namespaceFreeze?: Freeze | undefined;
  /** Those of the installation and of trains. */
  readonly gates: readonly Gate[];
  readonly upstreams: Upstreams;
  /** The answer to its present ticket, if it has one. `inUse` is by the name of a cap. */
  readonly slot?:
    { readonly isGranted: boolean; readonly inUse: ReadonlyMap<string, number> } | undefined;
}

// The values that several events share. Frozen: see events.ts.
import { type HeaderRoute, type LabelSelector, type MirrorRoute, type PodTemplate } from './config';

export interface RolloutId {
  /** Absent: the default cluster. It is never spelled out here, so that one rollout has one id. */
  readonly cluster?: string | undefined;
  readonly namespace: string;
  readonly name: string;
}

/** A revision's identity, and the value of its pods' `rollouts-pod-template-hash` label. */
export type Hash = string;

export interface RevisionIdentity {
  readonly hash: Hash;
  /** Rises each time that the revision is asked for, as in Argo. */
  readonly number: number;
  readonly template: PodTemplate;
}

export interface Offer {
  readonly image: string;
  /** When the registry says that it was pushed. */
  readonly pushedAt?: number | undefined;
}

export interface Followed {
  readonly template: Hash;
  readonly selector?: LabelSelector;
  /** Sluice signs each template that it writes there, to tell its own edits from a user's. */
  readonly signature?: string;
}

/** Something whose selector Sluice moves: a Service's name, or `destinationRule/subset`. */
export type Backend = string;

/** One revision; the one that serves and the one that takes over; or every pod with the labels. */
export type Selects = readonly [Hash] | readonly [Hash, Hash] | 'all';

/**
 * A routed rollout has two lanes. `a` is stableService or pong, and `b` is canaryService or ping.
 * The intent's `home` says which of them holds the stable revision.
 */
export type Lane = 'a' | 'b';

export type Weights = Readonly<Record<Lane, number>>;

/** How a route divides requests. Weights of 0 and 0 leave them with a backend that is no lane. */
export interface Split {
  readonly weights: Weights;
  /** Requests that match go to one lane, whatever its weight. */
  readonly headers?: { readonly lane: Lane; readonly routes: readonly HeaderRoute[] };
  /** One lane gets copies of the requests that match. The requests themselves follow the weights. */
  readonly mirrors?: { readonly lane: Lane; readonly routes: readonly MirrorRoute[] };
  readonly experiment?: ExperimentWeights;
  /** Tells this write from earlier ones with the same weights. See `markedWeights`. */
  readonly mark: number;
}

/** An experiment's Services, whose weights come out of that of one lane. One at 0 is still listed on the route. */
export interface ExperimentWeights {
  readonly lane: Lane;
  readonly weights: Readonly<Record<Backend, number>>;
}

export interface ExperimentStart {
  readonly name: string;
  /** Of the release, and the index of its step. */
  readonly revision: Hash;
  readonly step: number;
  /** The lane that gives up its weights. */
  readonly lane: Lane;
  readonly scaleDownDelayMs: number;
  readonly groups: readonly ExperimentGroup[];
}

/** The pods of one of an experiment's templates. Their hash is their own, so no lane selects them. */
export interface ExperimentGroup {
  readonly name: string;
  readonly hash: Hash;
  /** The revision that they are copies of. */
  readonly source: Hash;
  readonly template: PodTemplate;
  readonly selector: LabelSelector;
  readonly replicaSet: string;
  readonly replicas: number;
  readonly service?: string | undefined;
  readonly weight?: number | undefined;
}

export type Evidence =
  | { readonly kind: 'elbv2-rules'; readonly rules: readonly RuleSeen[] }
  | { readonly kind: 'elbv2-targets'; readonly groups: readonly { arn: string; healthy: number }[] }
  | { readonly kind: 'route-status'; readonly route: string; readonly generation: number }
  | { readonly kind: 'pod-readiness' | 'time' | 'attestation' };

export interface RuleSeen {
  readonly arn: string;
  readonly listener: number;
  readonly weights: Weights;
}

/** While one is in force, a new release waits. One that runs goes on, and can be aborted. */
export interface Freeze {
  readonly reason: string;
  /** Epoch milliseconds. Absent: until it is lifted. */
  readonly until?: number | undefined;
}

/** HTTP 404, 422, 409 and 412. */
export type RefusalCode = 'not-found' | 'invalid' | 'conflict' | 'changed';

export interface OwnerId {
  readonly uid: string;
  /** The value of the label that gives the object to this Sluice. */
  readonly instance: string;
}

export interface LastSyncedObject {
  readonly resourceVersion: number;
  readonly generation: number;
  /** Of all that a spec is read from. */
  readonly digest: string;
  /** Why that spec is not in force. */
  readonly invalid?: string | undefined;
  /** GitOps would revert an edit, so the API may make none. */
  readonly locked: boolean;
  readonly fields: SharedFields;
  /** Tells one status that Sluice has written from the next. */
  readonly mark: string;
  readonly signals: Signals;
  /** It comes from a checkpoint, and a log that is lost may have read and written the object since. */
  readonly isStale?: true | undefined;
  /** With `isStale`: the version of that lost log up to which the checkpoint knows its decisions. */
  readonly knownUpTo?: number | undefined;
}

/** What both the API and the object can change. Whichever changed one last is followed. */
export interface SharedFields {
  /** A fingerprint. */
  readonly template?: string | undefined;
  readonly replicas?: number | undefined;
  readonly paused?: boolean | undefined;
  readonly restartAt?: number | undefined;
}

/** The fields of a status that people patch, to give a command. */
export interface Signals {
  readonly abort: boolean;
  readonly promoteFull: boolean;
  /** Whether it has a pause condition. */
  readonly atPause: boolean;
  readonly step?: number | undefined;
}

export type Slot = 'step' | 'background' | 'postPromotion' | ExperimentSlot;

/** With the name that the experiment gives the analysis. */
export type ExperimentSlot = `experiment:${string}`;

/** When to measure, and what the measurements add up to. How to measure is the provider's business. */
export interface Metric {
  readonly name: string;
  readonly provider: string;
  readonly dryRun: boolean;
  readonly initialDelayMs: number;
  readonly intervalMs: number;
  readonly timeoutMs: number;
  /** Absent: it goes on until the run is ended. */
  readonly count?: number;
  /** -1 is no limit. */
  readonly failureLimit: number;
  readonly inconclusiveLimit: number;
  readonly consecutiveErrorLimit: number;
  /** 0 is off. */
  readonly consecutiveSuccessLimit: number;
  /** How many measurements an AnalysisRun shows, if its templates say. */
  readonly retention?: number;
  /** For people to read, with no secret in them. */
  readonly successCondition?: string;
  readonly failureCondition?: string;
}

export type Verdict = 'Successful' | 'Failed' | 'Inconclusive' | 'Error';

export interface Measurement {
  readonly verdict: Verdict;
  /** The result as text, cut short if it is long. */
  readonly value?: string;
  readonly message?: string;
  /** What the provider was asked, with its arguments in and no secret. One that has passed has none. */
  readonly query?: string;
}

/** An analysis with its templates found and merged. */
export interface Definition {
  /** The id under which the merged templates are kept beside the log. They may hold credentials. */
  readonly document: string;
  readonly metrics: readonly Metric[];
}

export interface RunStart extends Definition {
  readonly run: string;
  readonly slot: Slot;
  readonly revision: Hash;
  readonly args: Readonly<Record<string, string>>;
}

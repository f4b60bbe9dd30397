import type {
  AnalysisStatus,
  Freeze,
  Phase,
  ReleaseOutcome,
  RevisionStatus,
  RolloutStatus,
  StepName,
  Verdict,
} from '@sluice/domain';
import type { HistoryEntry, Page } from './messages';

// Every `at` here is RFC 3339.

export interface FleetFilter {
  /** Words, each of which is part of its namespace, its name or an image in play. */
  readonly search?: string;
  readonly phase?: Phase;
  readonly cursor?: string;
  readonly limit?: number;
}

/** Degraded first, then Paused, Progressing and Healthy; within each, the longest wait first. */
export interface Fleet extends Page<RolloutStatus> {
  /** Of all that fit the search, whatever `phase` asks for. */
  readonly counts: Readonly<Record<Lowercase<Phase>, number>>;
}

export interface AuditFilter {
  readonly namespace?: string;
  readonly name?: string;
  readonly actor?: string;
  /** Part of an image of the revision that the event is about. */
  readonly image?: string;
  readonly type?: string;
  /** From this time on, and before that one. */
  readonly since?: string;
  readonly until?: string;
}

/** Tokens, and the freezes of namespaces, are in the log too. They are about no rollout. */
export interface AuditEntry extends Omit<HistoryEntry, 'namespace' | 'name'> {
  readonly namespace?: string;
  readonly name?: string;
  readonly images: readonly string[];
  readonly stream: string;
  readonly schemaVersion: number;
  /** When it was appended, if it happened earlier, while the database was away. */
  readonly recordedAt?: string;
  /** Covers this event and all before it, in every stream. */
  readonly seal: string;
  /** It was read without the role admin. Its literals and hashes are masked, so it cannot be verified. */
  readonly masked?: boolean;
}

export interface Verification {
  readonly intact: boolean;
  readonly events: number;
  /** Keep it elsewhere: it shows later that the log has not been cut or rewritten up to here. */
  readonly head: string;
  /** The first 100. */
  readonly faults: readonly string[];
  /** How far the record on the cluster confirms it, and each restore that has been acknowledged. */
  readonly notes: readonly string[];
}

export interface Acknowledgement {
  /** `unchanged` if the log has all that the record knows of. */
  readonly result: 'accepted' | 'unchanged';
  /** The head that the record had. */
  readonly lostHead?: string | undefined;
}

export interface DeliveryFilter {
  readonly namespace?: string;
  readonly name?: string;
  readonly by?: 'rollout' | 'namespace';
  readonly since?: string;
  readonly until?: string;
}

export interface Delivery {
  readonly namespace: string;
  readonly name?: string;
  readonly promoted: number;
  readonly aborted: number;
  readonly superseded: number;
  readonly rolledBack: number;
  readonly promotedPerDay: number;
  /** From 0 to 1. */
  readonly failureRate?: number;
  /** Medians. */
  readonly requestToStableMs?: number;
  readonly timeToRecoverMs?: number;
}

/** One release, from its request to the end of what it set off. */
export interface Timeline {
  readonly revision: number;
  readonly hash: string;
  readonly images: readonly string[];
  readonly outcome: ReleaseOutcome;
  readonly actor: string;
  readonly reason?: string;
  readonly requestedAt: string;
  readonly startedAt?: string;
  readonly endedAt?: string;
  readonly entries: readonly TimelineEntry[];
  /** Its percent of requests at each change, while it is released and while it is withdrawn. */
  readonly traffic: readonly TrafficPoint[];
  readonly metrics: readonly MetricSeries[];
}

export interface TimelineEntry {
  readonly version: number;
  readonly at: string;
  readonly type: string;
  readonly summary: string;
  readonly step?: StepName;
  readonly compensation: boolean;
  /** Since the entry before: the wait that this one ended. */
  readonly tookMs: number;
  readonly evidence?: unknown;
}

export interface TrafficPoint {
  readonly version: number;
  readonly at: string;
  readonly written: number;
  readonly verified: number;
}

export interface MetricSeries {
  readonly name: string;
  readonly kind: AnalysisStatus['kind'];
  readonly dryRun: boolean;
  readonly successCondition?: string;
  readonly failureCondition?: string;
  /** The numbers that its conditions compare the result with. */
  readonly thresholds: readonly number[];
  readonly points: readonly {
    readonly version: number;
    readonly at: string;
    readonly verdict: Verdict;
    readonly value?: string;
    /** The value, if it is one number. */
    readonly number?: number;
    readonly message?: string;
  }[];
}

/** A rollout as it was. The log holds the pods that were asked for, and not those that were ready. */
export interface Moment extends Omit<RolloutStatus, 'wait' | 'revisions' | 'freeze'> {
  /** Of the last event in it. */
  readonly at: string;
  readonly summary: string;
  /** Its own. */
  readonly freeze?: Freeze | undefined;
  readonly revisions: readonly (Omit<RevisionStatus, 'pods'> & { readonly pods: number })[];
  readonly selectors: readonly { readonly backend: string; readonly selects: string }[];
}

export interface Diff {
  readonly from: Moment;
  readonly to: Moment;
  /** `before` is absent for what is new, and `after` for what has gone. */
  readonly changes: readonly {
    readonly field: string;
    readonly before?: string;
    readonly after?: string;
  }[];
}

import { type RunKind } from '../analysis/runs';
import type { Settings } from '../events/config';
import type { Freeze, Measurement, Verdict } from '../events/values';
import type { Retirement } from '../rollout/state';
import type { Lags } from '../world/lags';
import { type ClosedGate, type Wait } from '../world/moves';

export type Phase = 'Progressing' | 'Paused' | 'Healthy' | 'Degraded';

/** What the saga saw on its last pass. It is a cache beside the log, and changes with no event. */
export interface Report {
  /** The stream version that the pass had read. An older report says nothing of later commands. */
  readonly version: number;
  readonly phase: Phase;
  readonly wait?: Wait;
  /** The wait is for a timer or a person, so its length is no sign of trouble. */
  readonly isTimed?: boolean | undefined;
  readonly poll?: Poll | undefined;
  readonly lags?: Lags | undefined;
  readonly gates?: readonly ClosedGate[] | undefined;
  /** By revision hash. */
  readonly pods: Readonly<Record<string, { readonly current: number; readonly ready: number }>>;
  /** The pass could not read the cluster, so `pods` are an earlier one's. */
  readonly isStale?: true | undefined;
  /** Since when no pass has been able to read the cluster. */
  readonly failingSince?: number | undefined;
  /** Of the object that its `workloadRef` names. */
  readonly workloadGeneration?: number | undefined;
  /** Until when each measurement that is under way is left to the worker that has begun it. The name is stored. */
  readonly errands?: Readonly<Record<string, number>>;
  /** As of `version`, so that a fleet can be listed without folding each of its rollouts. */
  readonly summary?: Summary | undefined;
}

/** As much of a status as searching and sorting need. Any viewer of the rollout may see it. */
export interface Summary {
  readonly phase: Phase;
  /** When its wait began, unless it is healthy. */
  readonly since?: number | undefined;
  readonly isGated: boolean;
  /** Of the revisions that are not old. */
  readonly images: readonly string[];
}

/** What pass after pass has been asking, because no watch would report the answer. */
export interface Poll {
  readonly question: string;
  readonly since: number;
}

export interface RolloutStatus {
  readonly cluster?: string | undefined;
  readonly namespace: string;
  readonly name: string;
  readonly version: number;
  /** A command that is conditional on an earlier version is refused. */
  readonly goalVersion: number;
  /** The same, for a command that is to outlast the steps of a release. */
  readonly requestVersion: number;
  readonly phase: Phase;
  /** One sentence, such as "draining v2: listener 443 still sends it 25% (41 s)". */
  readonly message: string;
  readonly wait?: Wait;
  readonly strategy: 'canary' | 'blueGreen';
  /** Of its spec. */
  readonly owner: 'api' | 'object';
  readonly replicas: number;
  readonly paused: boolean;
  readonly onNewRevision: Settings['onNewRevision'];
  /** Of the revision that was asked for last. */
  readonly containers: readonly { readonly name: string; readonly image: string }[];
  /** Its own, or its namespace's. */
  readonly freeze?: Freeze | undefined;
  /** The other gates that hold a revision of it just now. */
  readonly gates: readonly ClosedGate[];
  /** The running release's steps, else the spec's, in words. */
  readonly steps: readonly string[];
  /** Index into `steps` while a release runs. One past the end is the promotion. */
  readonly currentStep?: number;
  /** Newest first. */
  readonly revisions: readonly RevisionStatus[];
  /** The number of the revision that `undo` goes to by default. */
  readonly undoTo?: number | undefined;
  /** The same for `rollback`. */
  readonly rollbackTo?: number | undefined;
  /** While a rollback holds against Git: what to commit there, such as `shop=registry.example/shop:v1`. */
  readonly toCommit?: string | undefined;
  /** The latest run of each kind. */
  readonly analyses: readonly AnalysisStatus[];
  /** From its start until its pods have gone. */
  readonly experiment?: ExperimentStatus | undefined;
}

export interface ExperimentStatus {
  readonly name: string;
  readonly phase: 'Pending' | 'Running' | 'Cancelled' | Verdict;
  readonly templates: readonly (Pick<RevisionStatus, 'hash' | 'images' | 'pods' | 'traffic'> & {
    readonly name: string;
    readonly service?: string | undefined;
  })[];
}

export interface AnalysisStatus {
  readonly kind: RunKind;
  readonly revision: string;
  readonly verdict: Verdict | 'Running' | 'Cancelled';
  readonly metrics: readonly {
    readonly name: string;
    readonly dryRun: boolean;
    readonly successful: number;
    readonly failed: number;
    readonly inconclusive: number;
    readonly errors: number;
    readonly last?: Measurement;
  }[];
}

export interface RevisionStatus {
  readonly number: number;
  readonly hash: string;
  readonly displayName: string;
  readonly images: readonly string[];
  readonly role: 'stable' | 'canary' | 'waiting' | 'aborted' | 'old';
  /** How its last release, or its time as the stable revision, ended. */
  readonly retiredAs?: Retirement | undefined;
  /** The log has seen it serve as the stable revision, before another did. */
  readonly wasStable: boolean;
  /** A release of it would have no steps, as within `rollbackWindow`. */
  readonly skipsSteps: boolean;
  readonly pods: { readonly desired: number; readonly current: number; readonly ready: number };
  /** Percent of requests, as last written and as last verified. Absent without a router. */
  readonly traffic?: { readonly written: number; readonly verified: number };
  /** Blue-green only: the active and the preview Service, where they select it. */
  readonly services?: { readonly active?: string; readonly preview?: string };
}

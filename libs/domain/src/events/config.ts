// A validated spec as it is stored, with its defaults filled in. Frozen: see events.ts.
import type { DeclaredGate } from './declared-gate';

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

export interface WorkloadRef {
  readonly source: 'Deployment' | 'ReplicaSet' | 'PodTemplate';
  readonly name: string;
  readonly scaleDown: 'never' | 'onsuccess' | 'progressively';
}

export interface Settings {
  readonly settleMs: number;
  readonly onNewRevision: 'supersede' | 'queue' | 'reject';
  readonly imagePolicy?: ImagePolicy | undefined;
  /** Absent: pods that lack a `preStop` hook or a readiness probe are given one. */
  readonly podDefaults?: false | undefined;
  /** Absent for a Rollout object, whose own metadata is read. */
  readonly subscriber?: Subscriber | undefined;
  /** The Deployment that is to take over from the rollout. */
  readonly toDeployment?: string | undefined;
  /** Beside the steps and not in them, since an edit of a step starts the release again. */
  readonly runObjects?: RunObjects | undefined;
  /** Its own. Those of the installation are not stored. */
  readonly gates?: readonly DeclaredGate[] | undefined;
  readonly minReadySeconds: number;
  readonly progressDeadlineMs: number;
  readonly progressDeadlineAbort: boolean;
  readonly revisionHistoryLimit: number;
  /** 0 is off. */
  readonly rollbackWindow: number;
  /** How long the former stable revision keeps its pods. 0 without a router or with dynamic scale. */
  readonly scaleDownDelayMs: number;
  readonly scaleDownDelayRevisionLimit?: number;
  /** How long an aborted revision keeps its pods. Argo's `0` is `forever`. */
  readonly abortScaleDownDelayMs: number | 'forever';
  readonly dynamicStableScale: boolean;
  /** 0 is no floor. */
  readonly minPodsPerReplicaSet: number;
  readonly replicaProgressThreshold?: Amount;
  readonly maxSurge: Amount;
  readonly maxUnavailable: Amount;
  /** `stableMetadata`, or blue-green's `activeMetadata`. */
  readonly stableMetadata?: PodMetadata;
  /** `canaryMetadata`, or blue-green's `previewMetadata`. */
  readonly canaryMetadata?: PodMetadata;
  readonly antiAffinity?: 'required' | { readonly weight: number };
}

/** How a release's analyses are shown as AnalysisRuns. */
export interface RunObjects {
  readonly successfulLimit?: number | undefined;
  readonly unsuccessfulLimit?: number | undefined;
  /** By the index of a step, or `background` or `postPromotion`. */
  readonly options?: Readonly<Record<string, RunOptions>> | undefined;
}

export interface RunOptions {
  readonly metadata?: PodMetadata | undefined;
  readonly retention?: readonly Retention[] | undefined;
}

/** How many measurements an AnalysisRun shows, of the metrics whose names match a pattern. */
export interface Retention {
  readonly metricName: string;
  readonly limit: number;
}

/** A Rollout's notification annotations, and the labels that a global subscription selects by. */
export interface Subscriber {
  readonly annotations?: Labels | undefined;
  readonly labels?: Labels | undefined;
}

/** Which of the images that webhooks announce are released. */
export interface ImagePolicy {
  readonly repository: string;
  /** The highest version in a semver range, or the latest digest of one tag. */
  readonly follow: { readonly range: string } | { readonly digestOf: string };
  /** A regular expression. */
  readonly allowTags?: string | undefined;
  /** Globs. */
  readonly ignoreTags: readonly string[];
}

export type Amount = { readonly pods: number } | { readonly percent: number };

/** The Services and routers that carry a rollout's traffic. */
export type Wiring =
  | RoutedWiring
  | { readonly kind: 'basic'; readonly stableService?: string; readonly canaryService?: string }
  | {
      readonly kind: 'blueGreen';
      readonly activeService: string;
      readonly previewService?: string;
    };

export interface RoutedWiring {
  readonly kind: 'routed';
  readonly stableService?: string;
  readonly canaryService?: string;
  readonly pingPong?: { readonly pingService: string; readonly pongService: string };
  /** Never empty. An Argo `ingresses` or `virtualServices` list gives one router for each. */
  readonly routers: readonly Router[];
  readonly maxWeight: number;
  /** The names of the header and mirror routes, in order of precedence. */
  readonly managedRoutes: readonly string[];
}

/** Its other fields are declared in its folder of libs/routers, and are frozen too. */
export interface Router {
  readonly kind: string;
  /** Read it through `traitsOf`. */
  readonly traits?: RouterTraits;
}

/** All that the domain needs to know of a router. */
export interface RouterTraits {
  /** It splits between two subsets of one Service, and not between two Services. */
  readonly subsets?:
    | { readonly name: string; readonly stableSubset: string; readonly canarySubset: string }
    | undefined;
  /** Given both pairs of Services, it splits between ping and pong. */
  readonly prefersPingPong?: boolean;
  /** Something reports that a write has taken effect. If not, only time confirms it. */
  readonly hasReadBack?: boolean;
}

export type Step =
  | { readonly kind: 'setWeight'; readonly weight: number }
  | { readonly kind: 'pause'; readonly durationMs?: number }
  | { readonly kind: 'setCanaryScale'; readonly scale: CanaryScale }
  | ({ readonly kind: 'analysis' } & Analysis)
  | ExperimentStep
  /** With no matches, the step removes the route. */
  | ({ readonly kind: 'setHeaderRoute' } & HeaderRoute)
  | ({ readonly kind: 'setMirrorRoute' } & MirrorRoute);

export interface ExperimentStep {
  readonly kind: 'experiment';
  /** With none, and no analysis that is required, it runs until someone promotes the release. */
  readonly durationMs?: number;
  readonly scaleDownDelayMs: number;
  readonly templates: readonly ExperimentTemplate[];
  readonly analyses: readonly ExperimentAnalysis[];
}

export interface ExperimentTemplate {
  readonly name: string;
  readonly specRef: 'stable' | 'canary';
  readonly replicas: number;
  readonly metadata?: PodMetadata;
  readonly selector?: LabelSelector;
  readonly weight?: number;
  /** One with a weight always has this. With no name, the Service is named after the ReplicaSet. */
  readonly service?: { readonly name?: string };
}

export interface ExperimentAnalysis extends Analysis {
  readonly name: string;
  readonly requiredForCompletion: boolean;
}

export type CanaryScale =
  { readonly replicas: number } | { readonly weight: number } | 'matchTrafficWeight';

export interface HeaderRoute {
  readonly name: string;
  readonly matches: readonly HeaderMatch[];
}

export interface HeaderMatch extends StringMatch {
  readonly header: string;
}

export interface StringMatch {
  readonly type: 'exact' | 'prefix' | 'regex';
  readonly value: string;
}

export interface MirrorRoute {
  readonly name: string;
  /** Of the requests that match. */
  readonly percentage: number;
  /** A request has to meet one of them, in all its parts. With none, the step removes the route. */
  readonly matches: readonly MirrorMatch[];
}

export interface MirrorMatch {
  readonly method?: StringMatch;
  readonly path?: StringMatch;
  readonly headers: readonly HeaderMatch[];
}

/** An analysis as a Rollout asks for it. */
export interface Analysis {
  readonly templates: readonly TemplateRef[];
  readonly args: readonly Argument[];
  /** Patterns of the metrics that are measured, and cannot fail it. */
  readonly dryRun: readonly string[];
}

export interface TemplateRef {
  readonly name: string;
  readonly clusterScope: boolean;
}

export type Argument = { readonly name: string } & (
  | { readonly value: string }
  /** It had a value, which a checkpoint does not keep. */
  | { readonly isOmitted: true }
  | { readonly from: 'stableHash' | 'latestHash' | 'namespace' }
  /** A field of the released pod template, which `set image` may have changed since the spec. */
  | { readonly templatePath: readonly string[] }
  | { readonly alb: AlbField }
);

/** A field of Argo's `status.alb`. */
export interface AlbField {
  readonly ingress: string;
  readonly resource: 'loadBalancer' | 'stableTargetGroup' | 'canaryTargetGroup';
  readonly field: 'name' | 'arn' | 'fullName';
}

/** The analyses of a release that are not among its steps. */
export interface Analyses {
  readonly background?: Analysis & { readonly startingStep: number };
  readonly postPromotion?: Analysis | undefined;
}

export type Labels = Readonly<Record<string, string>>;

export interface LabelSelector {
  readonly matchLabels?: Labels;
  readonly matchExpressions?: readonly {
    readonly key: string;
    readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
    readonly values?: readonly string[];
  }[];
}

export interface PodMetadata {
  readonly labels?: Labels;
  readonly annotations?: Labels;
}

/** Sluice reads a few fields of a pod template and carries the rest to Kubernetes untouched. */
export interface PodTemplate {
  readonly metadata: PodMetadata;
  readonly spec: {
    readonly containers: readonly Container[];
    readonly initContainers?: readonly Container[];
    readonly [field: string]: unknown;
  };
}

export interface Container {
  readonly name: string;
  readonly image: string;
  readonly [field: string]: unknown;
}

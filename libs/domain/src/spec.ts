import type { Analyses, Analysis } from './analysis';

/** What a user asks for: an Argo Rollout, validated and with its defaults filled in. */
export interface RolloutSpec {
  /** Absent: keep the current count (1 at first), which an autoscaler may own. */
  readonly replicas?: number;
  /** Absent: keep the current hold. */
  readonly paused?: boolean;
  /** Epoch milliseconds. Pods created before it are replaced once it has passed. */
  readonly restartAt?: number;
  readonly workload: Workload;
  readonly wiring: Wiring;
  /** A blue-green release is a `setCanaryScale` for its preview, then any `analysis` and `pause`. */
  readonly steps: readonly Step[];
  readonly analyses?: Analyses;
  readonly settings: Settings;
}

export type Workload =
  | { readonly kind: 'inline'; readonly selector: LabelSelector; readonly template: PodTemplate }
  | ({ readonly kind: 'reference'; readonly selector?: LabelSelector } & WorkloadRef);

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
  /** The names of the header routes, in order of precedence. */
  readonly managedRoutes: readonly string[];
}

export type Router = AlbRouter | NginxRouter | IstioRouter | GatewayRouter;

export interface AlbRouter {
  readonly kind: 'alb';
  readonly ingress: string;
  /** The backend that the Ingress names with `use-annotation`: `rootService`, else `stableService`. */
  readonly action: string;
  readonly servicePort: number;
  readonly annotationPrefix: string;
  /** 0 is off. */
  readonly stickinessSeconds: number;
}

export interface NginxRouter {
  readonly kind: 'nginx';
  readonly stableIngress: string;
  readonly annotationPrefix: string;
  /** Extra annotations of the canary Ingress, under their full keys. */
  readonly annotations: Labels;
}

export interface IstioRouter {
  readonly kind: 'istio';
  readonly virtualService: string;
  /** Names of HTTP routes. Empty, with no TLS or TCP route either, means the only one. */
  readonly routes: readonly string[];
  readonly tlsRoutes: readonly { readonly port?: number; readonly sniHosts: readonly string[] }[];
  readonly tcpRoutes: readonly { readonly port?: number }[];
  readonly destinationRule?: {
    readonly name: string;
    readonly stableSubset: string;
    readonly canarySubset: string;
  };
}

export interface GatewayRouter {
  readonly kind: 'gateway';
  readonly httpRoute: string;
  readonly useHeaderRoutes: boolean;
}

export type Step =
  | { readonly kind: 'setWeight'; readonly weight: number }
  | { readonly kind: 'pause'; readonly durationMs?: number }
  | { readonly kind: 'setCanaryScale'; readonly scale: CanaryScale }
  | ({ readonly kind: 'analysis' } & Analysis)
  /** With no matches, the step removes the route. */
  | ({ readonly kind: 'setHeaderRoute' } & HeaderRoute);

export type CanaryScale =
  { readonly replicas: number } | { readonly weight: number } | 'matchTrafficWeight';

export interface HeaderRoute {
  readonly name: string;
  readonly matches: readonly HeaderMatch[];
}

export interface HeaderMatch {
  readonly header: string;
  readonly type: 'exact' | 'prefix' | 'regex';
  readonly value: string;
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

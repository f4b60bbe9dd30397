import type {
  Analyses,
  LabelSelector,
  PodTemplate,
  Settings,
  Step,
  Wiring,
  WorkloadRef,
} from '../events/config';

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

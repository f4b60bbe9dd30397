import type { Run } from '../analysis/runs';
import type { Analysis, LabelSelector, PodMetadata, PodTemplate, Settings } from '../events/config';
import {
  type Backend,
  type ExperimentGroup,
  type Hash,
  type Metric,
  type RevisionIdentity,
  type RolloutId,
  type Selects,
  type Slot,
  type Split,
} from '../events/values';
import type { PodDefaults } from '../spec/pod-defaults';
import type { Awaited } from './lags';

/**
 * A write that brings one object in line with the recorded intent. Each is conditional on the
 * object being as it was observed, and none depends on another of the same plan.
 */
export type Effect = ClusterEffect | RoutingEffect;

export type ClusterEffect =
  /** A create cannot be fenced, so a ReplicaSet is born empty. */
  | {
      readonly kind: 'createReplicaSet';
      readonly revision: RevisionIdentity;
      readonly selector: LabelSelector;
    }
  | ({ readonly kind: 'writeReplicaSet' } & ReplicaSetWrite)
  | { readonly kind: 'deleteReplicaSet' | 'removeOverlay'; readonly revision: Hash }
  | {
      readonly kind: 'overlayPod';
      readonly pod: string;
      readonly template: PodTemplate;
      readonly overlay: PodOverlay;
    }
  /** For an experiment's pods. It gets its ports from the Service `like`, or else from their containers. */
  | {
      readonly kind: 'createService';
      readonly group: ExperimentGroup;
      readonly like: string | undefined;
    }
  | { readonly kind: 'deleteService'; readonly service: string }
  | { readonly kind: 'deleteJob'; readonly job: string }
  | { readonly kind: 'evictPod' | 'deletePod'; readonly pod: string }
  /** These put the serving label on a pod and take it off, and the same for a Service's selector. */
  | { readonly kind: 'keepPod'; readonly pod: string; readonly epoch?: number }
  | { readonly kind: 'drainPod'; readonly pod: string; readonly epoch: number }
  | { readonly kind: 'narrowService'; readonly service: string; readonly epoch: number }
  | { readonly kind: 'widenService'; readonly service: string }
  | { readonly kind: 'writeFinalizer'; readonly isWanted: boolean }
  | ({ readonly kind: 'writeWorkload' } & WorkloadWrite)
  | ({ readonly kind: 'writeService' } & SelectorWrite);

export type RoutingEffect =
  | {
      readonly kind: 'writeRoute';
      readonly route: string;
      readonly split: Split;
      readonly epoch: number;
    }
  /** Takes Sluice's marks off a route that it no longer manages. */
  | { readonly kind: 'releaseRoute'; readonly route: string }
  | ({ readonly kind: 'writeSubset' } & SelectorWrite);

export interface ReplicaSetWrite {
  readonly revision: RevisionIdentity;
  readonly replicas: number;
  readonly rolloutReplicas: number;
  readonly epoch: number;
  /** Absent: its template is left alone. */
  readonly overlay: PodOverlay | undefined;
  /** When its scale-down delay ends. It is written only with an overlay. */
  readonly scaleDownAt?: number | undefined;
}

export type WorkloadWrite =
  | { readonly template: PodTemplate; readonly signature: string }
  | { readonly replicas: number }
  | { readonly additions: WorkloadAdditions | undefined };

/** What a Deployment's template is given before it takes over. Like any overlay, it makes no revision. */
export type WorkloadAdditions = Pick<PodOverlay, 'probe' | 'role'>;

export interface SelectorWrite {
  readonly backend: Backend;
  readonly selects: Selects;
  readonly epoch: number;
  /** Labels that a pinned selector does without, since they change while it is in use. */
  readonly roleKeys: readonly string[];
}

/** See steps/pods/overlay.ts. */
export interface PodOverlay extends PodDefaults {
  /** The rollout's name, once its pods need the label that keeps them in a narrowed Service. */
  readonly serving?: string | undefined;
  /** A Service may be selecting by that label just now. */
  readonly isDraining?: boolean;
  readonly role?: PodMetadata | undefined;
  readonly pairs: readonly string[];
  readonly minReadySeconds: number;
  readonly avoid?: { readonly revision: Hash; readonly how: NonNullable<Settings['antiAffinity']> };
}

export type Probe =
  /** Only a reading that began at `since` or later will do. */
  | { readonly kind: 'rules'; readonly since: number; readonly awaited?: Awaited | undefined }
  | { readonly kind: 'targets'; readonly backend: Backend; readonly awaited?: Awaited | undefined }
  | { readonly kind: 'eviction'; readonly pod: string }
  | { readonly kind: 'albResources'; readonly ingress: string }
  | { readonly kind: 'library'; readonly templates: Analysis['templates'] }
  | { readonly kind: 'templates'; readonly slot: Slot; readonly request: DefinitionRequest };

export function awaitedBy(probe: Probe): Awaited | undefined {
  return 'awaited' in probe ? probe.awaited : undefined;
}

export interface DefinitionRequest {
  readonly analysis: Analysis;
  readonly args: Run['args'];
  /** Whether a metric may go on for ever. */
  readonly endless: boolean;
}

/** A measurement to take. It can be slow, so it is taken after the pass and holds up no abort. */
export interface MeasurementTask {
  readonly id: RolloutId;
  readonly run: Run;
  readonly metric: Metric;
  readonly number: number;
  /** What to call the Job, if the provider is one. */
  readonly jobName: string;
}

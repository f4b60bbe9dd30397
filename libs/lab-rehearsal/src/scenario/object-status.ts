// Reads a Rollout's status as `kubectl argo rollouts` does, with no code of Sluice's.
import type { LabelSelector, PodTemplate } from '@sluice/domain';
import type { KubeObject, Workload } from '@sluice/kubernetes';
import { matchesSelector, type RolloutObject } from '@sluice/lab-world';
import type { Status } from './stage';

export const HASH_LABEL = 'rollouts-pod-template-hash';
export const NO_STATUS = 'the controller has written no status';
const REVISION = 'rollout.argoproj.io/revision';

export interface LiveRollout extends KubeObject {
  readonly spec: RolloutObject['spec'] & { readonly selector?: LabelSelector };
  readonly status?: {
    readonly phase?: Status['phase'];
    readonly message?: string;
    readonly abort?: boolean;
    readonly observedGeneration?: string;
    readonly workloadObservedGeneration?: string;
    readonly controllerPause?: boolean;
    readonly pauseConditions?: readonly unknown[];
    readonly currentStepIndex?: number;
    readonly currentPodHash?: string;
    readonly stableRS?: string;
    readonly canary?: { readonly currentStepAnalysisRunStatus?: { readonly status?: string } };
  };
}

/** Where a Rollout's pod template is written: in itself, or in its `workloadRef`. */
export interface TemplateSource {
  readonly template: PodTemplate | undefined;
  /** That of a `workloadRef`. */
  readonly generation?: number;
}

export const revisionOf = ({ metadata }: Workload): number =>
  Number(metadata.annotations?.[REVISION]);

/** The ReplicaSets that the plugin takes for a Rollout's revisions, newest first. */
export function revisionsOf({ metadata, spec }: LiveRollout, all: readonly Workload[]): Workload[] {
  return all
    .filter((set) => matchesSelector(set.metadata.labels, spec.selector ?? {}) && revisionOf(set))
    .filter((set) => set.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid))
    .sort((a, b) => revisionOf(b) - revisionOf(a));
}

/** The declared template comes first, since it may be waiting with no ReplicaSet yet. */
export function statusOf(
  rollout: LiveRollout,
  source: TemplateSource,
  all: readonly Workload[],
): Status {
  const { phase = 'Progressing', message = '', stableRS } = rollout.status ?? {};
  const revisions = revisionsOf(rollout, all).map(({ metadata, spec }) => ({
    images: imagesOf(spec.template),
    role: metadata.labels?.[HASH_LABEL] === stableRS ? ('stable' as const) : ('old' as const),
  }));
  const behind = whyBehind(rollout, source);
  return {
    ...(behind ? { phase: 'Progressing', message: behind } : { phase, message }),
    revisions: [{ images: imagesOf(source.template), role: 'waiting' }, ...revisions],
  };
}

/** A status says nothing about what was asked for after it was written. */
function whyBehind({ metadata, status }: LiveRollout, source: TemplateSource): string | undefined {
  if (!status?.phase) return NO_STATUS;
  if (Number(status.observedGeneration) < (metadata.generation ?? 0)) {
    return 'the latest edit has not been observed';
  }
  if (Number(status.workloadObservedGeneration) < (source.generation ?? 0)) {
    return 'the latest edit of the workload has not been observed';
  }
  const unpausing = status.controllerPause && !status.pauseConditions?.length;
  return unpausing ? 'the promotion has not been observed' : undefined;
}

const imagesOf = (template: PodTemplate | undefined): string[] =>
  template?.spec.containers.map(({ image }) => image) ?? [];

export { connectAccessReview, type MayI } from './access-review';
export { connectKubernetes, FIELD_MANAGER, type KubeOptions } from './api-client';
export type { KubeSource } from './api-client-config';
export * from './client';
export { DistinctClusters } from './distinct-clusters';
export * from './kinds';
export { type Needs, Neighbours } from './neighbours';
export type * from './objects';
export * from './permissions';
export { readOnly } from './read-only';
export * from './record-config-map';
export { KubeCluster } from './cluster/kube-cluster';
export { HASH_LABEL, keepPins, pinned, readSelector, ROLLOUT_LABEL, unpinned } from './selectors';
export { epochOf, noteKey, partOn, stamp, stampedBy } from './stamps';
export { WakeUps } from './wake-ups';
export * from './writes';
export { EXPERIMENT_LABEL, experimentAnnotations, servicePortsOf } from './cluster/experiments';
export { newJob, readJobs, type JobTemplate } from './cluster/jobs';
export {
  ABORTED_MARK,
  ARGO_REVISION,
  controllerOf,
  isTrackedByArgoCd,
  ownedBy,
  whyDisowned,
} from './argo';
export { FINALIZER, finalizersOf, hasFinalizer, isGone } from './finalizer';
export { workloadFact } from './cluster/workload';
export { ADDED, withDefaults } from './cluster/pod-defaults';
export { hasOverlay, withoutOverlay } from './cluster/pod-overlay';
export { listReplicaSets, replicaSetFact } from './cluster/replica-sets';
export { isServed } from './served-kinds';
export { CHECKPOINT } from './cluster/checkpoint';

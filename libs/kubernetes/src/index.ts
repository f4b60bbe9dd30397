export { connectKubernetes, type KubeOptions } from './api-client';
export * from './client';
export * from './kinds';
export type * from './objects';
export { KubeCluster } from './cluster/kube-cluster';
export { pinned, readSelector, unmatchedLabel, unpinned } from './selectors';
export { epochOf, stamp } from './stamps';
export { WakeUps } from './wake-ups';
export * from './writes';

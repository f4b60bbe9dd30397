export * from './elbv2/client';
export { countWaiting } from './elbv2/reader';
export { connectElbv2, type Elbv2Options } from './elbv2/sdk-client';
export { KubeRouting } from './kube-routing';
export { listBindings } from './bindings';
export { SyncGuard } from './sync-guard';

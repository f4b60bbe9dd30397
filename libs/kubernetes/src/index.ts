export { connectKubernetes, type KubeOptions } from './api-client';
export * from './client';
export * from './kinds';
export type * from './objects';

// All that Sluice uses of the library. The build leaves the rest out (tools/prepare.mjs).
export { KubeConfig } from '@kubernetes/client-node';

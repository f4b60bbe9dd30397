export { ObjectHandover } from './handover';
export { occasionsOf } from './kube-events';
export { countsOf } from './object-status';
export type { WorkerOptions } from './worker';
export { Workers } from './workers';

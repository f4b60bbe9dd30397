export { ObjectHandover } from './handover';
export { Worker } from './worker';

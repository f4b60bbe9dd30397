export { ObjectHandover } from './handover';
export { Intake } from './intake';
export { Worker } from './worker';

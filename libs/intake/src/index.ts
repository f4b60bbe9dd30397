export { ObjectHandover } from './handover';
export { Intake } from './intake';

export * from './errors';
export { FairQueue } from './fair-queue';
export { Quota, type Release } from './quota';
export { isWithin } from './size';
export { serveTasks, Subprocess } from './subprocess';

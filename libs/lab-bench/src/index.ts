export { BENCHMARKS } from './bench';
export type { Figure } from './measure';

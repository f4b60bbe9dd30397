export type * from './scenario/stage';
export * from './real';

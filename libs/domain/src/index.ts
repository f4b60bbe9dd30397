export type * from './commands';
export * from './rollout-id';
export type * from './spec';
export type * from './status';

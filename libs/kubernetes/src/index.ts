export * from './client';
export * from './kinds';
export type * from './objects';

export * from './client';
export type * from './messages';

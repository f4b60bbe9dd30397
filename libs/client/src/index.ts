export * from './client';
export type * from './checkup';
export type * from './messages';
export type * from './audit-messages';

export * from './client';
export type * from './checkup';
export type * from './replies';
export type * from './requests';

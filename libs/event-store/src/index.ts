export type * from './agenda';
export * from './errors';
export type * from './event-log';

export type * from './agenda';
export * from './contract';
export * from './errors';
export type * from './event-log';
export { Database } from './postgres/database';
export { SchemaTooNew } from './postgres/migrate';
export { PostgresAgenda } from './postgres/postgres-agenda';
export { PostgresEventLog } from './postgres/postgres-event-log';

export type * from './scenario/stage';

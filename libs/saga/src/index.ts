export { decodeEvent } from './event-codec';
export { Journal, type Loaded } from './journal';
export * from './ports';
export { Saga, type SagaOptions } from './saga';

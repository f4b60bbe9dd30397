export { decodeEvent } from './event-codec';
export { foldOne, Journal, type Loaded, type Recorded } from './journal';
export * from './ports';
export { Saga, type SagaOptions } from './saga';
export { Waker } from './waker';

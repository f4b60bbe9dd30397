export { coalesced } from './coalesced';
export { messageOf } from './message-of';
export { within } from './within';
export * from './http';

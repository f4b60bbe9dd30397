export { coalesced } from './coalesced';
export { jsonEscaped } from './json-escaped';
export { messageOf } from './message-of';
export { within } from './within';
export * from './http';

export * from './errors';
export * from './execute-command';
export * from './idempotency';

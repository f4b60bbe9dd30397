// An entry point of its own, so that the main one, which the console bundles, needs no zod.
export * from './audit-replies';
export * from './replies';
export * from './shadow-replies';
export * from './train-replies';

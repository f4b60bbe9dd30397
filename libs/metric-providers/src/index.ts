export * from './provider';
export * from './providers';
export * from './rules';

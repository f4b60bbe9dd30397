export * from './elbv2/client';

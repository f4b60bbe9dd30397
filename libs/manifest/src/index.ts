export { type Documents, type ManifestDocument, readDocuments } from './documents';
export {
  ADOPTED_FROM,
  ALLOW_API_EDITS,
  DISOWNING,
  GATES,
  LAST_EDIT,
  POD_DEFAULTS,
  TO_DEPLOYMENT,
} from './annotations';
export { checkAssumptions, checkProbe } from './assumptions';
export { loadManifestFiles } from './files';
export { parseSelector } from './label-selector';
export { type Finding, formatFinding, hasErrors, type Position, printable } from './findings';
export { LIMITS } from './limits';
export {
  type Manifest,
  type ManifestFile,
  isTrainDocument,
  readManifests,
  type SkippedObject,
} from './read-manifest';
export {
  type ManifestRollout,
  type ReadOptions,
  readRollout,
  type RolloutReading,
} from './read-rollout';
export * from './read-standalone';
export * from './analysis/merge';
export { type ManifestTemplate, readTemplate } from './analysis/read-template';
export { analysesOf, checkAgainst } from './rules/templates';
export type { MetricFields, TemplateSpec } from './schema/analysis';
export { checkSubscriptions, pathOfAnnotation } from './notifications/check';
export { type NotificationConfig, readNotificationConfig } from './notifications/config-map';
export type { NotificationService, ServiceOptions } from './notifications/services';
export { readSubscriptions, subscriberOf, subscriptionsUnder } from './notifications/subscriptions';
export { triggerOf, TRIGGERS } from './notifications/triggers';
export { readGatePolicies } from './trains/gates';
export { cycleIn, referencesOf, type TrainFault, unknownMembers } from './trains/members';
export type { ManifestTrain } from './trains/read-train';

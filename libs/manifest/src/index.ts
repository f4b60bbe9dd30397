export { type Documents, type ManifestDocument, readDocuments } from './documents';
export { ALLOW_API_EDITS, LAST_EDIT, POD_DEFAULTS } from './annotations';
export { checkAssumptions, checkProbe } from './assumptions';
export { parseDuration } from './duration';
export { loadManifestFiles } from './files';
export {
  type Finding,
  formatFinding,
  hasErrors,
  type Position,
  printable,
  type Problem,
  type Severity,
} from './findings';
export { INSTANCE_LABEL } from './labels';
export { LIMITS } from './limits';
export {
  type Manifest,
  type ManifestFile,
  readManifests,
  type SkippedObject,
} from './read-manifest';
export {
  type ManifestRollout,
  type ReadOptions,
  readRollout,
  type RolloutReading,
} from './read-rollout';
export { compileJsonPath } from './analysis/json-path';
export * from './analysis/merge';
export { type ManifestTemplate, readTemplate } from './analysis/read-template';
export { analysesOf, checkAgainst } from './rules/templates';
export type { MetricFields, Providers, TemplateSpec } from './schema/analysis';
export { type Image, parseImage } from './image';

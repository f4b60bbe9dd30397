export type * from './analysis';
export { inconclusiveRun, nextNumber, tallyOf } from './analysis';
export type * from './commands';
export { decide } from './decide';
export { containersOf } from './decide-revision';
export type { Context, Decision } from './decision';
export * from './fate';
export * from './freeze';
export { describeEvent, type EventDescription } from './describe-event';
export * from './effects';
export { isEventType } from './event-types';
export type * from './events';
export { evolve } from './evolve';
export { runWithId } from './evolve-runs';
export { fingerprint, same } from './fingerprint';
export * from './layout';
export * from './milestone';
export { isAtRest, isQuiet, pastStatusOf, selectorsOf } from './moment';
export * from './observation';
export { duration, OTHER_INSTALLATION } from './words';
export { overlayFingerprint, roleFingerprint } from './plan/dress';
export { scalarAt } from './plan/analysis-args';
export { plan, planSafeMoves, type Plan, type Planner, type Work } from './plan/plan';
export { unmatchedLabel } from './plan/reach';
export * from './owner';
export * from './pod-defaults';
export { isDrainingPods } from './pod-drain';
export * from './records';
export * from './report';
export { amountIn } from './same-template';
export {
  anchorOf,
  revisionOn,
  roleKeysOf,
  splitsInForce,
  wiringOf,
  type Config,
  type Hash,
  type Offer,
  type RevisionIdentity,
  type Rollout,
  type Selects,
  isUrgent,
} from './rollout';
export * from './rollout-id';
export type * from './spec';
export {
  LANES,
  markedWeights,
  otherLane,
  reaches,
  shareOf,
  type Lane,
  type Split,
  type Weights,
  headerWeights,
} from './split';
export type * from './status';
export { statusOf, trafficOf } from './status-of';
export * from './checkpoint/checkpoint';
export { decideOffline, type OfflineCommand } from './checkpoint/decide-offline';
export { restore, type Divergence, type Restoring } from './checkpoint/restore';
export { complete, resume, withOfflineEvents } from './checkpoint/resume';
export { isSuperseded, needsAdoption } from './decide-object';
export { configOf } from './decide-apply';
export { isBackOnStable } from './plan/safe-moves';

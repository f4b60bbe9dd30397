export { historyWith, type PastMeasurement, type RunHistory } from './analysis/run-history';
export {
  awaits,
  inconclusiveRun,
  jobName,
  nextNumber,
  type Run,
  tallyOf,
  verdictIfStopped,
  verdictOn,
} from './analysis/runs';
export * from './caps/line';
export { isOutdated, offlineCount, savedRolloutOf, type Templates } from './checkpoint/checkpoint';
export { decideOffline, type OfflineCommand } from './checkpoint/decide-offline';
export { type Divergence, restore, type Restoring } from './checkpoint/restore';
export { complete, resume, withOfflineEvents } from './checkpoint/resume';
export type * from './events/checkpoint';
export * from './events/codec';
export type * from './events/config';
export type { DeclaredGate, TimeWindow } from './events/declared-gate';
export { EVENT_TYPES, isEventType } from './events/event-types';
export type * from './events/events';
export type * from './events/gates';
export type * from './events/rollout-base';
export type * from './events/standalone';
export type * from './events/train';
export type * from './events/values';
export { isSamePerson } from './gates/approval';
export { scalarAt, withExperimentValues } from './planner/analysis-args';
export { GATE_POLL_MS } from './planner/gates';
export { plan, type Planner, planSafeMoves, type Work } from './planner/plan';
export { isBackOnStable } from './planner/safe-moves';
export * from './rollout/base';
export { type Command, isEmergency, type Outcome } from './rollout/commands';
export { configOf } from './rollout/decide-apply';
export { isSuperseded, needsAdoption } from './rollout/decide-object';
export { upstreamOf, upstreamsOf } from './rollout/dependency';
export * from './rollout/gate-policy';
export { gatesOf } from './rollout/gates-ahead';
export { containersOf, hasImage, imagesFor, imagesOf, isSameRepository } from './rollout/images';
export { decide } from './rollout/decide';
export { displayNameOf } from './rollout/display-name';
export { runWithId } from './rollout/evolve-runs';
export { evolve } from './rollout/evolve';
export { freezeInForce } from './rollout/freeze';
export { anchorOf, isDrainingPods, pairOf, revisionsOfPair, splitsInForce } from './rollout/intent';
export { brokenInvariant } from './rollout/invariants';
export { OTHER_INSTALLATION } from './rollout/names';
export { editsFor, type ObjectEdits, type ObjectReading } from './rollout/object-reading';
export * from './rollout/rollout-id';
export {
  experimentOnRoutes,
  isUrgent,
  revisionOn,
  roleKeysOf,
  type Rollout,
  wiringOf,
} from './rollout/state';
export { unmatchedLabel } from './safety/reachability';
export { type Image, isImage, parseImage } from './spec/image';
export { matchesSelector } from './spec/label-selector';
export { isService, lanesOf, layoutOf } from './spec/layout';
export { markedWeights } from './spec/marks';
export {
  containerToProbe,
  DEFAULT_GRACE_SECONDS,
  hasPreStop,
  leadsToMetrics,
  type PodDefaults,
  missingProbe,
  podDefaultsFor,
  preStopSeconds,
  requestPorts,
  type ServicePort,
} from './spec/pod-defaults';
export { amountIn } from './spec/same-template';
export type * from './spec/spec';
export { headerWeights, LANES, otherLane, reaches, shareOf } from './spec/split';
export * from './standalone/plan';
export * from './standalone/state';
export { describeEvent, type EventDescription } from './status/describe-event';
export {
  arePodsLingering,
  drainingRevisions,
  type DrainOutcome,
  drainOutcomeOf,
} from './status/drain-outcome';
export { whatToCommit } from './status/git-difference';
export { type Milestone, milestoneOf } from './status/milestone';
export { isAtRest, isQuiet, pastStatusOf, selectorsOf } from './status/past-status';
export { type ReleaseEnd, releasesEndedBy } from './status/release-end';
export { outcomeOf, type ReleaseOutcome } from './status/release-outcome';
export { dueInMs, pollDelayMs, pollSince, reportOf, resyncMs, waitSince } from './status/report';
export { currentReport, statusOf, summaryOf, trafficOf } from './status/status-of';
export type * from './status/status';
export { overlayFingerprint, roleFingerprint } from './steps/pods/overlay';
export { fingerprint, same } from './support/fingerprint';
export { filterRecord, mapRecord, without } from './support/records';
export { duration } from './support/words';
export { reasonFor } from './train/command-reason';
export { findCycle } from './train/cycles';
export * from './train/decide';
export { evolveTrain } from './train/evolve';
export { membershipsIn } from './train/membership';
export type { TrainReport, TrainView, TrainWork } from './train/moves';
export { planRun } from './train/plan';
export {
  membersOfTrain,
  nextStageOf,
  type Train,
  TRAIN_STREAMS,
  type TrainRun,
  unfinishedRuns,
} from './train/state';
export * from './train/status';
export * from './train/turns';
export * from './world/effects';
export { type Awaited, type Lags, withLook } from './world/lags';
export type { Wait } from './world/moves';
export {
  type AlbResources,
  type ClusterFacts,
  type GateFacts,
  type JobFact,
  type ObjectFact,
  type Observation,
  type PodFact,
  type Reading,
  type ReplicaSetFact,
  type RoutingFacts,
  type RulesReading,
  type SelectorFact,
  type ServiceFact,
  type TargetGroupReading,
  type UnnamedFact,
  WORKLOAD,
  type WorkloadFact,
} from './world/observation';
export { nameOf } from './rollout/names';
export { kindOf } from './analysis/runs';
export { experimentInForce } from './rollout/intent';
export { routeWeights, type RouteWeights } from './spec/marks';

export { loadRehearsals, type Rehearsal } from './from-manifests/load';
export { rehearseRollout, type RolloutVerdict } from './from-manifests/rehearse-rollout';
export { syncOnModel } from './model/admission';
export { ApiServer } from './model/api-server';
export { HttpApi } from './model/http-api';
export { memoryKube } from './model/memory-kube';
export { MemoryStore } from './model/memory-store';
export type { ApiServerState, ModelCluster } from './model/model-cluster';
export { ModelClusters, type ModelClustersOptions } from './model/model-clusters';
export { ModelSluice } from './model/model-sluice';
export { buildModel, NAMESPACE, openModelStage, runControllers } from './model/model-stage';
export { openModelTrainStage } from './model/model-train-stage';
export { type Exchange, JOB_DELAY_MS, type Killable, type Network } from './model/network';
export { createObjects, declared, resyncRoutes, tagWorkload } from './scenario/cluster';
export type { Step } from './scenario/format';
export { Kubectl } from './scenario/kubectl';
export { type ClusterObject, loadScenario, type Scenario } from './scenario/load';
export { needsPrometheus } from './scenario/metrics';
export {
  FOR_SLUICE,
  ObjectController,
  type Operator,
  sluiceViaObject,
} from './scenario/object-controller';
export { NO_STATUS } from './scenario/object-status';
export { directOffline } from './scenario/offline-command';
export { Player } from './scenario/player';
export { attempt, rehearse, type Verdict } from './scenario/rehearse';
export { InvalidScenario } from './scenario/source';
export type {
  Controller,
  DatabaseChange,
  RolloutHandle,
  MetricService,
  OfflineOperatorCommand,
  OpenStage,
  OperatorCommand,
  Stage,
  StageOptions,
  Status,
} from './scenario/stage';
export { historyLine, interleave } from './scenario/transcript';
export { versionWith } from './scenario/versions';
export { clustersOf, loadAnyScenario, loadTrainScenario, type TrainScenario } from './train/load';
export { rehearseTrain } from './train/rehearse';
export type { RunCommand, RunView, TrainHandle, TrainStage } from './train/stage';
export { VirtualClock } from './model/virtual-clock';

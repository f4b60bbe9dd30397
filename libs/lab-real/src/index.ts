export { CHROMIUM_NAMES, chromiumOnPath, launchChromium } from './browser';
export { ApiHandle } from './cluster/api-handle';
export { BinariesUnavailable, findBinaries, findOnPath, HELM } from './cluster/binaries';
export { CommandController, ControllerCommand } from './cluster/command-controller';
export { startControlPlane } from './cluster/control-plane';
export { DataPlane } from './cluster/data-plane';
export { Databases } from './cluster/databases';
export { serveElbv2 } from './cluster/elbv2-endpoint';
export { startPgBouncer } from './cluster/pgbouncer';
export {
  closeServer,
  freePort,
  LabProcess,
  listenOnLoopback,
  makeTempFolder,
  serveOnLoopback,
} from './cluster/processes';
export { startPrometheus } from './cluster/prometheus';
export { RealCluster } from './cluster/real-cluster';
export { RealClusters, type RealMember } from './cluster/real-clusters';
export { openRealStage, openStageOn } from './cluster/real-stage';
export { openRealTrainStage, trainStageOn } from './cluster/real-train-stage';
export { serveResourceMetrics } from './cluster/resource-metrics';
export { openServiceAccount } from './cluster/service-account';
export { SluiceController } from './cluster/sluice-controller';
export {
  ADMIN_TOKEN,
  builtFile,
  NO_REAL_AWS,
  packageFile,
  type ServerSettings,
  SluiceServer,
} from './cluster/sluice-server';
export { Teardown } from './cluster/teardown';
export { startValkey } from './cluster/valkey';
export { type DemoResult, type Frame, playDemo } from './demo/demo';
export { type Entry, entryTo } from './demo/entry';
export { addExamples } from './demo/examples';
export { albController } from './peers/alb-controller';
export { ARGO_CD_NAMESPACE, findArgoCd, startArgoCd } from './peers/argo-cd';
export { GitApplication } from './peers/git-application';
export { throughArgoCd } from './peers/git-ops-stage';
export { assertNamespaces, inNamespace } from './peers/namespace';
export { openPeerStage } from './peers/peer-stage';
export { findPeers } from './peers/peers';
export { rehearseWithPeers } from './peers/rehearse-with-peers';

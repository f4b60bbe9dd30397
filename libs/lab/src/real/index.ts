export { BinariesUnavailable, findBinaries, HELM } from './binaries';
export { startControlPlane } from './control-plane';
export { startPgBouncer } from './pgbouncer';
export { freePort, LabProcess, makeTempFolder } from './processes';
export { RealCluster } from './real-cluster';
export { openRealStage, type RealStageOptions } from './real-stage';
export { builtFile, NO_REAL_AWS } from './sluice-server';
export { startValkey } from './valkey';
export { ADMIN_TOKEN } from './sluice-server';

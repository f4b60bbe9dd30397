export * from './access/access';
export { Oidc, type OidcIssuer } from './access/oidc';
export { SignIn } from './access/sign-in';
export * from './application.module';
export {
  AcknowledgeRestore,
  ExportAudit,
  GetDelivery,
  RebuildAudit,
  RecordDenial,
  SearchAudit,
  VerifyAudit,
} from './audit/audit.handlers';
export type { Caller } from './caller';
export * from './errors';
export { FreezeNamespace, ListFreezes } from './freezes/freezes.handlers';
export { HandOver } from './handover/hand-over.handler';
export { Handover } from './handover/handover';
export { GetHistory, GetOutcome } from './history/history.handlers';
export { GetDiff, ListReleases, Replay } from './history/replay.handlers';
export { WatchEvents, WatchRollout } from './history/watch.handlers';
export { AnnounceImages, type Announcement } from './images/announce-images.handler';
export type { Announced } from './images/policy';
export { ApplyManifests } from './manifests/apply-manifests.handler';
export { ManifestReader } from './manifests/manifest-reader';
export type { Target } from './notifications/messages';
export { Notifier } from './notifications/notifier';
export { compareWithRecord } from './record/compare';
export { RecordKeeper } from './record/record-keeper';
export { CommandRollout, type OperatorCommand } from './rollouts/command-rollout.handler';
export * from './rollouts/execute-command';
export { GetFleet } from './rollouts/get-fleet.handler';
export { ReconcileTrigger } from './rollouts/reconcile-trigger';
export { GetRollout, ListRollouts } from './rollouts/status.handlers';
export { isSameSecret, TokenStore } from './tokens/token-store';
export { IssueToken, ListTokens, RevokeToken } from './tokens/tokens.handlers';

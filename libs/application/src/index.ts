export { Oidc, type OidcIssuer } from './access/oidc';
export * from './access/principal';
export { SignIn } from './access/sign-in';
export { isSameSecret, TokenStore } from './access/token-store';
export { IssueToken, ListTokens, RevokeToken } from './access/tokens';
export * from './application-module';
export { ApplyManifests } from './apply-manifests';
export type { Caller } from './caller';
export { CommandRollout, type OperatorCommand } from './command-rollout';
export * from './errors';
export * from './execute-command';
export { AnnounceImages, type Announcement } from './images/announce-images';
export type { Announced } from './images/policy';
export { manifestReaderIn } from './manifest-reader';
export { FreezeNamespace, ListFreezes } from './namespace-freezes';
export {
  AcknowledgeRestore,
  ExportAudit,
  GetDelivery,
  RebuildAudit,
  RecordDenial,
  SearchAudit,
  VerifyAudit,
} from './audit';
export { compareWithRecord } from './record/compare';
export { RecordKeeper } from './record/record-keeper';
export { GetFleet } from './fleet-view';
export { GetDiff, ListReleases, Replay } from './replay';
export type { Target } from './notifications/messages';
export { Notifier } from './notifications/notifier';
export { HandOver } from './hand-over';
export type { Handover, Ports } from './ports';
export { GetHistory, GetOutcome } from './rollout-history';
export { GetRollout, ListRollouts } from './rollout-status';
export { WatchEvents, WatchRollout } from './watch';

import { Module, type DynamicModule } from '@nestjs/common';
import { CqrsModule } from '@nestjs/cqrs';
import { IssueTokenHandler, ListTokensHandler, RevokeTokenHandler } from './access/tokens';
import { ApplyManifestsHandler } from './apply-manifests';
import {
  AcknowledgeRestoreHandler,
  ExportAuditHandler,
  GetDeliveryHandler,
  RebuildAuditHandler,
  RecordDenialHandler,
  SearchAuditHandler,
  VerifyAuditHandler,
} from './audit';
import { CommandRolloutHandler } from './command-rollout';
import { GetFleetHandler } from './fleet-view';
import { HandOverHandler } from './hand-over';
import { AnnounceImagesHandler } from './images/announce-images';
import { FreezeNamespaceHandler, ListFreezesHandler } from './namespace-freezes';
import { PORTS, type Ports } from './ports';
import { GetDiffHandler, ListReleasesHandler, ReplayHandler } from './replay';
import { GetHistoryHandler, GetOutcomeHandler } from './rollout-history';
import { GetRolloutHandler, ListRolloutsHandler } from './rollout-status';
import { WatchEventsHandler, WatchRolloutHandler } from './watch';

/** Puts the handlers on the command and query buses. Nest's event bus is not durable, so unused. */
@Module({
  imports: [CqrsModule.forRoot()],
  providers: [
    ApplyManifestsHandler,
    CommandRolloutHandler,
    GetRolloutHandler,
    ListRolloutsHandler,
    GetHistoryHandler,
    GetOutcomeHandler,
    WatchEventsHandler,
    WatchRolloutHandler,
    AnnounceImagesHandler,
    FreezeNamespaceHandler,
    ListFreezesHandler,
    IssueTokenHandler,
    RevokeTokenHandler,
    ListTokensHandler,
    HandOverHandler,
    GetFleetHandler,
    ListReleasesHandler,
    ReplayHandler,
    GetDiffHandler,
    SearchAuditHandler,
    ExportAuditHandler,
    VerifyAuditHandler,
    AcknowledgeRestoreHandler,
    RebuildAuditHandler,
    RecordDenialHandler,
    GetDeliveryHandler,
  ],
})
export class ApplicationModule {
  static on(ports: Ports): DynamicModule {
    return { module: ApplicationModule, providers: [{ provide: PORTS, useValue: ports }] };
  }
}

import { Module } from '@nestjs/common';
import { CqrsModule } from '@nestjs/cqrs';
import { AuditModule } from './audit/audit.module';
import { FreezesModule } from './freezes/freezes.module';
import { HandoverModule } from './handover/handover.module';
import { HistoryModule } from './history/history.module';
import { ImagesModule } from './images/images.module';
import { ManifestsModule } from './manifests/manifests.module';
import { RolloutsModule } from './rollouts/rollouts.module';
import { ShadowReportModule } from './shadow/shadow-report.module';
import { TokensModule } from './tokens/tokens.module';
import { TrainsModule } from './trains/trains.module';

/**
 * Puts the handlers on the command and query buses. Nest's event bus is not durable, so unused.
 * The log, the repository and the other adapters come from a global module of the host.
 */
@Module({
  imports: [
    CqrsModule.forRoot(),
    RolloutsModule,
    ManifestsModule,
    ImagesModule,
    HistoryModule,
    AuditModule,
    ShadowReportModule,
    TokensModule,
    FreezesModule,
    HandoverModule,
    TrainsModule,
  ],
})
export class ApplicationModule {}

import { Module, type DynamicModule } from '@nestjs/common';
import { CqrsModule } from '@nestjs/cqrs';
import { ApplyManifestsHandler } from './apply-manifests';
import { CommandRolloutHandler } from './command-rollout';
import { PORTS, type Ports } from './ports';
import { GetHistoryHandler } from './rollout-history';
import { GetRolloutHandler, ListRolloutsHandler } from './rollout-status';

/** Puts the handlers on the command and query buses. Nest's event bus is not durable, so unused. */
@Module({
  imports: [CqrsModule.forRoot()],
  providers: [
    ApplyManifestsHandler,
    CommandRolloutHandler,
    GetRolloutHandler,
    ListRolloutsHandler,
    GetHistoryHandler,
  ],
})
export class ApplicationModule {
  static on(ports: Ports): DynamicModule {
    return { module: ApplicationModule, providers: [{ provide: PORTS, useValue: ports }] };
  }
}

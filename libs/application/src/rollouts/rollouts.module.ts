import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module';
import { CommandRolloutHandler } from './command-rollout.handler';
import { CommandService } from './command.service';
import { GetFleetHandler } from './get-fleet.handler';
import { RequestersService } from './requesters.service';
import { RolloutFinder } from './rollout-finder.service';
import { GetRolloutHandler, ListRolloutsHandler } from './status.handlers';
import { StatusService } from './status.service';

@Module({
  imports: [AccessModule],
  providers: [
    CommandService,
    RolloutFinder,
    RequestersService,
    StatusService,
    CommandRolloutHandler,
    GetFleetHandler,
    GetRolloutHandler,
    ListRolloutsHandler,
  ],
  exports: [CommandService, RolloutFinder],
})
export class RolloutsModule {}

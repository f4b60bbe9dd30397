import { Module } from '@nestjs/common';
import { RolloutsModule } from '../rollouts/rollouts.module';
import { CommandTrainHandler } from './command-train.handler';
import {
  GetRunHandler,
  GetTrainHandler,
  GetTrainHistoryHandler,
  ListTrainsHandler,
  TrainStatusService,
} from './train-queries.handlers';
import { TrainService } from './train.service';

@Module({
  imports: [RolloutsModule],
  providers: [
    TrainService,
    TrainStatusService,
    CommandTrainHandler,
    ListTrainsHandler,
    GetTrainHandler,
    GetRunHandler,
    GetTrainHistoryHandler,
  ],
  exports: [TrainService],
})
export class TrainsModule {}

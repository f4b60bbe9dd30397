import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module';
import { GetHistoryHandler } from './history.handlers';
import { HistoryService } from './history.service';
import { GetDrainHandler, GetOutcomeHandler } from './outcome.handlers';
import {
  GetDiffHandler,
  GetOutlineHandler,
  ListReleasesHandler,
  ReplayHandler,
} from './replay.handlers';
import { WatchEventsHandler, WatchRolloutHandler } from './watch.handlers';

@Module({
  imports: [AccessModule],
  providers: [
    HistoryService,
    GetHistoryHandler,
    GetOutcomeHandler,
    GetDrainHandler,
    ReplayHandler,
    GetDiffHandler,
    ListReleasesHandler,
    GetOutlineHandler,
    WatchEventsHandler,
    WatchRolloutHandler,
  ],
})
export class HistoryModule {}

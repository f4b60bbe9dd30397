import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module';
import { GetHistoryHandler, GetOutcomeHandler } from './history.handlers';
import { HistoryService } from './history.service';
import { GetDiffHandler, ListReleasesHandler, ReplayHandler } from './replay.handlers';
import { WatchEventsHandler, WatchRolloutHandler } from './watch.handlers';

@Module({
  imports: [AccessModule],
  providers: [
    HistoryService,
    GetHistoryHandler,
    GetOutcomeHandler,
    ReplayHandler,
    GetDiffHandler,
    ListReleasesHandler,
    WatchEventsHandler,
    WatchRolloutHandler,
  ],
})
export class HistoryModule {}

import { Inject, Injectable } from '@nestjs/common';
import { formatRolloutId, type RolloutId } from '@sluice/domain';
import { EventLog, type StoredEvent } from '@sluice/event-store';
import { Access } from '../access/access';
import { VisibilityService } from '../access/visibility.service';
import type { Caller } from '../caller';
import { UnknownRollout } from '../errors';
import { StreamReader } from './stream-reader';

@Injectable()
export class HistoryService {
  private readonly reader: StreamReader;

  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(EventLog) log: EventLog,
    @Inject(VisibilityService) private readonly visibility: VisibilityService,
  ) {
    this.reader = new StreamReader(log);
  }

  async eventsOf(id: RolloutId, caller: Caller): Promise<readonly StoredEvent[]> {
    this.access.require(caller, 'view', id);
    const events = await this.reader.read(formatRolloutId(id));
    if (events.length === 0) throw new UnknownRollout(id);
    return this.visibility.maskFor(caller).events(events);
  }
}

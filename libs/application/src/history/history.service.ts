import { Inject, Injectable } from '@nestjs/common';
import { formatRolloutId, type RolloutId } from '@sluice/domain';
import { EventLog, type StoredEvent } from '@sluice/event-store';
import { Access } from '../access/access';
import { VisibilityService } from '../access/visibility.service';
import type { Caller } from '../caller';
import { UnknownRollout } from '../errors';

@Injectable()
export class HistoryService {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(VisibilityService) private readonly visibility: VisibilityService,
  ) {}

  /** From the start and past the cache, so that an audit sees a chain that has just been verified. */
  async eventsOf(id: RolloutId, caller: Caller): Promise<readonly StoredEvent[]> {
    this.access.require(caller, 'view', id);
    const { events } = await this.log.read(formatRolloutId(id), 0);
    if (events.length === 0) throw new UnknownRollout(id);
    return this.visibility.maskFor(caller).events(events);
  }
}

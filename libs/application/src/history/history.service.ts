import { Inject, Injectable } from '@nestjs/common';
import type { Change as StateChange } from '@sluice/audit';
import { formatRolloutId, type RolloutId } from '@sluice/domain';
import { EventLog, type StoredEvent } from '@sluice/event-store';
import { foldOne, RolloutRepository } from '@sluice/saga';
import { Access } from '../access/access';
import { VisibilityService } from '../access/visibility.service';
import type { Caller } from '../caller';
import { UnknownRollout } from '../errors';
import { StreamReader } from './stream-reader';

/** An event as the caller may see it. The states are not masked, so only names may be taken from them. */
export interface Change extends StateChange {
  readonly stored: StoredEvent;
  readonly next: StoredEvent | undefined;
}

@Injectable()
export class HistoryService {
  private readonly reader: StreamReader;

  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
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

  /** From the event at `version` on. It begins at a snapshot, so what came before costs nothing. */
  async changesFrom(
    id: RolloutId,
    caller: Caller,
    version: number,
    limit?: number,
  ): Promise<Iterable<Change>> {
    this.access.require(caller, 'view', id);
    const [stream, { snapshots }] = [formatRolloutId(id), this.repository];
    const snapshot = await snapshots.find(stream, version - 1);
    const from = snapshot?.version ?? 0;
    const skipped = Math.max(0, version - 1 - from);
    const slice = await this.log.read(stream, from, limit && skipped + limit);
    // The database has been restored between the two reads. A snapshot of another history is not found.
    if (snapshot?.hash !== slice.baseHash) return this.changesFrom(id, caller, version, limit);
    if (slice.version === 0) throw new UnknownRollout(id);
    const first = snapshots.fold(snapshot?.state, slice.events.slice(0, skipped));
    const events = slice.events.slice(skipped);
    const shown = await this.visibility.maskFor(caller).events(events);
    return {
      *[Symbol.iterator](): Generator<Change> {
        let before = first;
        for (const [n, event] of events.entries()) {
          const after = foldOne(before, event);
          const [stored, next] = [shown[n], shown[n + 1]];
          if (stored) yield { stored, next, before, after };
          before = after;
        }
      },
    };
  }
}

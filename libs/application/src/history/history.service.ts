import { Inject, Injectable } from '@nestjs/common';
import { ArchivedMoment, type Change as StateChange, type History } from '@sluice/audit';
import { formatRolloutId, type RolloutId } from '@sluice/domain';
import { EventLog, type StoredEvent } from '@sluice/event-store';
import { foldOne, openBase, RolloutRepository } from '@sluice/saga';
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

  async of(id: RolloutId, caller: Caller): Promise<History> {
    this.access.require(caller, 'view', id);
    const { base, events } = await this.reader.read(formatRolloutId(id));
    if (events.length === 0) throw new UnknownRollout(id);
    const mask = this.visibility.maskFor(caller);
    return {
      base: base && (await mask.base(openBase(base).state)),
      events: await mask.events(events),
    };
  }

  /**
   * From the event at `version` on, or else from the first that is not archived. It begins at a snapshot,
   * so what came before costs nothing.
   */
  async changesFrom(
    id: RolloutId,
    caller: Caller,
    version: number | undefined,
    limit?: number,
  ): Promise<Iterable<Change>> {
    this.access.require(caller, 'view', id);
    const [stream, { snapshots }] = [formatRolloutId(id), this.repository];
    const snapshot = await snapshots.find(stream, (version ?? 1) - 1);
    const from = snapshot?.version ?? 0;
    const skipped = Math.max(0, (version ?? 1) - 1 - from);
    const slice = await this.log.read(stream, from, limit && skipped + limit);
    const base = slice.base && openBase(slice.base).state;
    if (base && version !== undefined && version <= base.version)
      throw new ArchivedMoment(`version ${version}`, base);
    // The database has been restored between the two reads. A snapshot of another history is not found.
    if (!base && snapshot?.hash !== slice.baseHash)
      return this.changesFrom(id, caller, version, limit);
    if (slice.version === 0) throw new UnknownRollout(id);
    const earlier = slice.events.filter((event) => event.version < (version ?? 1));
    const first = snapshots.fold(base ?? snapshot?.state, earlier);
    const events = slice.events.slice(earlier.length).slice(0, limit);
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

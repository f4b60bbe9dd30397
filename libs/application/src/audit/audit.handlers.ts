import { Inject } from '@nestjs/common';
import {
  CommandHandler,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import {
  AuditTrail,
  DENIALS,
  exportText,
  iso,
  type Denial,
  type ExportFormat,
  type Search,
} from '@sluice/audit';
import type {
  Acknowledgement,
  AuditFilter,
  AuditPage,
  Delivery,
  DeliveryFilter,
  Page,
  Verification,
} from '@sluice/client';
import { appendUnconditionally, EventLog } from '@sluice/event-store';
import { RecordNotSetUp } from '@sluice/kubernetes';
import { RolloutRepository } from '@sluice/saga';
import { Access, INSTALLATION } from '../access/access';
import { VisibilityService } from '../access/visibility.service';
import { originOf } from '../caller';
import { Conflict, Invalid, Unreachable } from '../errors';
import { CallerCommand, CallerQuery, type Paged } from '../messages';
import { notesOn } from '../record/compare';
import { RecordKeeper } from '../record/record-keeper';
import { epochMsOf } from '../time';

export class SearchAudit extends CallerQuery<AuditFilter & Paged, AuditPage> {}

export class ExportAudit extends CallerQuery<
  AuditFilter & { format: ExportFormat },
  AsyncIterable<string>
> {}

export class GetDelivery extends CallerQuery<DeliveryFilter, Page<Delivery>> {}

export class VerifyAudit extends CallerQuery<{ head?: string }, Verification> {}

/** The record gives up its head. `unchanged` if the log has that. */
export class AcknowledgeRestore extends CallerCommand<object, Acknowledgement> {}

export class RebuildAudit extends CallerCommand<object, { events: number }> {}

export class RecordDenial extends CallerCommand<Denial, void> {}

function searchOf({ since, until, ...rest }: AuditFilter): Search {
  return { ...rest, since: epochMsOf(since), until: epochMsOf(until) };
}

function checkPeriod({ since = -Infinity, until = Infinity }: Search): void {
  if (since >= until) throw new Invalid('the period must begin before it ends');
}

@QueryHandler(SearchAudit)
export class SearchAuditHandler implements IQueryHandler<SearchAudit> {
  constructor(
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(VisibilityService) private readonly visibility: VisibilityService,
  ) {}

  async execute({ input, caller }: SearchAudit): Promise<AuditPage> {
    const search = searchOf(input);
    const scope = this.visibility.scopeOf(caller, search);
    checkPeriod(search);
    const page = await this.audit.search(scope, search, input.limit, input.cursor);
    const archive = await this.audit.lastArchive();
    const isAffected = archive && (search.since ?? 0) <= archive.until;
    return isAffected ? { ...page, archivedUntil: iso(archive.until) } : page;
  }
}

@QueryHandler(ExportAudit)
export class ExportAuditHandler implements IQueryHandler<ExportAudit> {
  constructor(
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(VisibilityService) private readonly visibility: VisibilityService,
  ) {}

  async execute({ input, caller }: ExportAudit): Promise<AsyncIterable<string>> {
    const search = searchOf(input);
    const scope = this.visibility.scopeOf(caller, search);
    checkPeriod(search);
    return exportText(this.audit.all(scope, search), input.format);
  }
}

const USUAL_PERIOD_MS = 30 * 86_400_000;

@QueryHandler(GetDelivery)
export class GetDeliveryHandler implements IQueryHandler<GetDelivery> {
  constructor(
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(VisibilityService) private readonly visibility: VisibilityService,
  ) {}

  async execute({ input, caller }: GetDelivery): Promise<Page<Delivery>> {
    const search = searchOf(input);
    const scope = this.visibility.scopeOf(caller, search);
    const until = search.until ?? (await this.repository.now()) + 1;
    const earliest = ((await this.audit.lastArchive())?.until ?? -Infinity) + 1;
    const since = search.since ?? Math.max(earliest, until - USUAL_PERIOD_MS);
    if (since < earliest || until < earliest)
      throw new Invalid(
        `older events are archived, so the period cannot begin before ${iso(earliest)}`,
      );
    checkPeriod({ since, until });
    return { items: await this.audit.delivery(scope, { ...search, since, until }, input.by) };
  }
}

@QueryHandler(VerifyAudit)
export class VerifyAuditHandler implements IQueryHandler<VerifyAudit> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(RecordKeeper) private readonly record: RecordKeeper,
  ) {}

  async execute({ input: { head }, caller }: VerifyAudit): Promise<Verification> {
    this.access.require(caller, 'view', INSTALLATION);
    const { faults, notes } = await this.askRecord(head !== undefined);
    const { archiveNotes, ...found } = await this.audit.verify(head);
    const intact = found.intact && faults.length === 0;
    return {
      ...found,
      intact,
      faults: [...faults, ...found.faults],
      notes,
      ...(archiveNotes.length > 0 && { archiveNotes }),
    };
  }

  /** An outage of the cluster must not let a log that was cut short pass, unless a head stands in. */
  private async askRecord(hasHead: boolean): Promise<Pick<Verification, 'faults' | 'notes'>> {
    try {
      const comparison = await this.record.compare();
      return { faults: comparison.fault ? [comparison.fault] : [], notes: notesOn(comparison) };
    } catch (error) {
      if (!(error instanceof Unreachable || error instanceof RecordNotSetUp)) throw error;
      if (hasHead || error instanceof RecordNotSetUp) {
        const note = `The log was not compared with a record on the cluster: ${error.message}`;
        return { faults: [], notes: [note] };
      }
      throw new Unreachable(
        `the record on the cluster cannot be read, so give a saved head, or the head "0:" to check only the chains: ${error.message}`,
      );
    }
  }
}

@CommandHandler(AcknowledgeRestore)
export class AcknowledgeRestoreHandler implements ICommandHandler<AcknowledgeRestore> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(RecordKeeper) private readonly record: RecordKeeper,
  ) {}

  async execute({ caller }: AcknowledgeRestore): Promise<Acknowledgement> {
    this.access.require(caller, 'administer', INSTALLATION);
    const lostHead = await this.record.acknowledge(originOf(caller)).catch((error: unknown) => {
      if (!(error instanceof RecordNotSetUp)) throw error;
      throw new Conflict(`Sluice cannot keep a record on the cluster: ${error.message}`);
    });
    return { result: lostHead ? 'accepted' : 'unchanged', lostHead };
  }
}

@CommandHandler(RebuildAudit)
export class RebuildAuditHandler implements ICommandHandler<RebuildAudit> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
  ) {}

  async execute({ caller }: RebuildAudit): Promise<{ events: number }> {
    this.access.require(caller, 'administer', INSTALLATION);
    return { events: await this.audit.projector.rebuild() };
  }
}

@CommandHandler(RecordDenial)
export class RecordDenialHandler implements ICommandHandler<RecordDenial> {
  constructor(@Inject(EventLog) private readonly log: EventLog) {}

  async execute({ input, caller }: RecordDenial): Promise<void> {
    // A CI provider's token with no role could be anyone's, who must not be able to fill the log.
    if (caller.principal.grants.length === 0) return;
    const event = { type: 'CommandDenied', schemaVersion: 1, data: input };
    await appendUnconditionally(this.log, DENIALS, event, originOf(caller));
  }
}

import { Inject } from '@nestjs/common';
import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import {
  AuditTrail,
  DENIALS,
  exportText,
  type Denial,
  type ExportFormat,
  type Search,
} from '@sluice/audit';
import type { AuditEntry, Delivery, Page, Verification } from '@sluice/client';
import { appendUnconditionally, EventLog } from '@sluice/event-store';
import { RecordNotSetUp } from '@sluice/kubernetes';
import { RolloutRepository } from '@sluice/saga';
import { Access, EVERYWHERE } from '../access/access';
import { VisibilityService } from '../access/visibility.service';
import { originOf, type Caller } from '../caller';
import { Conflict, Invalid, Unreachable } from '../errors';
import { notesOn } from '../record/compare';
import { RecordKeeper } from '../record/record-keeper';

export class SearchAudit extends Query<Page<AuditEntry>> {
  constructor(
    readonly search: Search,
    readonly paging: { readonly limit: number; readonly before?: number | undefined },
    readonly caller: Caller,
  ) {
    super();
  }
}

export class ExportAudit extends Query<AsyncIterable<string>> {
  constructor(
    readonly search: Search,
    readonly format: ExportFormat,
    readonly caller: Caller,
  ) {
    super();
  }
}

export class GetDelivery extends Query<readonly Delivery[]> {
  constructor(
    readonly search: Search,
    readonly by: 'rollout' | 'namespace',
    readonly caller: Caller,
  ) {
    super();
  }
}

export class VerifyAudit extends Query<Verification> {
  constructor(
    readonly head: string | undefined,
    readonly caller: Caller,
  ) {
    super();
  }
}

/** Resolves to the head that the record gives up. Undefined if the log has it. */
export class AcknowledgeRestore extends Command<string | undefined> {
  constructor(readonly caller: Caller) {
    super();
  }
}

/** Resolves to the number of events. */
export class RebuildAudit extends Command<number> {
  constructor(readonly caller: Caller) {
    super();
  }
}

export class RecordDenial extends Command<void> {
  constructor(
    readonly denial: Denial,
    readonly caller: Caller,
  ) {
    super();
  }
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

  async execute({ search, paging, caller }: SearchAudit): Promise<Page<AuditEntry>> {
    const scope = this.visibility.scopeOf(caller, search);
    checkPeriod(search);
    return this.audit.search(scope, search, paging.limit, paging.before);
  }
}

@QueryHandler(ExportAudit)
export class ExportAuditHandler implements IQueryHandler<ExportAudit> {
  constructor(
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(VisibilityService) private readonly visibility: VisibilityService,
  ) {}

  async execute({ search, format, caller }: ExportAudit): Promise<AsyncIterable<string>> {
    const scope = this.visibility.scopeOf(caller, search);
    checkPeriod(search);
    return exportText(this.audit.all(scope, search), format);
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

  async execute({ search, by, caller }: GetDelivery): Promise<readonly Delivery[]> {
    const scope = this.visibility.scopeOf(caller, search);
    const until = search.until ?? (await this.repository.now()) + 1;
    const since = search.since ?? until - USUAL_PERIOD_MS;
    checkPeriod({ since, until });
    return this.audit.delivery(scope, { ...search, since, until }, by);
  }
}

@QueryHandler(VerifyAudit)
export class VerifyAuditHandler implements IQueryHandler<VerifyAudit> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(RecordKeeper) private readonly record: RecordKeeper,
  ) {}

  async execute({ head, caller }: VerifyAudit): Promise<Verification> {
    this.access.require(caller.principal, 'view', EVERYWHERE);
    const { faults, notes } = await this.askRecord(head !== undefined);
    const found = await this.audit.verify(head);
    const intact = found.intact && faults.length === 0;
    return { ...found, intact, faults: [...faults, ...found.faults], notes };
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

  async execute({ caller }: AcknowledgeRestore): Promise<string | undefined> {
    this.access.require(caller.principal, 'administer', EVERYWHERE);
    return this.record.acknowledge(originOf(caller)).catch((error: unknown) => {
      if (!(error instanceof RecordNotSetUp)) throw error;
      throw new Conflict(`Sluice cannot keep a record on the cluster: ${error.message}`);
    });
  }
}

@CommandHandler(RebuildAudit)
export class RebuildAuditHandler implements ICommandHandler<RebuildAudit> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
  ) {}

  async execute({ caller }: RebuildAudit): Promise<number> {
    this.access.require(caller.principal, 'administer', EVERYWHERE);
    return this.audit.projector.rebuild();
  }
}

@CommandHandler(RecordDenial)
export class RecordDenialHandler implements ICommandHandler<RecordDenial> {
  constructor(@Inject(EventLog) private readonly log: EventLog) {}

  async execute({ denial, caller }: RecordDenial): Promise<void> {
    // A CI provider's token with no role could be anyone's, who must not be able to fill the log.
    if (caller.principal.grants.length === 0) return;
    const event = { type: 'CommandDenied', schemaVersion: 1, data: denial };
    await appendUnconditionally(this.log, DENIALS, event, originOf(caller));
  }
}

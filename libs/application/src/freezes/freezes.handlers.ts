import { Inject } from '@nestjs/common';
import {
  CommandHandler,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import type { NamespaceFreeze, Page } from '@sluice/client';
import {
  coversCluster,
  formatNamespace,
  type Freeze,
  freezeInForce,
  parseNamespace,
  type Place,
} from '@sluice/domain';
import { EventLog, ReconcileSchedule } from '@sluice/event-store';
import { RolloutRepository } from '@sluice/saga';
import { Access } from '../access/access';
import { originOf } from '../caller';
import { Invalid } from '../errors';
import { CallerCommand, CallerQuery } from '../messages';

/** With no freeze, it lifts the one that there is. Resolves to false if there was none to lift. */
export class FreezeNamespace extends CallerCommand<Place & { freeze?: Freeze }, boolean> {}

export class ListFreezes extends CallerQuery<{ cluster?: string }, Page<NamespaceFreeze>> {}

@CommandHandler(FreezeNamespace)
export class FreezeNamespaceHandler implements ICommandHandler<FreezeNamespace> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(EventLog) private readonly log: EventLog,
    @Inject(ReconcileSchedule) private readonly schedule: ReconcileSchedule,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
  ) {}

  async execute({ input: { freeze, ...place }, caller }: FreezeNamespace): Promise<boolean> {
    this.access.require(caller, 'approve', place);
    const namespace = formatNamespace(place);
    const now = await this.repository.now();
    if (freeze && !freezeInForce([freeze], now))
      throw new Invalid('the freeze would be over already');
    if (!freeze && !freezeInForce([await this.repository.freezes.of(namespace)], now)) return false;
    await this.repository.freezes.set(namespace, freeze, originOf(caller));
    // They are due for certain once this returns, and a sweep gives them jobs.
    await this.schedule.wake(await this.log.streams(`${namespace}/`));
    return true;
  }
}

@QueryHandler(ListFreezes)
export class ListFreezesHandler implements IQueryHandler<ListFreezes> {
  constructor(
    @Inject(Access) private readonly access: Access,
    @Inject(RolloutRepository) private readonly repository: RolloutRepository,
  ) {}

  async execute({ input, caller }: ListFreezes): Promise<Page<NamespaceFreeze>> {
    this.access.requireView(caller, input);
    const { freezes, now } = await this.repository.freezes.all();
    const items = [...freezes]
      .map(([namespace, freeze]) => ({ ...parseNamespace(namespace), ...freeze }))
      .filter((each) => coversCluster(input.cluster, each.cluster) && freezeInForce([each], now))
      .filter((each) => this.access.allows(caller, 'view', each));
    return { items };
  }
}

import type { NamespaceFreeze } from '@sluice/client';
import { Inject } from '@nestjs/common';
import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import { freezeInForce, type Freeze } from '@sluice/domain';
import { originOf, type Caller } from './caller';
import { Invalid } from './errors';
import { PORTS, type Ports } from './ports';

/** With no freeze, it lifts the one that there is. Resolves to false if there was none to lift. */
export class FreezeNamespace extends Command<boolean> {
  constructor(
    readonly namespace: string,
    readonly freeze: Freeze | undefined,
    readonly caller: Caller,
  ) {
    super();
  }
}

export class ListFreezes extends Query<readonly NamespaceFreeze[]> {
  constructor(readonly caller: Caller) {
    super();
  }
}

@CommandHandler(FreezeNamespace)
export class FreezeNamespaceHandler implements ICommandHandler<FreezeNamespace> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ namespace, freeze, caller }: FreezeNamespace): Promise<boolean> {
    const { access, repository, log, schedule } = this.ports;
    access.require(caller.principal, 'approve', namespace);
    const now = await repository.now();
    if (freeze && !freezeInForce([freeze], now))
      throw new Invalid('the freeze would be over already');
    if (!freeze && !freezeInForce([await repository.freezes.of(namespace)], now)) return false;
    await repository.freezes.set(namespace, freeze, originOf(caller));
    // They are due for certain once this returns, and a sweep gives them jobs.
    await schedule.wake(await log.streams(`${namespace}/`));
    return true;
  }
}

@QueryHandler(ListFreezes)
export class ListFreezesHandler implements IQueryHandler<ListFreezes> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ caller }: ListFreezes): Promise<readonly NamespaceFreeze[]> {
    const { freezes, now } = await this.ports.repository.freezes.all();
    return [...freezes]
      .filter(([namespace]) => this.ports.access.allows(caller.principal, 'view', namespace))
      .flatMap(([namespace, freeze]) =>
        freezeInForce([freeze], now) ? { namespace, ...freeze } : [],
      );
  }
}

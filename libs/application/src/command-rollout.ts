import { Inject } from '@nestjs/common';
import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { formatRolloutId, type Command as RolloutCommand, type RolloutId } from '@sluice/domain';
import { idempotencyOf, type Caller } from './caller';
import { executeCommand, type Executed } from './execute-command';
import { PORTS, type Ports } from './ports';

/** Any command but `apply`, which comes as manifests. */
export class CommandRollout extends Command<Executed> {
  constructor(
    readonly id: RolloutId,
    readonly command: Exclude<RolloutCommand, { type: 'apply' }>,
    readonly caller: Caller,
  ) {
    super();
  }
}

@CommandHandler(CommandRollout)
export class CommandRolloutHandler implements ICommandHandler<CommandRollout> {
  constructor(@Inject(PORTS) private readonly ports: Ports) {}

  async execute({ id, command, caller }: CommandRollout): Promise<Executed> {
    const { log, journal, wake } = this.ports;
    const idempotency = idempotencyOf(log, caller, { id, command });
    const executed = await executeCommand(journal, id, command, caller.origin, idempotency);
    wake(formatRolloutId(id));
    return executed;
  }
}
